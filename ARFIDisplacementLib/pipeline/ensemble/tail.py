"""What is left of the push in the late frames, where it would pass for drift.

Tissue recovers as a sum of exponentials, and drift is straight. So the way in which the case's mean
curve bends predicts its tail. This is the best linear prediction, for time constants that are
equally likely on a log scale. Each sample's tail is taken as the same share of its push.
"""

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Floats
from .path import Path, pushed_frames
from .recovery import SLOWEST_RECOVERY_MS
from .schedule import Schedule
from .smoothing import line_means

_TIME_CONSTANTS_MS = np.geomspace(0.3, SLOWEST_RECOVERY_MS, 30)
_FIRST_FITTED_SHARE = 0.3  # Of the late frames' time. Before that, waves still shape the curve.
_MISFIT_SHARE = 0.003  # Of the push: how far a curve may lie from every such sum.


def late_share(planes: Sequence[tuple[Path, Floats]], schedule: Schedule) -> float:
    """Of the early displacement. `planes` are paths without acceleration, with their weights."""
    time_ms, pushed = schedule.time_ms, pushed_frames(schedule.time_ms, schedule.tracked)
    late_ms, pushed_ms = time_ms[schedule.late].mean(), time_ms[pushed].mean()
    fitted = [
        frame
        for frame in schedule.unwrapping_frames
        if time_ms[frame] > _FIRST_FITTED_SHARE * late_ms and frame > pushed[-1]
    ]
    is_fitted = schedule.recovered and schedule.settings.motion_order == 1 and len(fitted) > 1
    means = [_mean_bends(*plane, [pushed, *zip(fitted)]) for plane in planes if is_fitted]
    if not (precision := sum(weight for _, weight in means)):
        return 0.0
    push_um, *bends_um = np.sum([um * weight for um, weight in means], axis=0) / precision
    if not push_um > 0:
        return 0.0

    since_ms = time_ms[fitted] - time_ms[schedule.references].mean()
    to_late = np.isin(fitted, schedule.late) / len(schedule.late)
    off_line = np.eye(len(fitted)) - np.outer(since_ms / (to_late @ since_ms), to_late)
    decays = np.exp((pushed_ms - time_ms[fitted, None]) / _TIME_CONSTANTS_MS)
    likely = decays @ decays.T / len(_TIME_CONSTANTS_MS)
    noise = np.eye(len(fitted)) * (_MISFIT_SHARE**2 + 1 / (precision * push_um**2))
    covariance = off_line @ (likely + noise) @ off_line.T
    weights = to_late @ likely @ off_line.T @ np.linalg.pinv(covariance, 1e-12, hermitian=True)
    return float(np.clip(weights @ bends_um / push_um, 0, to_late @ decays[:, -1]))


def _mean_bends(
    path: Path, weights: Floats, groups: Sequence[Sequence[int]]
) -> tuple[Floats, float]:
    """How far each group of frames lies off the line to the late ones, and its precision."""
    bends_um = np.array([path.since_rest(each).without_drift(path.late).um for each in groups])
    # The same weights serve every group, so that the means are of one and the same tissue.
    weights = weights * np.isfinite(bends_um).all(axis=0)
    means_um = (np.nan_to_num(bends_um) * weights).sum(axis=(1, 2)) / (weights.sum() or 1)
    return means_um, float(line_means(bends_um[1], weights)[1].sum())
