"""From a reader's segments to a gland: its outline and zones, without the lesions' hollows."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from ..core.arrays import Floats, Integers, Mask
from ..core.errors import ArfiError
from ..core.region import Segment, bounding_box, region_on
from .gland import SPACING_MM, Gland
from .names import PERIPHERAL, TRANSITION, Role, is_gland, meaning_of, zone_of

_MAX_SIZE_MM = 200.0
_MAX_SHARED, _MIN_ENCLOSED = 0.1, 0.4  # Of a lesion that was cut out, and of its rim.
_OTHER_ZONE = {TRANSITION: PERIPHERAL, PERIPHERAL: TRANSITION}


def gland_among(
    segments: Iterable[Segment], orientation_known: bool = True, chosen: Segment | None = None
) -> Gland | None:
    """The gland that these segments outline, if any.

    It is `chosen`, or else the segment that is named "Prostate" or "Gland", or else its
    peripheral and transition zones together. If only one of those two zones is outlined, the
    rest of the gland is taken as the other.

    Examples
    --------
    >>> cube = Segment("Prostate", np.ones((30, 30, 30), bool), np.eye(4))
    >>> gland_among([cube])
    <Gland: 27.0 ml>
    """
    from scipy.ndimage import binary_fill_holes

    segments = list(segments)
    wholes = [chosen] if chosen else [each for each in segments if is_gland(each.name)]
    zones = [each for each in segments if zone_of(each.name) and each is not chosen]
    wholes, zones = ([each for each in kind if each.mask.any()] for kind in (wholes, zones))
    if chosen and not wholes:
        raise ArfiError(f"Segment {chosen.name!r} is empty. Outline the gland in it first.")
    if not wholes and not _OTHER_ZONE.keys() <= {zone_of(each.name) for each in zones}:
        return None
    shape, ijk_to_ras = _grid_around([*wholes, *zones])

    def union(parts: Iterable[Segment]) -> Mask:
        mask = np.zeros(shape, bool)
        for region in (region_on(part, shape, ijk_to_ras) for part in parts):
            mask[region.box] |= region.mask
        return mask

    by_zone = {
        name: union(each for each in zones if zone_of(each.name) == name)
        for name in sorted({zone_of(each.name) for each in zones})
    }
    mask = np.logical_or.reduce([union(wholes), *by_zone.values()])
    if not mask.any():
        return None
    lesions = (union([each]) for each in segments if meaning_of(each.name).role is Role.LESION)
    cut_out = np.logical_or.reduce(
        [np.zeros(shape, bool), *(m for m in lesions if _is_cut_out(m, mask))]
    )
    if cut_out.any():
        mask[cut_out] |= _within_hull(mask, np.argwhere(cut_out))
    mask = binary_fill_holes(mask)
    if by_zone:
        by_zone = _filled_zones(mask, by_zone, cut_out)
    return Gland(mask, by_zone, ijk_to_ras, orientation_known)


def _is_cut_out(lesion: Mask, gland: Mask) -> bool:
    """In a label map, and with Slicer's usual painting, a lesion leaves a hollow in the gland."""
    from scipy.ndimage import binary_dilation

    box = tuple(slice(max(axis.start - 2, 0), axis.stop + 2) for axis in bounding_box(lesion))
    lesion, gland = lesion[box], gland[box]
    if not lesion.any() or gland[lesion].mean() > _MAX_SHARED:
        return False
    return bool(gland[binary_dilation(lesion, iterations=2) & ~lesion].mean() > _MIN_ENCLOSED)


def _filled_zones(gland: Mask, zones: dict[str, Mask], cut_out: Mask) -> dict[str, Mask]:
    """A lesion that was cut out of the zones belongs to the nearest one."""
    from scipy.spatial import KDTree

    if len(drawn := _OTHER_ZONE.keys() & zones.keys()) == 1:
        rest = gland & ~cut_out & ~np.logical_or.reduce(list(zones.values()))
        zones = zones | {_OTHER_ZONE[drawn.pop()]: rest}
    labels = np.select(list(zones.values()), list(range(1, len(zones) + 1)))
    if (gaps := gland & cut_out & (labels == 0)).any() and labels.any():
        zoned = np.argwhere(labels)
        labels[gaps] = labels[tuple(zoned[KDTree(zoned).query(np.argwhere(gaps))[1]].T)]
    return {name: labels == label for label, name in enumerate(zones, 1)}


def _within_hull(mask: Mask, voxels: Integers) -> Mask:
    from scipy.ndimage import binary_erosion
    from scipy.spatial import ConvexHull

    surface = np.argwhere(mask & ~binary_erosion(mask))
    inside = np.ones(len(voxels), bool)
    if len(surface) < 4:
        return ~inside
    for face in ConvexHull(surface, qhull_options="QJ").equations:
        inside &= voxels @ face[:3] + face[3] < -0.5
    return inside


def _grid_around(segments: list[Segment]) -> tuple[tuple[int, ...], Floats]:
    corners_ras = np.concatenate(
        [
            np.array([*product(*((a.start - 1, a.stop) for a in bounding_box(s.mask)[::-1]), [1])])
            @ s.ijk_to_ras[:3].T
            for s in segments
        ]
    )
    if (size_mm := np.ptp(corners_ras, axis=0).max()) > _MAX_SIZE_MM:
        raise ArfiError(
            f"Segment {segments[0].name!r} and its zones span {size_mm:.0f} mm, which is no "
            "prostate. Check the outline and its unit, or give it another name."
        )
    first = np.floor(corners_ras.min(axis=0) / SPACING_MM) - 1
    counts = np.ceil(corners_ras.max(axis=0) / SPACING_MM) + 2 - first
    ijk_to_ras = np.diag([SPACING_MM] * 3 + [1.0])
    ijk_to_ras[:3, 3] = first * SPACING_MM
    return tuple(counts.astype(int)[::-1]), ijk_to_ras
