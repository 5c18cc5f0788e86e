"""What is left of the push in the late frames, where it would pass for drift.

Drift is straight, so the case's mean curve shows how it bends, and not how high it ends. That is
predicted: the curve is compared with many courses that tissue can take, each free to bend a little,
and their tails are averaged by how likely they are. Each sample's tail is taken as the same share
of its push.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import dawsn, softmax

from ...core.arrays import Floats
from .curves import smooth_correlation
from .path import Path, pushed_frames
from .schedule import SLOWEST_RECOVERY_MS, Schedule
from .smoothing import line_means

_PUSH_MS = 0.1  # From the middle of the push to time 0.
# Waves: the time to cross the push's half width, its length in half widths, and viscosity over
# stiffness.
_CROSSING_MS = np.geomspace(0.06, 0.6, 12)
_LENGTHS = np.geomspace(20, 45, 5)
_RELAXATION_MS = np.array([0.02, 0.06, 0.18])
# Exponentials: time constants.
_RECOVERY_MS = np.geomspace(0.3, SLOWEST_RECOVERY_MS, 24)
_RISE_MS = np.array([0.02, 0.15, 0.3, 0.6])
# How far tissue may depart from a course: smoothly, as a share of it, and by frame, of the push.
_BEND_SHARE, _BEND_LOG_TIME, _MISFIT_SHARE = 0.15, 1.5, 0.001


def tail_share(planes: Sequence[tuple[Path, Floats]], schedule: Schedule) -> float:
    """The share of the early displacement that is in the change which shows the drift.

    `planes` are paths without acceleration, with their weights.
    """
    drifted = schedule.late if schedule.has_reference_before_push else schedule.middle
    tracked = sorted({*schedule.unwrapping_frames, *schedule.late} - {*schedule.references})
    pushed = pushed_frames(schedule.time_ms, schedule.tracked)
    if not drifted or len({*tracked, *schedule.late} - {*pushed}) < 2:
        return 0.0
    means = [_mean_bends(*plane, tracked) for plane in planes]
    if not (precision := sum(weight for _, weight in means)):
        return 0.0
    bends_um = np.sum([um * weight for um, weight in means], axis=0) / precision
    frames = sorted({*schedule.references, *tracked})

    def since_rest(later: Sequence[int]) -> Floats:
        is_later, is_rest = np.isin(frames, later), np.isin(frames, schedule.references)
        return is_later / is_later.sum() - is_rest / is_rest.sum()

    time_ms, is_pushed = schedule.time_ms[frames], np.isin(tracked, pushed)
    to_drift, to_frames = since_rest(drifted), np.array([since_rest([each]) for each in tracked])
    levers = to_frames @ time_ms / (to_drift @ time_ms)
    to_bends = to_frames - np.outer(levers, to_drift)
    if not (push_um := bends_um[is_pushed].mean()) > 0:
        return 0.0
    courses, prior = _courses(time_ms)
    sizes = courses @ to_bends[is_pushed].mean(axis=0)
    courses, prior = courses[sizes > 0] / sizes[sizes > 0, None], prior[sizes > 0]
    noise = (_MISFIT_SHARE**2 + 1 / (precision * push_um**2)) * to_bends @ to_bends.T
    tail = _likely_tail(bends_um / push_um, noise, to_bends, to_drift, time_ms, courses, prior)
    return float(tail / (1 + levers[is_pushed].mean() * tail))


def _courses(time_ms: Floats) -> tuple[Floats, Floats]:
    """As (course, time), and how likely each is. Waves are as likely as exponentials.

    Under a long Gaussian push the axis follows Dawson's integral, which falls as 1 / t. Viscosity
    widens the push, and the fall gets faster once waves arrive from its ends.
    """
    since_ms = np.maximum(time_ms, 0) + _PUSH_MS
    crossing_ms, length, relaxation_ms, ms = np.ix_(
        _CROSSING_MS, _LENGTHS, _RELAXATION_MS, since_ms
    )
    width_ms = np.sqrt(2 * (crossing_ms**2 + relaxation_ms * ms))
    waves = dawsn(ms / width_ms) / width_ms * np.exp(-((ms / (length * crossing_ms)) ** 2))
    recovery_ms, rise_ms, ms = np.ix_(_RECOVERY_MS, _RISE_MS, since_ms)
    exponentials = -np.expm1(-ms / rise_ms) * np.exp(-ms / recovery_ms)
    kinds = [each.reshape(-1, len(time_ms)) * (time_ms >= 0) for each in (waves, exponentials)]
    return np.vstack(kinds), np.hstack([np.full(len(each), 1 / len(each)) for each in kinds])


def _likely_tail(
    bends: Floats,
    noise: Floats,
    to_bends: Floats,
    to_tail: Floats,
    time_ms: Floats,
    courses: Floats,
    prior: Floats,
) -> float:
    """The posterior mean, where each course is that of a Gaussian process in the log of time."""
    correlation = smooth_correlation(np.maximum(time_ms, 0) + _PUSH_MS, _BEND_LOG_TIME)
    departures = courses[:, :, None] * courses[:, None] * (_BEND_SHARE**2 * correlation)
    # The bends of the frames that show the drift sum to zero, so one of them says nothing new.
    variances, axes = np.linalg.eigh(noise)
    is_new = variances > 1e-9 * variances[-1]
    whiten = (axes[:, is_new] / np.sqrt(variances[is_new])).T
    bends, to_bends = whiten @ bends, whiten @ to_bends
    covariances = to_bends @ departures @ to_bends.T + np.eye(len(bends))
    misfits = bends - courses @ to_bends.T
    solved = np.linalg.solve(covariances, misfits[..., None])[..., 0]
    surprise = (misfits * solved).sum(axis=1) + np.linalg.slogdet(covariances).logabsdet
    tails = courses @ to_tail
    corrected = tails + (to_tail @ departures @ to_bends.T * solved).sum(axis=1)
    # A curve that no course fits must not be extrapolated far.
    corrected = np.clip(corrected, 0, 2 * np.abs(tails))
    return float(softmax(np.log(prior) - surprise / 2) @ corrected)


def _mean_bends(path: Path, weights: Floats, frames: Sequence[int]) -> tuple[Floats, float]:
    """How far each frame lies off the line of the drift, and the precision of that."""
    bends_um = np.array([path.since_rest([each]).without_drift(path.drift).um for each in frames])
    # The same weights serve every frame, so that the means are of one and the same tissue.
    weights = weights * np.isfinite(bends_um).all(axis=0)
    means_um = (np.nan_to_num(bends_um) * weights).sum(axis=(1, 2)) / (weights.sum() or 1)
    return means_um, float(line_means(bends_um[len(frames) // 2], weights)[1].sum())
