"""All frames of a plane, summed into the components of a time basis."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Complexes, Floats
from ...core.causes import Cause
from ...estimators.components import Components
from .aligning import aligned_frames
from .cells import Cells
from .plane import PlaneEnsemble
from .smoothing import local_part, polynomial_in_depth
from .time_basis import TimeBasis

_DEPTH_PER_TERM_MM, _MAX_DEPTH_DEGREE = 10, 4
_CELL_NOISE_UM = 0.3
_FRAMES_AT_ONCE = 8
_NEGLIGIBLE_UM_PER_MS, _DRIFT_SIGMAS = 0.02, 3.0


class Projection(NamedTuple):
    """`missed_um` is what the components leave in each frame's cells, or NaN if unusable."""

    components: Components
    missed_um: Floats
    cell_weights: Floats


def project(ensemble: PlaneEnsemble, basis: TimeBasis) -> Projection:
    inspection, cells, rest = ensemble.inspection, ensemble.inspection.cells, ensemble.reference
    count, frames = basis.weights.shape
    # The first sum is the mean echo.
    weights = np.vstack([np.full(frames, 1 / frames, np.float32), basis.weights])
    sums = np.zeros((count + 1, *rest.shape), np.complex64)
    push_um, left_um = np.zeros((2, frames, cells.lines, cells.count), np.float32)
    is_usable = np.zeros(push_um.shape, bool)
    held: list[tuple[int, Complexes]] = []

    def add_held() -> None:
        if held:
            changes = np.array([iq for _, iq in held]) - rest
            shares = weights[:, [at for at, _ in held]]
            sums.view(np.float32)[:] += _mix(shares, changes.view(np.float32))
            held.clear()

    for each in aligned_frames(ensemble, basis.frames):
        at = basis.frames.index(each.frame)
        push_um[at], is_usable[at] = each.push_um, each.is_usable
        left_um[at] = each.left_um
        held.append((at, each.iq))
        if len(held) == _FRAMES_AT_ONCE:
            add_held()
    add_held()

    moved_um = _filled(push_um + left_um, is_usable, basis)
    push_um = np.where(is_usable, push_um, moved_um)
    aligned_um = np.stack([cells.at_samples(each) for each in _mix(basis.weights, push_um)])
    cell_weights = inspection.fit_weights
    if basis.drift_weights is not None:
        since_ms = ensemble.schedule.time_ms[basis.frames].astype(np.float32)
        um_per_ms = _drift_um_per_ms(cells, moved_um, basis.drift_weights, cell_weights)
        aligned_um -= (basis.weights @ since_ms)[:, None, None] * um_per_ms
        moved_um -= since_ms[:, None, None] * cells.means(um_per_ms)
    missed_um = moved_um - _mix(basis.curves, _mix(basis.weights, moved_um))
    missed_um -= missed_um.mean(axis=0)

    gain = (ensemble.causes == Cause.MEASURED) * np.float32(1 / (np.abs(rest).max() or 1))
    components = Components((rest + sums[0]) * gain, aligned_um, sums[1:] * gain)
    return Projection(components, np.where(is_usable, missed_um, np.nan), cell_weights)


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


def _drift_um_per_ms(cells: Cells, moved_um: Floats, of_frames: Floats, weights: Floats) -> Floats:
    """The error of the background's fit. It took a few late frames, and this takes all."""
    depth_mm = cells.samples * cells.sampling.sample_spacing_mm
    degree = int(np.clip(depth_mm / _DEPTH_PER_TERM_MM, 1, _MAX_DEPTH_DEGREE))
    speeds = _mix(of_frames[None].astype(np.float32), moved_um)[0]
    fit = polynomial_in_depth(cells, speeds, weights, degree)
    return fit + cells.at_samples(
        local_part(cells, speeds - cells.means(fit), weights, _NEGLIGIBLE_UM_PER_MS, _DRIFT_SIGMAS)
    )
