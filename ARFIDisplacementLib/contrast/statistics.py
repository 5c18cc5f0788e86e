"""How well a lesion stands out from its background. Every CNR in the product comes from here."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import copysign, hypot, inf

import numpy as np

from ..core.arrays import Floats, Mask
from ..core.errors import ArfiError
from ..core.region import Region, Segment, region_on, voxel_mm3
from ..core.volume import Volume
from .interval import cnr_interval

CNR_FORMULA = "|mean_lesion - mean_background| / sqrt(var_lesion + var_background)"


@dataclass(frozen=True)
class RegionStatistics:
    """One region's values, in the volume's unit.

    `volume_mm3` is the whole segment. `measured_share` of it, `voxels` in all, had a value.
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


def measure(
    volume: Volume,
    lesion: Segment | Region,
    background: Segment | Region,
    *,
    interval: bool = False,
) -> Contrast:
    """Measure two segments, on any grid, in one volume. NaN is skipped; no value is an error."""
    return compare({"": volume}, lesion, background, interval=interval)[""]


def compare(
    volumes: Mapping[str, Volume],
    lesion: Segment | Region,
    background: Segment | Region,
    *,
    interval: bool = False,
) -> dict[str, Contrast]:
    """Measure several volumes of one grid, on the voxels that are valid in all of them."""
    first, *others = volumes.values()
    shape, ijk_to_ras = first.array.shape, first.ijk_to_ras
    if any(v.array.shape != shape or not np.allclose(v.ijk_to_ras, ijk_to_ras) for v in others):
        raise ArfiError("Volumes on different grids cannot be compared. Process them together.")
    regions = [
        region_on(each, shape, ijk_to_ras) if isinstance(each, Segment) else each
        for each in (lesion, background)
    ]
    valid = [_valid_in_all(volumes, region) for region in regions]
    if regions[0].box == regions[1].box and np.array_equal(valid[0], valid[1]):
        raise ArfiError(
            f"The lesion {lesion.name!r} and the background {background.name!r} are the same "
            "voxels. Choose two different segments."
        )
    return {name: _contrast(volume, regions, valid, interval) for name, volume in volumes.items()}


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
    raise ArfiError(
        f"Segment {region.name!r} lies wholly where there is no estimate: "
        "outside the sweep, or in a shadow. Move it onto measured tissue."
    )


def _contrast(volume: Volume, regions: list[Region], valid: list[Mask], interval: bool) -> Contrast:
    pairs = list(zip(regions, valid, strict=True))
    values = [volume.array[region.box][mask] for region, mask in pairs]
    lesion, background = map(_statistics, regions, values)
    difference = lesion.mean - background.mean
    return Contrast(
        lesion,
        background,
        contrast=_ratio(difference, abs(background.mean)),
        cnr=_ratio(abs(difference), hypot(lesion.std, background.std)),
        gcnr=_generalized_cnr(*values),
        cnr_interval=cnr_interval(values, valid) if interval else None,
    )


def _statistics(region: Region, values: Floats) -> RegionStatistics:
    share = values.size * voxel_mm3(region.ijk_to_ras) / region.volume_mm3
    mean, std = values.mean(dtype=float), values.std(dtype=float)
    return RegionStatistics(
        region.name, float(mean), float(std), values.size, region.volume_mm3, float(share)
    )


def _generalized_cnr(lesion: Floats, background: Floats) -> float:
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
