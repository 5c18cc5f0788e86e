"""Background motion: a polynomial in time, fitted before the push and after recovery.

Every push has its own, so each line is fitted alone. Along a line the motion is smooth, and
a few terms in depth describe it; a fit to each sample would add that sample's noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre, polynomial

from ...core.arrays import Floats
from ...estimators.loupas import angle
from .cells import Cells
from .unwrapping import path_um
from .windows import SILENCE

_DEPTH_PER_TERM_MM = 10
_MAX_DEPTH_DEGREE = 4
_RIDGE = np.array([1e-9, 1e-5, 1e-4, 1e-4, 1e-4])
_OUTLIER_UM = 8.0
_REWEIGHTINGS = 3


@dataclass(frozen=True, eq=False)
class Background:
    """`terms_um[n]`, (line, sample), goes with the (n + 1)th power of the scaled time."""

    terms_um: Floats
    anchor_ms: float
    span_ms: float

    def at(self, time_ms: float) -> Floats:
        """The displacement since the anchor."""
        powers = ((time_ms - self.anchor_ms) / self.span_ms) ** np.arange(1, len(self.terms_um) + 1)
        return np.einsum("n,nls->ls", powers.astype(np.float32), self.terms_um)

    @property
    def speed_um_per_ms(self) -> float:
        """The median over the lines, at half depth."""
        middle_um = self.terms_um[..., self.terms_um.shape[-1] // 2].sum(axis=0)
        return float(np.median(np.abs(middle_um))) / self.span_ms


def fit_background(
    cells: Cells,
    time_ms: Floats,
    references: Sequence[int],
    outline: Sequence[int],
    fitted: Sequence[int],
    order: int,
) -> Background:
    """Follow the tissue through `outline`; fit `references` and the `fitted` frames in it."""
    anchor, last = references[-1], fitted[-1]
    path, frames = [*references, *outline], [*references, *fitted]
    span_ms = float(time_ms[last] - time_ms[anchor])
    scaled_time = (time_ms[frames] - time_ms[anchor]) / span_ms
    to_terms = np.linalg.pinv(polynomial.polyvander(scaled_time, order))[1:]
    trust, um_per_rad = cells.trust(path), cells.um_per_rad(anchor)
    depth_mm = cells.samples * cells.sampling.sample_spacing_mm
    degree = int(np.clip(depth_mm / _DEPTH_PER_TERM_MM, 1, _MAX_DEPTH_DEGREE))

    def fit(moved_um: Floats) -> Background:
        terms = np.einsum("nf,flc->nlc", to_terms, moved_um)
        terms_um = np.array([smooth_in_depth(cells, term, trust, degree) for term in terms])
        return Background(terms_um, time_ms[anchor], span_ms)

    moved_um = path_um(cells, time_ms, path, anchor)[[path.index(frame) for frame in frames]]
    # Summed steps cannot wrap, but their errors add up. Measuring the last frame against the
    # anchor itself shows those errors, with that of the echo's frequency.
    rough_um = fit(moved_um).at(time_ms[last])
    still = cells.carrier(anchor).undo(cells.frames[last], rough_um)
    left_um = angle(cells.cross(cells.frames[anchor], still)) * um_per_rad
    error_um = moved_um[-1] - (cells.at_centres(rough_um) + left_um)
    return fit(moved_um - scaled_time[:, None, None] * error_um)


def smooth_in_depth(cells: Cells, values_um: Floats, trust: Floats, degree: int) -> Floats:
    """A robust polynomial through each line's cells, as (line, sample).

    Clutter stands still while tissue drifts, so cells far from the fit lose their weight.
    """
    degree = min(degree, (cells.count - 1) // 2)
    at_cells, at_samples = (
        legendre.legvander(2 * position / cells.samples - 1, degree)
        for position in (cells.centres, np.arange(cells.samples))
    )
    products = np.einsum("ci,cj->cij", at_cells, at_cells).reshape(cells.count, -1)
    fit_um = _weighted_median(values_um, trust)
    for _ in range(_REWEIGHTINGS):
        weights = trust / (1 + ((values_um - fit_um) / _OUTLIER_UM) ** 2)
        weights /= weights.sum(axis=1, keepdims=True) + SILENCE
        normal = (weights @ products).reshape(-1, degree + 1, degree + 1)
        moments = (weights * values_um) @ at_cells
        terms = np.linalg.solve(normal + np.diag(_RIDGE[: degree + 1]), moments[..., None])[..., 0]
        fit_um = terms @ at_cells.T
    return np.einsum("li,is->ls", terms.astype(np.float32), at_samples.T.astype(np.float32, "C"))


def _weighted_median(values: Floats, weights: Floats) -> Floats:
    order = np.argsort(values, axis=1)
    below = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    middle = np.argmax(below >= below[:, -1:] / 2, axis=1, keepdims=True)
    return np.take_along_axis(values, np.take_along_axis(order, middle, axis=1), axis=1)
