"""Background motion: a polynomial in time, fitted before the push and after recovery.

Every push has its own, so each line is fitted alone. Along a line the motion is smooth, and
a few terms in depth describe it; a fit to each sample would add that sample's noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre, polynomial

from ..arrays import Floats
from ..estimators.loupas import angle
from ..estimators.shift import undo_shift
from .cells import Cells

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
    def speed_um_per_ms(self) -> Floats:
        return self.at(self.anchor_ms + self.span_ms) / self.span_ms


def fit_background(
    cells: Cells,
    time_ms: Floats,
    references: Sequence[int],
    outline: Sequence[int],
    fitted: Sequence[int],
    order: int,
) -> Background:
    """Follow the tissue through `outline`; fit `references` and the `fitted` frames in it."""
    anchor, path, frames = references[-1], [*references, *outline], [*references, *fitted]
    span_ms = float(time_ms[fitted[-1]] - time_ms[anchor])
    design = polynomial.polyvander((time_ms[frames] - time_ms[anchor]) / span_ms, order)
    to_terms = np.linalg.pinv(design)[1:]
    trust, um_per_rad = cells.trust(path), cells.um_per_rad(anchor)
    depth_mm = cells.samples * cells.sampling.sample_spacing_mm
    degree = int(np.clip(depth_mm / _DEPTH_PER_TERM_MM, 1, _MAX_DEPTH_DEGREE))

    def terms_um(phases_rad: Floats) -> Floats:
        terms = np.einsum("nf,flc->nlc", to_terms, phases_rad) * um_per_rad
        return np.array([smooth_in_depth(cells, term, trust, degree) for term in terms])

    # Summed steps cannot wrap, but their errors add up. Measuring what they leave against the
    # anchor itself takes those errors out, with that of the echo's frequency.
    path_rad = cells.path_rad(path)[[path.index(frame) for frame in frames]]
    rough = Background(terms_um(path_rad), time_ms[anchor], span_ms)
    left_rad = np.zeros_like(path_rad)
    for row, frame in enumerate(frames):
        if frame != anchor:
            still = undo_shift(cells.frames[frame], rough.at(time_ms[frame]), cells.sampling)
            left_rad[row] = angle(cells.cross(cells.frames[anchor], still))
    return Background(rough.terms_um + terms_um(left_rad), time_ms[anchor], span_ms)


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
        weights /= weights.sum(axis=1, keepdims=True) + 1e-30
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
