"""A few functions of time that hold every sample's response, found from the case itself.

They are the principal components of the `curves` that a few planes show or make likely.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import EPSILON, Floats, Mask
from .curves import likely_um, shown_um
from .moments import Moments
from .push_profile import PushProfile
from .schedule import LATEST_FIT_MS, Schedule

_MAX_FRAMES = 400
# Of the best frame's coherence. A push reshapes the speckle for a while, and sliding for good.
_MIN_COHERENCE_SHARE, _MIN_LASTING_SHARE = 0.8, 0.98
# Components are added until they miss less than these shares of a frame's noise and of the push.
_MISSED_NOISE_SHARE, _MISSED_PUSH_SHARE, _MAX_COMPONENTS = 0.003, 0.002, 8
_NUISANCE_OVER_NOISE = 2.0
_MIN_POWER_UM2 = 1.0  # A weaker push leaves nothing to speak of.


@dataclass(frozen=True, eq=False)
class TimeBasis:
    """The displacement in `frames` is `curves @ components`, and is zero in the references.

    Attributes:
        frames: Ascending. Others are too late, or their speckle has changed too much.
        curves: (frame, component). The first has a peak of 1.
        weights: (component, frame). They give the components, with equal and independent noise.
        variances_um2: Of each component over the case.
        profile: That of the pushes, if their lines show it.
        tail_shares: (frame,). What the predicted `tail` adds, over the first component.
    """

    frames: list[int]
    curves: Floats
    weights: Floats
    variances_um2: Floats
    profile: PushProfile | None
    tail_shares: Floats


def candidate_frames(schedule: Schedule) -> list[int]:
    limit_ms = max(LATEST_FIT_MS, schedule.time_ms[schedule.references[-1]])
    tracked = [frame for frame in schedule.tracked if schedule.time_ms[frame] <= limit_ms]
    return sorted([*schedule.references[-_MAX_FRAMES:], *tracked[:_MAX_FRAMES]])


def fit_basis(planes: Sequence[Moments], frames: list[int], schedule: Schedule) -> TimeBasis | None:
    """None unless some tracked frame still has the references' speckle."""
    if not planes:
        return None
    is_tracked = np.isin(frames, schedule.tracked)
    is_kept = ~is_tracked | _has_same_speckle(planes, is_tracked)
    if not (is_kept & is_tracked).any():
        return None
    frames, is_tracked = np.compress(is_kept, frames).tolist(), is_tracked[is_kept]
    kept, time_ms = np.ix_(is_kept, is_kept), schedule.time_ms[frames]
    shares = np.array([plane.cells for plane in planes]) / sum(plane.cells for plane in planes)
    signal_um2 = np.average([plane.signal_um2[kept] for plane in planes], 0, shares)
    noise = np.average([plane.noise[kept] for plane in planes], 0, shares)
    mean_noise_um = float(np.linalg.norm(shares * [plane.mean_noise_um for plane in planes]))

    anchored = _anchoring(signal_um2, frames, schedule)
    terms_um = shown_um(signal_um2, anchored, time_ms, is_tracked, mean_noise_um)
    terms_um = np.hstack([terms_um, anchored @ likely_um(terms_um[:, 0], time_ms, is_tracked)])
    curves = _strongest(terms_um, float(np.median([plane.noise_um for plane in planes])))

    # Turn them so that their noise is equal and independent too.
    weights = _fit_weights(curves, _shared_noise(noise) + _drift_error(time_ms, schedule))
    variances, turn = np.linalg.eigh(weights @ weights.T)
    curves, weights = curves @ turn * np.sqrt(variances), (turn / np.sqrt(variances)).T @ weights
    peak = curves[np.abs(curves[:, 0]).argmax(), 0]
    curves, weights = (curves / peak).astype(np.float32), (weights * peak).astype(np.float32)
    stripes = [plane.stripes for plane in planes if plane.stripes]
    profile = PushProfile.fit(stripes, weights @ np.eye(len(is_kept))[is_kept]) if stripes else None
    tail = _tail_shares(curves[:, 0], frames, schedule)
    return TimeBasis(frames, curves, weights, peak**2 / variances, profile, tail)


def _has_same_speckle(planes: Sequence[Moments], is_tracked: Mask) -> Mask:
    coherence = np.median([plane.coherence for plane in planes], axis=0)
    best_from_here = np.maximum.accumulate((coherence * is_tracked)[::-1])[::-1]
    is_alike = coherence >= _MIN_COHERENCE_SHARE * best_from_here[0]
    return np.asarray(is_alike & (best_from_here >= _MIN_LASTING_SHARE * best_from_here[0]))


def _anchoring(signal_um2: Floats, frames: list[int], schedule: Schedule) -> Floats:
    """The matrix that takes out of a curve its value at rest, and the error of the fitted drift.

    That error shows in the late frames. They keep only what the motion filter left of the push
    there on average, which is a share of the usual curve.
    """
    is_tracked, is_late = np.isin(frames, schedule.tracked), np.isin(frames, schedule.late)
    from_rest = (np.eye(len(frames)) - ~is_tracked / np.sum(~is_tracked)) * is_tracked[:, None]
    is_line = schedule.removes_motion and schedule.settings.motion_order == 1
    if not (is_line and schedule.recovered and is_late.any()):
        return from_rest
    time_ms = schedule.time_ms[frames]
    since_ms = (time_ms - time_ms[~is_tracked].mean()) * is_tracked
    to_speed = is_late / since_ms[is_late].sum() @ from_rest
    through_late = from_rest - np.outer(since_ms, to_speed)
    powers_um2, vectors = np.linalg.eigh(
        through_late @ (signal_um2 + signal_um2.T) @ through_late.T
    )
    to_usual = vectors[:, -1] @ through_late
    left = to_speed @ (signal_um2 + signal_um2.T) @ to_usual / max(powers_um2[-1], _MIN_POWER_UM2)
    return through_late + np.outer(since_ms, left * to_usual)


def _tail_shares(usual: Floats, frames: list[int], schedule: Schedule) -> Floats:
    """The tail is predicted, not measured. It is kept out of the drift, and so grows with time."""
    time_ms, is_late = schedule.time_ms[frames], np.isin(frames, schedule.late)
    if not (schedule.late_share and is_late.any()):
        return np.zeros(len(frames), np.float32)
    since_ms = time_ms - schedule.time_ms[schedule.references].mean()
    return (usual[is_late].mean() / since_ms[is_late].mean() * since_ms).astype(np.float32)


def _strongest(terms_um: Floats, noise_um: float) -> Floats:
    """The principal components that matter at this noise, as (frame, component)."""
    vectors, sizes_um, _ = np.linalg.svd(terms_um, full_matrices=False)
    curves_um = vectors * sizes_um
    missed_um = np.sqrt(np.cumsum(curves_um[:, ::-1] ** 2, axis=1).max(axis=0))
    allowed_um = _MISSED_NOISE_SHARE * noise_um + _MISSED_PUSH_SHARE * np.abs(curves_um[:, 0]).max()
    return curves_um[:, : np.clip(np.sum(missed_um > allowed_um), 1, _MAX_COMPONENTS)]


def _shared_noise(covariance: Floats) -> Floats:
    """White, except where frames share far more: reverberation, or tissue that slides sideways."""
    values, vectors = np.linalg.eigh(covariance)
    relative = np.minimum(values / (np.median(values[1:]) + EPSILON), 1e4)
    return vectors * np.where(relative > _NUISANCE_OVER_NOISE, relative, 1) @ vectors.T


def _drift_error(time_ms: Floats, schedule: Schedule) -> Floats:
    """The covariance of what the motion filter leaves: by the end, as much as a frame's noise.

    Late frames that passed for perfect references would carry it into every time.
    """
    drift = time_ms / np.ptp(time_ms) * schedule.removes_motion
    return np.outer(drift, drift)


def _fit_weights(curves: Floats, covariance: Floats) -> Floats:
    """Generalised least squares, with a free position at rest."""
    design = np.column_stack([np.ones(len(curves)), curves])
    weighted = np.linalg.solve(covariance, design).T
    return np.linalg.solve(weighted @ design, weighted)[1:]
