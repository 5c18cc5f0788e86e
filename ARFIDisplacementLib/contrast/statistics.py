"""How well a lesion stands out from its background. Every CNR in the product comes from here."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from math import copysign, floor, hypot, inf

import numpy as np

from ..core.arrays import Floats, Mask
from ..core.errors import ArfiError
from ..core.region import PLANE_NOTE, Region, Segment, region_on, voxel_mm3
from ..core.volume import Volume
from ..scan_conversion import Grid
from .interval import cnr_interval
from .pairing import lesions_among

MIN_MEASURED_SHARE = 0.5
CNR_FORMULA = "|mean_lesion - mean_background| / sqrt(var_lesion + var_background)"


class UnmeasuredError(ArfiError):
    """A region lies in the volume, but too little of it has an estimate."""


class MostlyUnmeasuredError(UnmeasuredError):
    """What is left of such a region is its rim or its brightest part, and would misstate it."""


@dataclass(frozen=True)
class RegionStatistics:
    """One region's values, in the volume's unit.

    `volume_mm3` is the whole segment. `measured_share` of it, `voxels` in all, had a value.
    In a volume of a single plane, the share is that of the segment's cross-section.
    """

    name: str
    mean: float
    std: float
    voxels: int
    volume_mm3: float
    measured_share: float


@dataclass(frozen=True)
class Contrast:
    """A lesion against its background.

    `contrast` is `(mean_lesion - mean_background) / |mean_background|`, negative for a stiff
    lesion. `gcnr` is one minus the overlap of the two histograms. `cnr_interval` is a 95%
    interval, where one was asked for and the regions are large enough to give it.
    """

    lesion: RegionStatistics
    background: RegionStatistics
    contrast: float
    cnr: float
    gcnr: float
    cnr_interval: tuple[float, float] | None = None

    @property
    def ratio(self) -> float:
        """The lesion's mean over the background's."""
        return self.lesion.mean / self.background.mean if self.background.mean else inf

    def __repr__(self) -> str:
        regions = f"{self.lesion.name!r} against {self.background.name!r}"
        return f"<Contrast: {regions}, CNR {self.cnr:.2f}, contrast {self.contrast:+.2f}>"


def measure(
    volume: Volume,
    lesion: Segment | Region,
    background: Segment | Region,
    *,
    others: Iterable[Segment | Region] = (),
    interval: bool = False,
) -> Contrast:
    """Measure a lesion in one volume. The parameters are those of `compare`.

    Examples
    --------
    >>> values = np.array([[[2.0, 4.0, 7.0, 9.0]]])
    >>> lesion = Segment("Lesion", values < 5, np.eye(4))
    >>> everything = Segment("Background", values > 0, np.eye(4))
    >>> measure(Volume(values, np.eye(4)), lesion, everything)
    <Contrast: 'Lesion' against 'Background', CNR 3.54, contrast -0.62>
    """
    return compare({"": volume}, lesion, background, others=others, interval=interval)[""]


def compare(
    volumes: Mapping[str, Volume],
    lesion: Segment | Region,
    background: Segment | Region,
    *,
    others: Iterable[Segment | Region] = (),
    interval: bool = False,
) -> dict[str, Contrast]:
    """Measure a lesion in several volumes, on the voxels that are valid in all of them.

    Parameters
    ----------
    volumes : mapping of str to Volume
        On one grid, by method.
    lesion, background : Segment
        On any grid. Voxels in both belong to the lesion alone.
    others : iterable of Segment, optional
        The segmentation's other segments. Those named as lesions leave the background too.
    interval : bool
        Also find the 95% interval of the CNR.

    Returns
    -------
    dict of str to Contrast

    Raises
    ------
    ArfiError
        If under half of either region has a value.
    """
    first, *rest = volumes.values()
    shape, ijk_to_ras = first.array.shape, first.ijk_to_ras
    if any(v.array.shape != shape or not np.allclose(v.ijk_to_ras, ijk_to_ras) for v in rest):
        raise ArfiError("Volumes on different grids cannot be compared. Process them together.")
    regions = regions_of(first, lesion, background, others)
    valid = [_valid_in_all(volumes, region) for region in regions]
    shares = [_measured_share(first, *each) for each in zip(regions, valid, strict=True)]
    contrasts = {}
    for name, volume in volumes.items():
        values = [
            volume.array[region.box][mask] for region, mask in zip(regions, valid, strict=True)
        ]
        inside, outside = map(_statistics, regions, values, shares)
        difference = inside.mean - outside.mean
        contrasts[name] = Contrast(
            inside,
            outside,
            contrast=_ratio(difference, abs(outside.mean)),
            cnr=_ratio(abs(difference), hypot(inside.std, outside.std)),
            gcnr=_generalized_cnr(*values),
            cnr_interval=cnr_interval(values, valid) if interval else None,
        )
    return contrasts


def regions_of(
    grid: Volume | Grid,
    lesion: Segment | Region,
    background: Segment | Region,
    others: Iterable[Segment | Region] = (),
) -> tuple[Region, Region]:
    """The lesion, and the background without any lesion, on a grid."""
    shape = grid.array.shape if isinstance(grid, Volume) else grid.shape

    def on_grid(each: Segment | Region) -> Region:
        return region_on(each, shape, grid.ijk_to_ras) if isinstance(each, Segment) else each

    inside, whole = on_grid(lesion), on_grid(background)
    further = {
        each: each.name for each in others if each.name != background.name and each is not lesion
    }
    outside = reduce(Region.without, [inside, *map(on_grid, lesions_among(further))], whole)
    if whole.mask.any() and not outside.mask.any():
        raise ArfiError(
            f"The background {background.name!r} lies wholly inside a lesion. "
            "Choose two different segments."
        )
    return inside, outside


def _valid_in_all(volumes: Mapping[str, Volume], region: Region) -> Mask:
    """The part of the region's mask where every volume has a value, which must not be empty."""
    valid = region.mask.copy()
    for volume in volumes.values():
        valid &= np.isfinite(volume.array[region.box])
    if valid.any():
        return valid
    if not region.volume_mm3:
        raise ArfiError(f"Segment {region.name!r} is empty. Paint it first.")
    if not region.mask.any():
        raise ArfiError(
            f"Segment {region.name!r} covers no voxel of the volume. "
            "Check that it belongs to this case, and that any transform was applied."
        )
    raise UnmeasuredError(
        f"Segment {region.name!r} lies wholly where there is no estimate: "
        "outside the sweep, or in a shadow. Move it onto measured tissue."
    )


def _measured_share(grid: Volume, region: Region, valid: Mask) -> float:
    whole_voxels = region.volume_mm3 / voxel_mm3(region.ijk_to_ras)
    if plane := json.loads(grid.notes.get(PLANE_NOTE, "[]")):
        k, j, i = np.ogrid[region.box]
        distance = plane[0] * i + plane[1] * j + plane[2] * k + plane[3]
        whole_voxels = int((valid | region.mask & (np.abs(distance) <= 0.5)).sum())
    elif 1 in grid.array.shape:
        whole_voxels = int(region.mask.sum())
    share = float(np.count_nonzero(valid) / whole_voxels)
    if share < MIN_MEASURED_SHARE - 1e-9:
        raise MostlyUnmeasuredError(
            f"Segment {region.name!r} has no CNR: only {floor(100 * share)}% of it was measured, "
            "and half is needed. The rest lies outside the sweep, or has no estimate."
        )
    return share


def _statistics(region: Region, values: Floats, share: float) -> RegionStatistics:
    mean, std = float(values.mean(dtype=float)), float(values.std(dtype=float))
    return RegionStatistics(region.name, mean, std, values.size, region.volume_mm3, share)


def _generalized_cnr(lesion: Floats, background: Floats) -> float:
    """One minus the histograms' overlap (Rodriguez-Molares et al., IEEE Trans. UFFC, 2020)."""
    # Bins at both regions' quantiles, so that neither outliers nor the scale of values matter.
    ordered = np.sort(lesion), np.sort(background)
    bins = int(np.clip(np.cbrt(min(lesion.size, background.size)), 1, 100))
    edges = np.union1d(*(v[np.linspace(0, v.size - 1, bins + 1).astype(int)] for v in ordered))
    shares = [np.diff(np.searchsorted(v, edges), append=v.size) / v.size for v in ordered]
    return max(1 - float(np.minimum(*shares).sum()), 0.0)


def _ratio(numerator: float, denominator: float) -> float:
    if denominator:
        return numerator / denominator
    return copysign(inf, numerator) if numerator else 0.0
