"""Figures of error. Maps are (..., line, sample), and NaN where there is no estimate."""

import numpy as np

from ..core.arrays import Floats

_END_SAMPLES = 8
_MIN_LINES = 8
_DEPTH_BAND_MM = 3.0
_MIN_PUSH_UM, _MIN_PUSH_PER_ERROR = 0.5, 0.2  # Below these, the scale is lost in the noise.


def rms_um(error_um: Floats) -> float:
    """The RMS of each line without its ends, averaged over the lines, as in Chan et al. (2021).

    A line counts as much as it has estimates, so that a few stray ones cannot decide the mean.

    Examples
    --------
    >>> rms_um(np.array([[1.0] * 40, [-3.0] * 40, [np.nan] * 40]))
    2.0
    """
    if error_um.shape[-1] > 4 * _END_SAMPLES:
        error_um = error_um[..., _END_SAMPLES:-_END_SAMPLES]
    counts = np.isfinite(error_um).sum(axis=-1)
    squares = np.nansum(error_um.astype(float) ** 2, axis=-1)
    return float(np.sqrt(squares * counts).sum() / counts.sum()) if counts.any() else np.nan


def scale(error_um: Floats, truth_um: Floats) -> float:
    """What the method reads for 1 µm: the slope of a line through zero."""
    is_known = np.isfinite(error_um)
    error_um, truth_um = error_um[is_known], truth_um[is_known]
    if not mean(truth_um**2) > max(_MIN_PUSH_UM**2, _MIN_PUSH_PER_ERROR**2 * mean(error_um**2)):
        return np.nan
    return 1 + mean(error_um * truth_um) / mean(truth_um**2)


def ratio_and_error(terms: Floats) -> tuple[float, float]:
    """The ratio of the sums of two maps, (2, ..., line, sample), and its standard error."""
    by_line, weights = np.where(np.isfinite(terms).all(axis=0), terms, 0).sum(axis=-1, dtype=float)
    if np.count_nonzero(weights) < _MIN_LINES:
        return np.nan, np.nan
    ratio = by_line.sum() / weights.sum()
    # Neighbouring lines see the same speckle, which about doubles the variance.
    return ratio, np.sqrt(2 * ((by_line - ratio * weights) ** 2).sum()) / weights.sum()


def depth_bands(depth_mm: Floats) -> list[slice]:
    """Runs of samples, each about 3 mm deep."""
    count = np.clip(round(float(np.ptp(depth_mm)) / _DEPTH_BAND_MM), 1, len(depth_mm))
    return [slice(run[0], run[-1] + 1) for run in np.array_split(range(len(depth_mm)), count)]


def mean(values: Floats) -> float:
    """Of the finite values; NaN if there are none."""
    known = values[np.isfinite(values)]
    return float(known.mean(dtype=float)) if known.size else np.nan


def quantile(values: Floats, share: float = 0.5) -> float:
    """Of the finite values; NaN if there are none."""
    known = values[np.isfinite(values)]
    return float(np.quantile(known, share)) if known.size else np.nan
