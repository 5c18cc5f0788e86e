"""How far the push moves ordinary tissue at each depth: the focal gain.

At most depths that is the median over the sweep. But a stiff layer that covers most of the sweep
would become the median, and be divided away. The push changes smoothly with depth and a layer
does not, which tells them apart.
"""

import numpy as np

from ..core.arrays import Floats, Mask
from ..core.fan import Fan
from ..estimators.kernels import box_sum
from ..scan_conversion.axis import Axis

_CELL_MM = 1.5  # Averages noise away, and is smaller than any layer.
_CELL_DEPTH_MM = 0.5  # Less, so that few cells straddle the edge of a layer.
_MAX_PLANES = 32
_MIN_SHARE_OF_FOCUS, _MIN_PROFILE_UM = 0.05, 0.05
# The softest tissue is that within 15% of the 92nd percentile.
_TOP_QUANTILE, _ALIKE = 0.92, 0.85
# A median at 95% of the softest tissue is ordinary variation. At 82% there are two kinds of tissue.
_ONE_KIND, _TWO_KINDS = 0.95, 0.82
# The push does not lose a quarter of its strength and regain it within this distance.
_DEEPEST_DIP, _WIDEST_LAYER_MM = 0.75, 10.0


def depth_profile_um(samples_um: Floats, fan: Fan) -> Floats:
    """The displacement of ordinary tissue on `fan.depth_mm`; NaN where too small to divide by.

    Parameters
    ----------
    samples_um : ndarray, shape (plane, line, sample)

    Examples
    --------
    >>> fan = Fan(np.zeros(1), np.arange(10.0) * 2, np.arange(0, 30, 0.5), 10.0)
    >>> samples_um = np.full(fan.shape, 6.0)
    >>> samples_um[:, :7, 20:28] = 3  # A stiff layer across 70% of the lines.
    >>> float(depth_profile_um(samples_um, fan)[24].round(1))
    6.0
    """
    step_mm = _step_mm(fan.depth_mm)
    ascending_um = np.sort(_cells_um(samples_um, fan), axis=0)  # NaN sorts last.
    counts = np.isfinite(ascending_um).sum(axis=0)

    def at_rank(rank: Floats) -> Floats:
        index = np.maximum(np.stack([np.floor(rank), np.ceil(rank)]), 0).astype(int)
        return np.take_along_axis(ascending_um, index, axis=0).mean(axis=0)

    median_um, top_um = (at_rank(share * (counts - 1)) for share in (0.5, _TOP_QUANTILE))
    stiffer = np.minimum((ascending_um < _ALIKE * top_um).sum(axis=0), counts - 1)
    softest_um = at_rank((stiffer + counts - 1) / 2)
    least_um = np.nan_to_num(_MIN_SHARE_OF_FOCUS * median_um).max(initial=_MIN_PROFILE_UM)
    known = median_um >= least_um
    if not known.any():
        return np.full(len(known), np.nan, np.float32)
    median, softest = (_bridged(np.log(each[known]), known) for each in (median_um, softest_um))
    profile = _without_dips(_smoother_of(median, softest, step_mm), step_mm)
    sums, counts = (
        box_sum(each, _CELL_MM / step_mm, -1) for each in (np.exp(profile), np.ones_like(profile))
    )
    return np.where(known, sums / counts, np.nan).astype(np.float32)


def _cells_um(samples_um: Floats, fan: Fan) -> Floats:
    """Means over small cells, as (cell, sample). NaN where the sample itself has none."""
    planes = Axis.angular(fan.angle_deg).first_recorded
    chosen_um = samples_um[planes[:: -(-len(planes) // _MAX_PLANES)]]
    starts = np.arange(0, fan.shape[1], max(int(_CELL_MM / _step_mm(fan.lateral_mm)), 1))
    known = np.isfinite(chosen_um)
    sums, counts = (
        np.add.reduceat(each, starts, axis=1, dtype=np.float32).reshape(-1, fan.shape[2])
        for each in (np.where(known, chosen_um, 0), known)
    )
    length = _CELL_DEPTH_MM / _step_mm(fan.depth_mm)
    means_um = box_sum(sums, length, axis=-1) / np.maximum(box_sum(counts, length, axis=-1), 1e-9)
    return np.where(counts > 0, means_um, np.nan)


def _smoother_of(median: Floats, softest: Floats, step_mm: float) -> Floats:
    """Where two kinds of tissue lie at one depth, follow that which bends the profile less."""
    from scipy import ndimage

    def roughness(profile: Floats) -> float:
        smooth = ndimage.gaussian_filter1d(profile, _CELL_MM / step_mm, mode="nearest")
        return float(np.square(profile - smooth).sum())

    weights = np.interp(np.exp(median - softest), (_TWO_KINDS, _ONE_KIND), (1, 0))
    runs, _ = ndimage.label(weights > 0)
    for run in np.unique(runs[weights == 1]):
        raised = median + (runs == run) * weights * (softest - median)
        median = min(median, raised, key=roughness)
    return median


def _without_dips(profile: Floats, step_mm: float) -> Floats:
    """Bridge the layers that span the whole sweep."""
    from scipy import ndimage

    width = max(int(_WIDEST_LAYER_MM / step_mm), 1)
    filled = ndimage.grey_closing(np.pad(profile, width, "edge"), width)[width:-width]
    is_deep = profile < filled + np.log(_DEEPEST_DIP)
    in_dip = ndimage.binary_propagation(is_deep, mask=profile < filled + np.log(_ONE_KIND))
    in_dip = ndimage.binary_dilation(in_dip, iterations=int(_CELL_DEPTH_MM / step_mm) + 1)
    return profile if in_dip.all() else _bridged(profile[~in_dip], ~in_dip)


def _bridged(values: Floats, known: Mask) -> Floats:
    return np.interp(np.arange(len(known)), np.flatnonzero(known), values)


def _step_mm(axis_mm: Floats) -> float:
    return float(np.ptp(axis_mm) / max(len(axis_mm) - 1, 1)) or _CELL_MM
