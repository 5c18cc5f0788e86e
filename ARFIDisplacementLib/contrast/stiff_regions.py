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
from .evidence import MIN_CONTRAST, Evidence, evidence_for
from .gland import Gland, Place, longest_diameter_mm
from .mirror import midline_reflection
from .names import STIFF_REGION
from .stiffness_map import SPACING_MM, StiffnessMap

MIN_DIAMETER_MM = 4.0
_MAX_SEEDS, _NEAR_SEEDS = 60, 8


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
        or with each line's offset taken out, whichever shows least. A streak from poor contact
        has none along the beam, and a stripe from the patient's motion is such an offset.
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


def find_stiff_regions(
    result: Result, gland: Gland | None = None, *, method: str | None = None
) -> list[StiffRegion]:
    """The regions that stand out as stiff, best first. There may be none.

    A region is listed if it is large enough, and moves clearly less than its surroundings in all
    three directions, and, unless its contrast is clear, less than the other side. `evidence.py`
    holds the limits.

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
    seeds = stiffness.seeds
    if gland:
        seeds = seeds[gland.contains(seeds[:, ::-1] * SPACING_MM + stiffness.grid.origin_ras)]
    for seed in seeds[:_MAX_SEEDS]:
        patch = stiffness.patch_at(seed, taken)
        if not patch or np.count_nonzero(patch.mask) < _fewest_voxels(result):
            continue
        if gland and gland.contains(stiffness.points_ras(patch.box, patch.mask)).mean() < 0.5:
            continue
        evidence = evidence_for(stiffness, patch, reflection, MIN_CONTRAST)
        if evidence and evidence.stands_out:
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
    return stiff_region_in(StiffnessMap.of(result, method), result, point_ras, gland)


def stiff_region_in(
    stiffness: StiffnessMap, result: Result, point_ras: ArrayLike, gland: Gland | None
) -> StiffRegion:
    """`stiff_region_at`, for a caller that keeps the result's map from one click to the next."""
    clicked = stiffness.voxels_at(np.reshape(point_ras, (1, 3)).astype(float))
    if not len(clicked) or np.isnan(stiffness.values[tuple(clicked[0])]):
        raise ArfiError("There is no estimate at this point. Choose a dark place inside the sweep.")
    seeds = stiffness.seeds
    nearest_first = np.argsort(np.linalg.norm(seeds - clicked, axis=1), kind="stable")
    for patch in filter(None, map(stiffness.patch_at, seeds[np.sort(nearest_first[:_NEAR_SEEDS])])):
        at = clicked[0] - [axis.start for axis in patch.box]
        if (at >= 0).all() and (at < patch.mask.shape).all() and patch.with_rim[tuple(at)]:
            reflection = _reflection(result, gland)
            if evidence := evidence_for(stiffness, patch, reflection, MIN_CONTRAST / 2):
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
    evidence: Evidence,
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
