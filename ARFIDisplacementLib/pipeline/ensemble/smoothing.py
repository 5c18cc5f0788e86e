"""Fits to noisy cells that add little noise: background motion is smooth, or absent."""

from functools import cache

import numpy as np
from numpy.polynomial import legendre

from ...core.arrays import EPSILON, Floats
from .cells import Cells
from .windows import weighted_mean

_RIDGE = np.array([1e-9, 1e-5, 1e-4, 1e-4, 1e-4])
_DEPTH_PER_TERM_MM, _MAX_DEPTH_DEGREE = 10, 4
_OUTLIER_UM = 8.0
_REWEIGHTINGS = 3
_LOCAL_WINDOWS_MM = (1.1, 0.0), (3.0, 3.0)  # Width by depth. The second serves weak echoes.
_SIGNIFICANT_SIGMAS = 4.0  # Noise passes this in about 1 of 15,000 windows.
_MEDIAN_OF_SQUARED_NORMAL = 0.455
_EDGE_SIGMAS = 6.0
_LINE_GROUPS = (16, 4, 1)


def polynomial_in_depth(cells: Cells, values_um: Floats, weights: Floats, degree: int) -> Floats:
    """A robust polynomial through each line's cells, as (line, sample).

    Cells far from the fit lose their weight (Cauchy's weight function).
    """
    degree = min(degree, (cells.count - 1) // 2)
    at_cells, at_samples = (
        legendre.legvander(2 * position / cells.samples - 1, degree)
        for position in (cells.centres, np.arange(cells.samples))
    )
    products = np.einsum("ci,cj->cij", at_cells, at_cells).reshape(cells.count, -1)
    values_um, weights = known(values_um, weights)
    fit_um = _weighted_median(values_um, weights)
    for _ in range(_REWEIGHTINGS):
        shares = weights / (1 + ((values_um - fit_um) / _OUTLIER_UM) ** 2)
        shares /= shares.sum(axis=1, keepdims=True) + EPSILON
        normal = (shares @ products).reshape(-1, degree + 1, degree + 1)
        moments = (shares * values_um) @ at_cells
        terms = np.linalg.solve(normal + np.diag(_RIDGE[: degree + 1]), moments[..., None])[..., 0]
        fit_um = terms @ at_cells.T
    return np.einsum("li,is->ls", terms.astype(np.float32), at_samples.T.astype(np.float32, "C"))


def local_part(
    cells: Cells, values: Floats, weights: Floats, floor: float, sigmas: float = _SIGNIFICANT_SIGMAS
) -> Floats:
    """The cells' local means, as far as they exceed noise and `floor`.

    The shrinkage is the non-negative garrote (Breiman, Technometrics 37(4), 1995).
    """
    from scipy.ndimage import median_filter

    values, weights = known(values, weights)
    # A noisy cell can be unwrapped wrongly, by a whole turn.
    quarter_turn_um = 1e3 * cells.sampling.wavelength_mm / 8
    if ((np.abs(values) > quarter_turn_um) & (weights > 0)).any():
        narrow = cells.window(*_LOCAL_WINDOWS_MM[0])
        usual = median_filter(values * (weights > 0), narrow, mode="mirror")
        weights = weights * (np.abs(values - usual) < quarter_turn_um)

    found, variance = np.zeros_like(values), cache(lambda: unit_variance(values, weights))
    for window in (cells.window(*size_mm) for size_mm in _LOCAL_WINDOWS_MM):
        mean, weight = weighted_mean(values - found, weights, *window)
        if not (np.abs(mean) > floor).any():
            continue
        threshold = sigmas**2 * variance() / (weight + EPSILON) + floor**2
        gain = 1 - threshold / np.maximum(mean**2, threshold)
        if not gain.any():
            continue
        found += gain * mean
        # Smoothing what is left restores the peaks that the window flattened (Tukey's twicing).
        found += gain * weighted_mean(values - found, weights, *window)[0]
    return found


def line_means(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each line's weighted mean, and one over its variance. Both are 0 without data."""
    values, weights = known(values, weights)
    weight = weights.sum(axis=1, dtype=float)
    mean = (values * weights).sum(axis=1) / (weight + EPSILON)
    return mean, weight / unit_variance(values, weights)


def significant_by_line(values: Floats, weights: Floats) -> Floats:
    """A value for each line, as (line, 1): what stands out of the noise, from wide to narrow."""
    left, precision = (each[:, None] for each in line_means(values, weights))
    found, count = np.zeros_like(left), np.count_nonzero(precision)
    for lines in (2 * len(left), *(group for group in _LINE_GROUPS if group < count)):
        mean, weight = weighted_mean(left - found, precision, lines, 1)
        power = (mean**2 * weight)[precision > 0].sum() / max(count, 1)
        # Noise alone has a power of 1. With few groups, that varies more.
        groups = max(count / lines, 1)
        if power > 2 + (_SIGNIFICANT_SIGMAS**2 - 2) / groups**0.7:
            found += mean * (1 - 1 / power)
    return found.astype(np.float32)


def significant_with_profile(cells: Cells, values: Floats, weights: Floats) -> Floats:
    """The same, times one depth profile that all lines share, as (line, sample)."""
    values, weights = known(values, weights)
    by_line = significant_by_line(values, weights)
    if not by_line.any():
        return np.zeros((cells.lines, cells.samples), np.float32)
    weight = (weights * by_line**2).sum(axis=0, keepdims=True)
    ratio = (weights * by_line * values).sum(axis=0, keepdims=True) / (weight + EPSILON)
    # Where there is next to no motion the ratio is anything, so it is limited.
    profile = np.clip(polynomial_in_depth(cells, ratio, weight, depth_degree(cells)), 0.01, 2)
    at_cells = cells.at_centres(profile)
    return significant_by_line(values / at_cells, weights * at_cells**2) * profile


def depth_degree(cells: Cells) -> int:
    """Of a polynomial that follows background motion along a line."""
    depth_mm = cells.samples * cells.sampling.sample_spacing_mm
    return int(np.clip(depth_mm / _DEPTH_PER_TERM_MM, 1, _MAX_DEPTH_DEGREE))


def unit_variance(values: Floats, weights: Floats) -> float:
    """The noise variance of a cell of weight 1, from the steps between cells in depth."""
    above, below = weights[:, :-1], weights[:, 1:]
    is_known = (above > 0) & (below > 0)
    if not is_known.any():
        return 1e6  # Nothing is significant.
    squares = np.diff(values, axis=1) ** 2 * above * below / (above + below + EPSILON)
    squares = squares[is_known]
    # A mean counts the heavy tails of weak echoes, and the limit keeps out true edges.
    middle = len(squares) // 2  # `np.median` takes several times as long.
    limit = _EDGE_SIGMAS**2 * np.partition(squares, middle)[middle] / _MEDIAN_OF_SQUARED_NORMAL
    return max(float(np.minimum(squares, limit).mean()), 1e-9)


def known(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """With zero for both value and weight where the value is NaN."""
    is_known = np.isfinite(values)
    return np.where(is_known, values, 0), weights * is_known


def _weighted_median(values: Floats, weights: Floats) -> Floats:
    order = np.argsort(values, axis=1)
    below = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    middle = np.argmax(below >= below[:, -1:] / 2, axis=1, keepdims=True)
    return np.take_along_axis(values, np.take_along_axis(order, middle, axis=1), axis=1)
