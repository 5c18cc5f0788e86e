"""Regions that move less than the tissue around them. Stiff is not the same as cancer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..core import colours
from ..core.arrays import Floats, Integers
from ..core.errors import ArfiError
from ..core.files.image import write_image
from ..core.region import Segment, region_on
from ..formats.segmentation import write_segmentation
from ..result import Result
from .cautions import depth_mm
from .gland import Gland, Place, longest_diameter_mm
from .mirror import midline_reflection
from .names import STIFF_REGION
from .stiffness_map import SPACING_MM, Patch, StiffnessMap

# Chosen on the simulated patients of seeds below 100 (Testing/benchmarks/find.py).
MIN_CONTRAST = 0.14
CLEAR_CONTRAST = 0.2
"""A region with this much needs no other side, which may be as stiff, unseen or the same place."""
MIN_CONTRAST_EACH_WAY = 0.1
MIN_CONTRAST_TO_OTHER_SIDE = 0.1
MIN_CNR = 2.0
MIN_DIAMETER_MM = 4.0
_MAX_SEEDS, _NEAR_SEEDS, _MIN_VOXELS = 60, 8, 12


@dataclass(frozen=True, eq=False, repr=False)
class StiffRegion:
    """One region and the evidence for it, all in corrected displacement.

    Attributes
    ----------
    segment : Segment
        On the result's grid. Its `score` is contrast times size, by which the regions are ranked.
    contrast : float
        Its mean over the median of its surroundings, less 1: −0.3 moves 30% less. The
        surroundings are the tissue from 1.5 to 4 mm outside it.
    weakest_contrast : float
        The same against the surroundings along the beam, across the planes or along the probe,
        whichever shows least. A streak from poor contact has none along the beam.
    other_side_contrast : float or None
        The same against its mirror image, where that is known and measured.
    cnr : float
        The difference from its surroundings over their noise.
    place : Place or None
        Where it lies in the gland, if that is outlined.
    """

    segment: Segment
    centre_ras: Floats
    volume_mm3: float
    longest_diameter_mm: float
    depth_mm: float
    contrast: float
    weakest_contrast: float
    other_side_contrast: float | None
    cnr: float
    place: Place | None

    def __repr__(self) -> str:
        return f"<{self.segment.name}: {self.volume_mm3:.0f} mm³, contrast {self.contrast:+.2f}>"


@dataclass(frozen=True, eq=False)
class _Evidence:
    patch: Patch
    contrast: float
    weakest_contrast: float
    other_side_contrast: float | None
    cnr: float

    @property
    def strength(self) -> float:
        """Contrast times size, by which the regions are ranked."""
        return float(-self.weakest_contrast * np.cbrt(np.count_nonzero(self.patch.mask)))

    @property
    def stands_out(self) -> bool:
        other_side = self.other_side_contrast
        return (
            self.contrast <= -MIN_CONTRAST
            and self.weakest_contrast <= -MIN_CONTRAST_EACH_WAY
            and (
                self.contrast <= -CLEAR_CONTRAST or (other_side or 0) <= -MIN_CONTRAST_TO_OTHER_SIDE
            )
            and self.cnr >= MIN_CNR
        )


def find_stiff_regions(
    result: Result, gland: Gland | None = None, *, method: str | None = None
) -> list[StiffRegion]:
    """The regions that stand out as stiff, best first. There may be none.

    A region is listed if it is large enough, and moves clearly less than its surroundings in all
    three directions, and, unless
    its contrast is clear, less than the other side. The limits are this module's constants.

    Parameters
    ----------
    result : Result
        Its corrected displacement is searched, at the time shown.
    gland : Gland, optional
        Only regions that lie mostly in it are listed, and its midline gives the other side.
    method : str, optional
        By default, the result's first.
    """
    stiffness, reflection = StiffnessMap.of(result, method), _reflection(result, gland)
    if gland and not gland.contains(stiffness.known_points_ras()).any():
        raise ArfiError(
            "The gland's outline covers no measured tissue. Check that it belongs to this case, "
            "and that any transform was applied."
        )
    taken, found = np.zeros(stiffness.grid.shape, bool), []
    seeds = stiffness.seeds()
    if gland:
        seeds = seeds[gland.contains(seeds[:, ::-1] * SPACING_MM + stiffness.grid.origin_ras)]
    for seed in seeds[:_MAX_SEEDS]:
        patch = stiffness.patch_at(seed, taken)
        if not patch or np.count_nonzero(patch.mask) < _fewest_voxels(result):
            continue
        if gland and gland.contains(stiffness.points_ras(patch.box, patch.mask)).mean() < 0.5:
            continue
        if (evidence := _evidence(stiffness, patch, reflection)) and evidence.stands_out:
            taken[patch.box] |= patch.with_rim
            found.append(evidence)
    found.sort(key=lambda each: each.strength, reverse=True)
    labels = np.zeros(result.grid.shape, np.uint8)
    return [
        _described(result, stiffness, each, gland, labels, number)
        for number, each in enumerate(found, 1)
    ]


def stiff_region_at(
    result: Result, point_ras: ArrayLike, gland: Gland | None = None, *, method: str | None = None
) -> StiffRegion:
    """Outline the stiff region under a point, even one too faint for `find_stiff_regions`."""
    stiffness = StiffnessMap.of(result, method)
    clicked = stiffness.voxels_at(np.reshape(point_ras, (1, 3)).astype(float))
    if not len(clicked) or np.isnan(stiffness.values[tuple(clicked[0])]):
        raise ArfiError("There is no estimate at this point. Choose a dark place inside the sweep.")
    seeds = stiffness.seeds()
    nearest_first = np.argsort(np.linalg.norm(seeds - clicked, axis=1), kind="stable")
    for patch in filter(None, map(stiffness.patch_at, seeds[np.sort(nearest_first[:_NEAR_SEEDS])])):
        at = clicked[0] - [axis.start for axis in patch.box]
        if (at >= 0).all() and (at < patch.mask.shape).all() and patch.with_rim[tuple(at)]:
            evidence = _evidence(stiffness, patch, _reflection(result, gland))
            if evidence and evidence.contrast <= -MIN_CONTRAST / 2:
                labels = np.zeros(result.grid.shape, np.uint8)
                return _described(result, stiffness, evidence, gland, labels, 1)
    raise ArfiError(
        "The tissue at this point is not stiffer than that around it. Choose a darker place, or "
        "paint the region."
    )


def write_stiff_regions(regions: Sequence[StiffRegion], result: Result, path: Path) -> None:
    """Write a `.seg.nrrd` or a label map, by the suffix. Without regions, it is empty."""
    if regions:
        write_segmentation([each.segment for each in regions], path)
    else:
        empty = np.zeros(result.grid.shape, np.uint8)
        write_image(path, empty, result.grid.ijk_to_ras, {}, compressed=True)


def _fewest_voxels(result: Result) -> float:
    """Those of a ball of the least diameter, or of its part that a thin sweep holds."""
    fan, radius = result.fan, MIN_DIAMETER_MM / 2
    across_mm = np.radians(np.ptp(fan.angle_deg)) * (fan.probe_radius_mm + fan.depth_mm.mean())
    return np.pi * radius**2 * min(4 / 3 * radius, across_mm + SPACING_MM) / SPACING_MM**3


def _reflection(result: Result, gland: Gland | None) -> Floats | None:
    known = result.fan.orientation_known
    return midline_reflection(gland, known) if gland or known else None


def _described(
    result: Result,
    stiffness: StiffnessMap,
    evidence: _Evidence,
    gland: Gland | None,
    labels: Integers,
    number: int,
) -> StiffRegion:
    """It is drawn into `labels`, which all regions share, with a smooth outline."""
    patch, grid, name = evidence.patch, result.grid, f"{STIFF_REGION} {number}"
    ijk_to_ras = stiffness.grid.ijk_to_ras
    ijk_to_ras[:3, 3] += SPACING_MM * np.array([axis.start for axis in patch.box[::-1]])
    reach = region_on(Segment(name, patch.with_rim, ijk_to_ras), grid.shape, grid.ijk_to_ras)
    at = ((reach.points_ras - ijk_to_ras[:3, 3]) / SPACING_MM).T[::-1]
    inside, known = (
        ndimage.map_coordinates(
            ndimage.gaussian_filter(each * 1.0, 0.7), at, order=1, mode="nearest"
        )
        for each in (patch.mask, np.isfinite(stiffness.values[patch.box]))
    )
    mask = reach.mask.copy()
    mask[reach.mask] = inside > np.minimum(0.5 * known, 0.99 * inside.max())
    if (swept := mask & result.swept[reach.box]).any():
        mask = swept
    labels[reach.box][mask] = number
    region = replace(reach, mask=mask, volume_mm3=float(mask.sum() * grid.spacing_mm**3))
    return StiffRegion(
        Segment(
            name, labels, grid.ijk_to_ras, colours.STIFF_REGION, number, round(evidence.strength, 3)
        ),
        region.centre_ras,
        region.volume_mm3,
        longest_diameter_mm(region),
        depth_mm(region, result.fan.probe_radius_mm),
        evidence.contrast,
        evidence.weakest_contrast,
        evidence.other_side_contrast,
        evidence.cnr,
        gland.place_of(region) if gland else None,
    )


def _evidence(stiffness: StiffnessMap, patch: Patch, reflection: Floats | None) -> _Evidence | None:
    """None where too little of the surroundings was measured."""
    box, mask, shell = patch.box, patch.mask, patch.surroundings
    values = stiffness.values[box]
    if min(np.count_nonzero(shell), np.count_nonzero(mask)) < _MIN_VOXELS:
        return None
    mean, around, points_ras = (
        stiffness.unsmoothed[box][mask].mean(),
        values[shell],
        stiffness.points_ras(box, mask),
    )

    def contrast_to(other: Floats) -> float | None:
        is_measured = other.size >= _MIN_VOXELS and np.median(other) > 0
        return float(mean / np.median(other) - 1) if is_measured else None

    if (contrast := contrast_to(around)) is None:
        return None
    # In the fan's coordinates, the tissue beyond the region one way lies within it the other two.
    own, beyond = (
        _in_fan(points_ras, points_ras),
        _in_fan(stiffness.points_ras(box, shell), points_ras),
    )
    low, high = np.quantile(own, [0.1, 0.9], axis=0)
    is_level = (beyond >= low - 1e-6) & (beyond <= high + 1e-6)
    each_way = [contrast_to(around[np.delete(is_level, way, 1).all(axis=1)]) for way in range(3)]
    if each_way[0] is None:  # Then it runs the whole length of the beam.
        each_way[0] = 0.0
    other_side = None
    if reflection is not None:
        voxels = stiffness.voxels_at(points_ras @ reflection[:3, :3].T + reflection[:3, 3])
        whole = stiffness.values.copy()
        whole[box][patch.with_rim] = np.nan
        mirrored = whole[tuple(voxels.T)]
        if np.isfinite(mirrored).sum() >= len(points_ras) / 2:
            other_side = contrast_to(mirrored[np.isfinite(mirrored)])
    # The standard deviation, from the median deviation: another region nearby is not noise.
    noise = 1.4826 * np.median(np.abs(around - np.median(around)))
    cnr = float((np.median(around) - mean) / max(noise, 1e-3))
    return _Evidence(patch, contrast, max(w for w in each_way if w is not None), other_side, cnr)


def _in_fan(points_ras: Floats, near_ras: Floats) -> Floats:
    """Radius, angle from that of `near_ras`, and position along the probe."""
    turned = (points_ras[:, :2] @ [1j, 1]) * np.conj(near_ras[:, :2].mean(axis=0) @ [1j, 1])
    return np.column_stack([np.hypot(*points_ras[:, :2].T), np.angle(turned), points_ras[:, 2]])
