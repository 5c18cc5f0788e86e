"""All frames of a plane, summed into the components of a time basis."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import EPSILON, Complexes, Floats
from ...core.causes import Cause
from ...estimators.components import Components
from .aligning import aligned_frames
from .cells import Cells
from .plane import PlaneEnsemble
from .smoothing import depth_degree, polynomial_in_depth
from .time_basis import TimeBasis
from .windows import weighted_mean

_CELL_NOISE_UM = 0.3
_FRAMES_AT_ONCE = 16
_ROUGH_WINDOW = 5, 3  # Lines and cells.


class DepthTrend(NamedTuple):
    """The first component's mean, and its slow change with depth about that, as (1, sample)."""

    mean_um: float
    change_um: Floats

    @classmethod
    def of(cls, cells: Cells, values_um: Floats, weights: Floats) -> "DepthTrend":
        """It is as smooth as the motion filter's fit."""
        weight = weights.sum(axis=0, keepdims=True)
        by_depth_um = (values_um * weights).sum(axis=0, keepdims=True) / (weight + EPSILON)
        trend_um = polynomial_in_depth(cells, by_depth_um, weight, depth_degree(cells))
        has_echo = cells.samples_in(weight > 0)
        mean_um = float((trend_um * has_echo).sum() / (has_echo.sum() or 1))
        return cls(mean_um, trend_um - mean_um)


class Projection(NamedTuple):
    """`missed_um` is what the components leave in each frame's cells, or NaN if unusable."""

    components: Components
    missed_um: Floats
    cell_weights: Floats
    trend: DepthTrend


def project(ensemble: PlaneEnsemble, basis: TimeBasis) -> Projection:
    inspection, cells, rest = ensemble.inspection, ensemble.inspection.cells, ensemble.reference
    frames = len(basis.frames)
    push_um, left_um = np.zeros((2, frames, cells.lines, cells.count), np.float32)
    is_usable = np.zeros(push_um.shape, bool)
    # The first sum is the mean echo.
    sums = _Sums(np.vstack([np.full(frames, 1 / frames, np.float32), basis.weights]), rest)
    for each in aligned_frames(ensemble, basis.frames):
        at = basis.frames.index(each.frame)
        push_um[at], left_um[at], is_usable[at] = each.push_um, each.left_um, each.is_usable
        sums.add(at, each.iq)

    moved_um = _filled(push_um + left_um, is_usable, basis)
    push_um = np.where(is_usable, push_um, moved_um)
    in_cells_um, aligned_um = _mix(basis.weights, moved_um), _mix(basis.weights, push_um)
    cell_weights = inspection.fit_weights
    if basis.profile:
        first_um = weighted_mean(in_cells_um[0], cell_weights, *_ROUGH_WINDOW)[0]
        aligned_um -= basis.profile.stripes_um(first_um)
    aligned_um = cells.at_samples(aligned_um)
    missed_um = moved_um - _mix(basis.curves, in_cells_um)
    missed_um -= missed_um.mean(axis=0)

    gain = (ensemble.causes == Cause.MEASURED) * np.float32(1 / (np.abs(rest).max() or 1))
    changes = sums.total() * gain
    components = Components(rest * gain + changes[0], aligned_um, changes[1:])
    missed_um[~is_usable] = np.nan
    trend = DepthTrend.of(cells, in_cells_um[0], cell_weights)
    return Projection(components, missed_um, cell_weights, trend)


class _Sums:
    """Weighted sums of the frames' changes from `rest`. It holds only a few frames at a time."""

    def __init__(self, weights: Floats, rest: Complexes) -> None:
        self._weights, self._rest = weights, rest
        self._sums = np.zeros((len(weights), *rest.shape), np.complex64)
        self._changes = np.empty((_FRAMES_AT_ONCE, *rest.shape), np.complex64)
        self._held: list[int] = []

    def add(self, frame: int, iq: Complexes) -> None:
        np.subtract(iq, self._rest, out=self._changes[len(self._held)])
        self._held.append(frame)
        if len(self._held) == _FRAMES_AT_ONCE:
            self.total()

    def total(self) -> Complexes:
        changes = self._changes[: len(self._held)].view(np.float32)
        self._sums += _mix(self._weights[:, self._held], changes).view(np.complex64)
        self._held.clear()
        return self._sums


def _mix(weights: Floats, values: Floats) -> Floats:
    """(k, frame) times (frame, line, depth). By line, so that BLAS starts no threads of its own."""
    return (weights @ values.swapaxes(0, 1)).swapaxes(0, 1)


def _filled(moved_um: Floats, is_usable: np.ndarray, basis: TimeBasis) -> Floats:
    """Where a frame is not usable, the value that the cell's other frames make most likely."""
    lacking = ~is_usable.all(axis=0)
    if not lacking.any():
        return moved_um
    design = np.column_stack([np.ones(len(basis.curves)), basis.curves])
    prior = np.diag([1e-6, *(_CELL_NOISE_UM**2 / basis.variances_um2)])
    is_known, known_um = is_usable[:, lacking].T, (moved_um * is_usable)[:, lacking].T
    products = np.einsum("fi,fj->fij", design, design).reshape(len(design), -1)
    normal = (is_known @ products).reshape(-1, *prior.shape) + prior
    terms = np.linalg.solve(normal, (known_um @ design)[..., None])[..., 0]
    moved_um[:, lacking] = np.where(is_known, known_um, terms @ design.T).T
    return moved_um
