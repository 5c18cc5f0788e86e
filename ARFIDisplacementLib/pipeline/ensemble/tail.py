"""What is left of the push in the late frames, where it would pass for drift.

Tissue recovers as a sum of exponentials, and drift is straight. So the way in which the case's mean
curve bends predicts its tail. This is the best linear prediction, for time constants that are
equally likely on a log scale. Each sample's tail is taken as the same share of its push.
"""

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Floats
from .path import Path, pushed_frames
from .schedule import SLOWEST_RECOVERY_MS, Schedule
from .smoothing import line_means

_TIME_CONSTANTS_MS = np.geomspace(0.3, SLOWEST_RECOVERY_MS, 30)
_FIRST_FITTED_SHARE = 0.3  # Of the late frames' time. Before that, waves still shape the curve.
_MISFIT_SHARE = 0.003  # Of the push: how far a curve may lie from every such sum.


def tail_share(planes: Sequence[tuple[Path, Floats]], schedule: Schedule) -> float:
    """The share of the early displacement that is in the change which shows the drift.

    `planes` are paths without acceleration, with their weights.
    """
    time_ms, pushed = schedule.time_ms, pushed_frames(schedule.time_ms, schedule.tracked)
    first_ms = _FIRST_FITTED_SHARE * time_ms[schedule.late].mean()
    spanning = sorted({*schedule.unwrapping_frames, *schedule.late})
    groups = [pushed, *([f] for f in spanning if time_ms[f] > first_ms and f > pushed[-1])]
    drifted = schedule.late if schedule.has_reference_before_push else schedule.middle
    means = [_mean_bends(*plane, groups) for plane in planes if drifted and len(groups) > 2]
    if not (precision := sum(weight for _, weight in means)):
        return 0.0
    push_um, *bends_um = np.sum([um * weight for um, weight in means], axis=0) / precision
    if not push_um > 0:
        return 0.0

    def since_rest(frames: list[int]) -> Floats:
        later, rest = (np.isin(range(len(time_ms)), each) for each in (frames, schedule.references))
        return later / later.sum() - rest / rest.sum()

    to_drift, to_groups = since_rest(drifted), np.array([*map(since_rest, groups)])
    levers = to_groups @ time_ms / (to_drift @ time_ms)
    to_bends = (to_groups - np.outer(levers, to_drift))[1:]
    since_push_ms = np.where(time_ms < 0, np.inf, time_ms - time_ms[pushed].mean())
    decays = np.exp(-since_push_ms[:, None] / _TIME_CONSTANTS_MS)
    bends, tails = to_bends @ decays, to_drift @ decays
    noise = len(_TIME_CONSTANTS_MS) * (_MISFIT_SHARE**2 + 1 / (precision * push_um**2))
    covariance = bends @ bends.T + noise * to_bends @ to_bends.T
    tail_um = tails @ bends.T @ np.linalg.pinv(covariance, 1e-12, hermitian=True) @ bends_um
    slowest = tails[-1] / (to_groups[0] @ decays[:, -1])
    return float(np.clip(tail_um / (push_um + levers[0] * max(tail_um, 0)), 0, slowest))


def _mean_bends(
    path: Path, weights: Floats, groups: Sequence[Sequence[int]]
) -> tuple[Floats, float]:
    """How far each group of frames lies off the line of the drift, and its precision."""
    bends_um = np.array([path.since_rest(each).without_drift(path.drift).um for each in groups])
    # The same weights serve every group, so that the means are of one and the same tissue.
    weights = weights * np.isfinite(bends_um).all(axis=0)
    means_um = (np.nan_to_num(bends_um) * weights).sum(axis=(1, 2)) / (weights.sum() or 1)
    return means_um, float(line_means(bends_um[1], weights)[1].sum())
