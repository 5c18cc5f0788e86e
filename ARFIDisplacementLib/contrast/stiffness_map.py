"""Corrected displacement on a coarse grid, and the outline of a dark patch in it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from ..core.arrays import Floats, Integers, Mask
from ..core.errors import ArfiError
from ..core.fan import Fan
from ..core.quantities import CORRECTED, MapKey
from ..core.region import Box, bounding_box
from ..estimators.kernels import box_sum
from ..result import Result
from ..result.depth_profile import depth_profile_um
from ..scan_conversion import Grid, ScanConverter

SPACING_MM = 0.5
_SMOOTHING_MM = 0.7  # Below the blur that the shear wave leaves on any edge.
_MIN_SUPPORT = 0.6  # Of the tissue nearby. A dead line is bridged, and a shadow is not.
_SEED_DISTANCE_MM, _BRIGHTEST_SEED = 2.0, 0.88
_REACH_MM, _MAX_VOLUME_MM3 = 24.0, 12_000.0
_SURROUNDINGS_MM = (1.5, 4.0)
# The shear wave spreads a patch beyond its edge, and a small patch, which is also fainter, the
# most. So the edge lies under halfway up. Fitted to 18 simulated lesions.
_EDGE_SHARE_BY_CORE = ((0.45, 0.75), (0.45, 0.26))
_OFFSET_QUANTILE = 0.65  # Above the median, which a long lesion would lower.
_SOFT_END_QUANTILE, _MIN_LINE_SHARE = 0.8, 0.7


@dataclass(frozen=True, eq=False)
class Patch:
    """Masks that fill `box` of the map's grid: the patch, it with its rim, and what is around."""

    box: Box
    mask: Mask
    with_rim: Mask
    surroundings: Mask


@dataclass(frozen=True, eq=False)
class StiffnessMap:
    """`values` are lightly smoothed, and NaN without an estimate. Stiff tissue is low.

    `levelled` is without the offset that each line has over its whole depth.
    """

    values: Floats
    unsmoothed: Floats
    levelled: Floats
    grid: Grid

    @classmethod
    def of(cls, result: Result, method: str | None = None) -> "StiffnessMap":
        if not result.methods:
            raise ArfiError("This result holds B-mode only, so no stiff region can be found in it.")
        if method not in (None, *result.methods):
            raise ArfiError(f"This result has no {method!r}. It has {', '.join(result.methods)}.")
        fan, method = result.fan, method or result.methods[0]
        converter = ScanConverter(fan, Grid.around([fan], SPACING_MM))
        corrected = _averaged(result.samples(MapKey(CORRECTED, method)), fan)
        coarse = converter(_without_unpushed_lines(corrected), 1).array
        levelled = converter(_levelled(_averaged(result.samples(method), fan), fan), 1).array
        smooth, support = _smoothed(coarse, _SMOOTHING_MM / SPACING_MM)
        swept = ndimage.gaussian_filter(
            converter.inside * np.float32(1), _SMOOTHING_MM / SPACING_MM, mode="constant"
        )
        is_known = converter.inside & (support >= _MIN_SUPPORT * swept)
        return cls(
            np.where(is_known, smooth, np.nan),
            np.where(np.isfinite(coarse), coarse, smooth),
            levelled,
            converter.grid,
        )

    def points_ras(self, box: Box, mask: Mask) -> Floats:
        ijk = (np.argwhere(mask) + [axis.start for axis in box])[:, ::-1]
        return ijk * SPACING_MM + self.grid.origin_ras

    def known_points_ras(self) -> Floats:
        return self.points_ras((slice(0, None),) * 3, np.isfinite(self.values))

    def voxels_at(self, points_ras: Floats) -> Integers:
        """(k, j, i) of those of the points that lie on the grid."""
        kji = np.rint((points_ras - self.grid.origin_ras) / SPACING_MM).astype(np.intp)[:, ::-1]
        return kji[((kji >= 0) & (kji < self.grid.shape)).all(axis=1)]

    def around(self, box: Box, margin_mm: float) -> Box:
        margin = round(margin_mm / SPACING_MM)
        return tuple(
            slice(max(axis.start - margin, 0), min(axis.stop + margin, size))
            for axis, size in zip(box, self.grid.shape, strict=True)
        )

    @cached_property
    def seeds(self) -> Integers:
        """The voxels at the bottom of each dark patch, the darkest first."""
        smooth = _smoothed(self.relative, 1 / SPACING_MM)[0]
        smooth[np.isnan(self.relative)] = np.inf
        lowest = ndimage.minimum_filter(smooth, round(_SEED_DISTANCE_MM / SPACING_MM) * 2 + 1)
        is_seed = (smooth == lowest) & (smooth < _BRIGHTEST_SEED)
        return np.argwhere(is_seed)[np.argsort(smooth[is_seed], kind="stable")]

    def patch_at(self, voxel: Integers, taken: Mask | None = None) -> Patch | None:
        """The contour around a voxel that lies part of the way up to ordinary tissue.

        None if that does not close around a patch. It keeps out of what is `taken`.
        """
        box = self.around(tuple(slice(at, at + 1) for at in voxel), _REACH_MM)
        values, seed = self.relative[box], tuple(voxel - [axis.start for axis in box])
        core = values[seed]
        inside = values < core + np.interp(core, *_EDGE_SHARE_BY_CORE) * (1 - core)
        if taken is not None:
            inside &= ~taken[box]
        if not inside[seed]:
            return None
        labels, _ = ndimage.label(inside, np.ones((3, 3, 3)))
        mask = labels == labels[seed]
        is_closed = np.count_nonzero(mask) * SPACING_MM**3 <= _MAX_VOLUME_MM3
        return self._patch(box, mask) if is_closed else None

    @cached_property
    def relative(self) -> Floats:
        """The values over those of the tissue within about 13 mm, so that zones even out."""
        filled, support = _smoothed(self.values[::2, ::2, ::2], 1.5)
        coarse = np.where(support > 0.05, filled, np.nan)[::3, ::3, ::3]
        windows = sliding_window_view(np.pad(coarse, 4, constant_values=np.nan), (9, 9, 9))
        local = _quantile(windows.reshape(*coarse.shape, -1), 0.5)[..., 0]
        local = _smoothed(local, 0.7)[0]
        for axis, size in enumerate(self.grid.shape):
            at = np.minimum(np.arange(size) / 6, local.shape[axis] - 1)
            lower, upper = (np.take(local, to(at).astype(int), axis) for to in (np.floor, np.ceil))
            weights = np.expand_dims((at % 1).astype(np.float32), tuple({0, 1, 2} - {axis}))
            local = lower + weights * (upper - lower)
        return self.values / np.where(local > 0, local, np.nan)

    def _patch(self, box: Box, mask: Mask) -> Patch:
        own = bounding_box(mask)
        tight = [slice(a.start + b.start, a.start + b.stop) for a, b in zip(box, own, strict=True)]
        wide = self.around(tuple(tight), _SURROUNDINGS_MM[1])
        margins = [(a.start - b.start, b.stop - a.stop) for a, b in zip(tight, wide, strict=True)]
        mask, known = np.pad(mask[own], margins), np.isfinite(self.values[wide])
        outside_mm = _distance_mm(mask, _SURROUNDINGS_MM[1])
        is_near = outside_mm < _SURROUNDINGS_MM[0]
        return Patch(wide, mask, is_near, known & ~is_near & (outside_mm <= _SURROUNDINGS_MM[1]))


def _distance_mm(mask: Mask, reach_mm: float) -> Floats:
    """To the mask: exact up to `reach_mm`, and more than that beyond. Far faster than SciPy's."""
    reach = int(reach_mm / SPACING_MM)
    squared = np.where(mask, np.uint8(0), np.uint8((reach + 1) ** 2))
    for _ in range(3):  # Along each axis in turn, with that axis first.
        nearest = squared.copy()
        for step in range(1, reach + 1):
            np.minimum(nearest[step:], squared[:-step] + step**2, out=nearest[step:])
            np.minimum(nearest[:-step], squared[step:] + step**2, out=nearest[:-step])
        squared = np.moveaxis(nearest, 0, -1).copy()
    return SPACING_MM * np.sqrt(squared, dtype=np.float32)


def _averaged(samples: Floats, fan: Fan) -> Floats:
    """Over a voxel of the map, so that no sample is skipped."""
    averaged = np.empty(samples.shape, np.float32)
    for plane, out in zip(samples, averaged, strict=True):  # Faster than all planes at once.
        known = np.isfinite(plane)
        sums, counts = np.where(known, plane, np.float32(0)), known.astype(np.float32)
        for axis, along_mm in enumerate([fan.lateral_mm, fan.depth_mm]):
            length = SPACING_MM * (len(along_mm) - 1) / (float(np.ptp(along_mm)) or 1)
            sums, counts = box_sum(sums, length, axis), box_sum(counts, length, axis)
        out[...] = np.where(counts > 0, sums / np.maximum(counts, 1e-9), np.nan)
    return averaged


def _levelled(samples_um: Floats, fan: Fan) -> Floats:
    """Motion that the filter missed shifts a whole line, and shows where the push is weak."""
    profile_um = depth_profile_um(samples_um, fan)
    return (samples_um - _quantile(samples_um - profile_um, _OFFSET_QUANTILE)) / profile_um


def _without_unpushed_lines(corrected: Floats) -> Floats:
    """Poor contact weakens a whole line. A stiff region leaves some of the line as it was."""
    soft_end = _quantile(corrected, _SOFT_END_QUANTILE)
    usual = _quantile(soft_end.ravel(), 0.5)
    return np.where(soft_end > _MIN_LINE_SHARE * usual, corrected, np.float32(np.nan))


def _smoothed(values: Floats, sigma: float) -> tuple[Floats, Floats]:
    """The Gaussian mean of the values that are known, and the weight that they had."""
    known = np.isfinite(values)
    sums, weights = (
        ndimage.gaussian_filter(each.astype(np.float32), sigma, mode="constant", truncate=3)
        for each in (np.where(known, values, 0), known)
    )
    return sums / np.maximum(weights, 1e-9), weights


def _quantile(values: Floats, share: float) -> Floats:
    """Along the last axis, which is kept. It skips NaN, far faster than `np.nanquantile`."""
    counts = np.isfinite(values).sum(axis=-1, keepdims=True)
    rank = (share * np.maximum(counts - 1, 0)).astype(int)
    return np.take_along_axis(np.sort(values, axis=-1), rank, axis=-1)
