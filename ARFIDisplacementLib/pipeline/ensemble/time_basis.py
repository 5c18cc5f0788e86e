"""A few functions of time that hold every sample's response, found from the case itself.

They are the principal components of the cells' curves in a few planes. The covariance is taken
between neighbouring cells, whose noise is independent, so that noise adds no component. The same
curves, faster and slower, stand in for lesions that those planes miss.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.causes import Cause
from .aligning import aligned_frames
from .plane import PlaneEnsemble
from .schedule import LATEST_FIT_MS, Schedule
from .windows import EPSILON, box_mean

_MAX_FRAMES = 400
# Of the best frame's coherence. A push reshapes the speckle for a while, and sliding for good.
_MIN_COHERENCE_SHARE, _MIN_LASTING_SHARE = 0.8, 0.98
_LINES_AVERAGED = 4
_PACES, _PACE_SHARE = (0.6, 0.8, 1.25, 1.6), 0.01
# Components are added until they miss less than these shares of a frame's noise and of the push.
_MISSED_NOISE_SHARE, _MISSED_PUSH_SHARE, _MAX_COMPONENTS = 0.003, 0.0015, 8
_NUISANCE_OVER_NOISE = 2.0
_SAMPLES_FOR_NOISE = 20_000


@dataclass(frozen=True, eq=False)
class TimeBasis:
    """The displacement in `frames` is `curves @ components`, and is zero in the references.

    Attributes:
        frames: Ascending. Others are too late, or their speckle has changed too much.
        curves: (frame, component). The first has a peak of 1.
        weights: (component, frame). They give the components, with equal and independent noise.
        drift_weights: (frame,). They give a steady speed in µm/ms, and nothing for the curves.
            None if the frames cannot tell the two apart.
        variances_um2: Of each component over the case.
    """

    frames: list[int]
    curves: Floats
    weights: Floats
    drift_weights: Floats | None
    variances_um2: Floats


class Moments(NamedTuple):
    """What one plane shows. Matrices are (frame, frame), and zero for frames that it lacks."""

    signal_um2: Floats
    noise: Floats
    coherence: Floats
    weight: float
    noise_um: float


def candidate_frames(schedule: Schedule) -> list[int]:
    limit_ms = max(LATEST_FIT_MS, schedule.time_ms[schedule.references[-1]])
    tracked = [frame for frame in schedule.tracked if schedule.time_ms[frame] <= limit_ms]
    return sorted([*schedule.references[-_MAX_FRAMES:], *tracked[:_MAX_FRAMES]])


def moments(ensemble: PlaneEnsemble, frames: list[int]) -> Moments | None:
    """None if the plane has no usable echo."""
    inspection, cells, rest = ensemble.inspection, ensemble.inspection.cells, ensemble.reference
    weights = inspection.fit_weights * (cells.at_centres(ensemble.causes) == Cause.MEASURED)
    if not weights.any():
        return None
    um_per_rad, power = cells.um_per_rad(inspection.references[-1]), cells.cross(rest, rest).real
    some = np.flatnonzero(cells.samples_in(weights > 0) & (rest != 0))
    some = some[:: len(some) // _SAMPLES_FOR_NOISE + 1]
    level = np.sqrt(cells.samples_in(box_mean(power, 5, 3)).take(some) / cells.length)
    direction = rest.take(some).conj() / (np.abs(rest.take(some)) * level + EPSILON)

    moved_um = np.full((len(frames), *weights.shape), np.nan, np.float32)
    amplitudes = np.full((len(frames), len(some)), np.nan, np.float32)
    coherence = np.full(len(frames), np.nan)
    for frame, iq, push_um, left_um, is_usable in aligned_frames(ensemble, frames):
        at, cross = frames.index(frame), cells.cross(rest, iq)
        moved_um[at] = np.where(is_usable, push_um + left_um, np.nan)
        amplitudes[at] = (iq.take(some) * direction).real
        both = np.sqrt(power * cells.cross(iq, iq).real) + EPSILON
        coherence[at] = np.average(np.abs(cross) / both, weights=weights)
    if np.isnan(coherence).any():
        return None

    weights = np.minimum(weights, np.median(weights[weights > 0])) * np.isfinite(moved_um).all(0)
    weight = box_mean(weights, _LINES_AVERAGED, 1)
    summed_um = box_mean(np.nan_to_num(moved_um) * weights, _LINES_AVERAGED, 1).astype(float)
    (above_um, above), (below_um, below) = (
        (summed_um[..., part].reshape(len(frames), -1), weight[:, part].ravel())
        for part in (slice(-1), slice(1, None))
    )
    total = float(above @ below)
    if not total:
        return None
    # A displacement turns the echo's phase. What changes its amplitude is noise.
    amplitudes -= amplitudes.mean(axis=0)
    noise = amplitudes.astype(float) @ amplitudes.T / len(some)
    noise_um = float(np.sqrt(np.median(np.diag(noise))) * np.abs(um_per_rad).mean())
    count = int(np.count_nonzero(above * below))
    return Moments(above_um @ below_um.T / total * count, noise * count, coherence, count, noise_um)


def fit_basis(planes: Sequence[Moments], frames: list[int], schedule: Schedule) -> TimeBasis | None:
    """None unless some tracked frame still has the references' speckle."""
    if not planes:
        return None
    is_tracked = np.isin(frames, schedule.tracked)
    coherence = np.median([plane.coherence for plane in planes], axis=0)
    best_from_here = np.maximum.accumulate((coherence * is_tracked)[::-1])[::-1]
    is_alike = coherence >= _MIN_COHERENCE_SHARE * best_from_here[0]
    is_kept = ~is_tracked | is_alike & (best_from_here >= _MIN_LASTING_SHARE * best_from_here[0])
    if not (is_kept & is_tracked).any():
        return None
    frames, is_tracked = np.compress(is_kept, frames).tolist(), is_tracked[is_kept]
    total = sum(plane.weight for plane in planes)
    kept = np.ix_(is_kept, is_kept)
    signal = np.sum([plane.signal_um2[kept] for plane in planes], axis=0) / total
    noise = np.sum([plane.noise[kept] for plane in planes], axis=0) / total
    time_ms = schedule.time_ms[frames]
    since_ms = time_ms - time_ms[~is_tracked].mean()
    # Curves count from the references, and pass through the frames that the drift was fitted to.
    anchored = (np.eye(len(frames)) - ~is_tracked / np.sum(~is_tracked)) * is_tracked[:, None]
    is_late = np.isin(frames, schedule.late)
    has_drift = (
        schedule.removes_motion
        and schedule.settings.motion_order == 1
        and bool(schedule.recovered)
        and is_late.any()
    )
    if has_drift:
        through_late = np.outer(since_ms * is_tracked, is_late / since_ms[is_late].sum())
        anchored = anchored - through_late @ anchored
    factors = _with_other_paces(
        _significant(anchored @ (signal + signal.T) / 2 @ anchored.T), time_ms, is_tracked
    )
    vectors, sizes_um, _ = np.linalg.svd(anchored @ factors, full_matrices=False)

    noise_um = float(np.median([plane.noise_um for plane in planes]))
    missed_um = np.sqrt(np.cumsum((vectors * sizes_um)[:, ::-1] ** 2, axis=1).max(axis=0))
    peak_um = sizes_um[0] * np.abs(vectors[:, 0]).max()
    allowed_um = _MISSED_NOISE_SHARE * noise_um + _MISSED_PUSH_SHARE * peak_um
    count = int(np.clip(np.sum(missed_um > allowed_um), 1, _MAX_COMPONENTS))
    curves, precision = (vectors * sizes_um)[:, :count], _noise_precision(noise)

    # Turn them so that their noise is equal and independent too.
    weights = _fit_weights(curves, precision)
    variances, turn = np.linalg.eigh(weights @ weights.T)
    curves, weights = curves @ turn * np.sqrt(variances), (turn / np.sqrt(variances)).T @ weights
    peak = curves[np.abs(curves[:, 0]).argmax(), 0]
    drift_weights = None
    if has_drift:
        drift_weights = _fit_weights(np.column_stack([since_ms, curves]), precision)[0]
    curves, weights = (curves / peak).astype(np.float32), (weights * peak).astype(np.float32)
    return TimeBasis(frames, curves, weights, drift_weights, peak**2 / variances)


def _significant(covariance: Floats) -> Floats:
    """Its square root, as (frame, term). Negative eigenvalues show how large chance makes them."""
    values, vectors = np.linalg.eigh(covariance)
    return (vectors * np.sqrt(np.maximum(values + 1.5 * min(values[0], 0), 0)))[:, ::-1]


def _with_other_paces(factors: Floats, time_ms: Floats, is_tracked: np.ndarray) -> Floats:
    """Stiffer tissue goes through the same curve sooner. A trace of each frame completes it."""
    after_ms, usual_um = time_ms[is_tracked], factors[is_tracked, 0]
    paced = np.zeros((len(time_ms), len(_PACES)))
    paced[is_tracked] = np.transpose(
        [np.interp(pace * after_ms, after_ms, usual_um) for pace in _PACES]
    )
    trace_um = 1e-3 * (np.abs(usual_um).max() + 1) / (1 + np.abs(time_ms))
    return np.column_stack([factors, np.sqrt(_PACE_SHARE) * paced, np.diag(trace_um * is_tracked)])


def _noise_precision(covariance: Floats) -> Floats:
    """White, except where frames share far more: reverberation, or tissue that slides sideways."""
    values, vectors = np.linalg.eigh(covariance)
    relative = np.minimum(values / (np.median(values[1:]) + EPSILON), 1e4)
    return vectors / np.where(relative > _NUISANCE_OVER_NOISE, relative, 1) @ vectors.T


def _fit_weights(curves: Floats, precision: Floats) -> Floats:
    """Generalised least squares, with a free position at rest."""
    design = np.column_stack([np.ones(len(curves)), curves])
    return np.linalg.solve(design.T @ precision @ design, design.T @ precision)[1:]
