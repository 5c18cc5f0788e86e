"""The outlined gland: its size, its midline, and where in it a lesion lies."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Floats, Integers, Mask
from ..core.region import Region, bounding_box

LEVELS = ("apex", "mid", "base")
SPACING_MM = 0.5
# A gland that is rounder than this, by the ratio of its variances, shows no direction of its own.
_MIN_ELONGATION = 1.2
_MIDLINE_SHARE = 1 / 3  # A lesion with this much on each side belongs to neither.


@dataclass(frozen=True)
class Place:
    """Where a lesion lies. A word that is not known is empty.

    Attributes
    ----------
    side : "right", "left" or "midline"
    level : "apex", "mid" or "base"
        The third of the gland's length that holds the lesion's centre.
    half : "anterior" or "posterior"
    zone : "peripheral", "transition", "central" or "fibromuscular"
    capsule_distance_mm : float
        From the lesion's edge to the gland's; 0 if it reaches or crosses it.
    is_inside : bool
        Whether half of the lesion, or more, lies in the gland.
    """

    side: str
    level: str
    half: str
    zone: str
    capsule_distance_mm: float
    is_inside: bool = True

    def __str__(self) -> str:
        sector = " ".join(filter(None, [self.side, self.level, self.half]))
        zone = self.zone and f"{self.zone} zone"
        return ", ".join(filter(None, [sector, zone if self.is_inside else "outside the gland"]))


@dataclass(frozen=True, eq=False, repr=False)
class Gland:
    """The gland and its zones, as masks on one grid along R, A and S."""

    mask: Mask
    zones: Mapping[str, Mask]
    ijk_to_ras: Floats
    orientation_known: bool = True

    def __repr__(self) -> str:
        return f"<Gland: {self.volume_ml:.1f} ml>"

    @property
    def volume_ml(self) -> float:
        return float(np.count_nonzero(self.mask) * SPACING_MM**3 / 1000)

    @cached_property
    def centre_ras(self) -> Floats:
        return self.points_ras(self.mask).mean(axis=0)

    @cached_property
    def axes_ras(self) -> Floats:
        """The gland's own right, anterior and superior, as rows. The first is across the midline.

        A symmetric body has a principal axis across its midline. So this follows a gland that
        lies beside the probe, and one that is turned about it.
        """
        across = np.array([1.0, 0.0])
        if not self.orientation_known:  # Then only the probe tells where posterior is.
            across = np.array([self.centre_ras[1], -self.centre_ras[0]]) + 1e-9 * across
        spread = (self.points_ras(self.mask) - self.centre_ras)[:, :2]
        variances, directions = np.linalg.eigh(spread.T @ spread)
        if variances[1] > _MIN_ELONGATION * variances[0]:
            nearest = directions[:, np.abs(across @ directions).argmax()]
            across = nearest * np.sign(across @ nearest)
        right, anterior = across / np.linalg.norm(across)
        return np.array([[right, anterior, 0], [-anterior, right, 0], [0, 0, 1]])

    def points_ras(self, mask: Mask) -> Floats:
        return np.argwhere(mask)[:, ::-1] * SPACING_MM + self.ijk_to_ras[:3, 3]

    def in_own_axes_mm(self, points_ras: Floats) -> Floats:
        """Anterior counts from the centre of each point's third, as a gland lies at a slant."""
        own_mm = (points_ras - self.centre_ras) @ self.axes_ras.T
        own_mm[:, 1] -= self._thirds_anterior_mm[self.level_of(points_ras).astype(int)]
        return own_mm

    def level_of(self, points_ras: Floats) -> Floats:
        """The third of the gland's length, from 0 to 2, as an index of `LEVELS`."""
        slices = bounding_box(self.mask)[0]
        k = (points_ras[..., 2] - self.ijk_to_ras[2, 3]) / SPACING_MM + 0.5
        return np.clip(3 * (k - slices.start) // (slices.stop - slices.start), 0, 2)

    def contains(self, points_ras: Floats) -> Mask:
        return self.mask[self._voxels_at(points_ras)]

    def place_of(self, lesion: Region) -> Place:
        """Without a known orientation, neither side nor level is named."""
        points_ras = lesion.points_ras
        voxels, own_mm = self._voxels_at(points_ras), self.in_own_axes_mm(points_ras)
        right_share = np.mean(own_mm[:, 0] > 0)
        side = "right" if right_share > 0.5 else "left"
        if min(right_share, 1 - right_share) >= _MIDLINE_SHARE:
            side = "midline"
        level = LEVELS[int(self.level_of(points_ras.mean(axis=0)))]
        shares = {name: zone[voxels].mean() for name, zone in self.zones.items()}
        is_inside = bool(self.mask[voxels].mean() >= 0.5)
        zone = max(shares, key=shares.__getitem__) if any(shares.values()) and is_inside else ""
        return Place(
            side if self.orientation_known else "",
            level if self.orientation_known else "",
            "anterior" if own_mm[:, 1].mean() > 0 else "posterior",
            zone,
            max(float(self._inside_mm[voxels].min()) - SPACING_MM / 2, 0.0),
            is_inside,
        )

    @cached_property
    def _thirds_anterior_mm(self) -> Floats:
        points_ras = self.points_ras(self.mask)
        levels = self.level_of(points_ras).astype(int)
        sums_mm = np.bincount(levels, (points_ras - self.centre_ras) @ self.axes_ras[1], 3)
        return sums_mm / np.maximum(np.bincount(levels, minlength=3), 1)

    @cached_property
    def _inside_mm(self) -> Floats:
        from scipy.ndimage import distance_transform_edt

        return distance_transform_edt(self.mask, SPACING_MM).astype(np.float32)

    def _voxels_at(self, points_ras: Floats) -> tuple[Integers, ...]:
        """Points beyond the grid go to its edge, which is outside the gland."""
        kji = np.rint((points_ras - self.ijk_to_ras[:3, 3]) / SPACING_MM)[:, ::-1]
        return tuple(kji.clip(0, np.subtract(self.mask.shape, 1)).astype(np.intp).T)


def longest_diameter_mm(region: Region) -> float:
    """The greatest distance across a region, in any direction."""
    from scipy.spatial import ConvexHull
    from scipy.spatial.distance import pdist

    points_ras = region.points_ras
    if len(points_ras) > 100:  # Joggling lets a flat region have a hull too.
        points_ras = points_ras[ConvexHull(points_ras, qhull_options="QJ").vertices]
    # The outermost centres lie inside the surface, on average by a quarter of a voxel each.
    voxel_mm = np.linalg.norm(region.ijk_to_ras[:3, :3], axis=0).min()
    return float(pdist(points_ras).max(initial=0) + voxel_mm / 2)
