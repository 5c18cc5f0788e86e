"""Acceleration from the order of the pushes.

Pushes follow one another within milliseconds, and the body's motion is smooth over that time. So
the step in speed from one push to the next is the acceleration times the time between pushes.
Speed is measured far better than acceleration, and in any ensemble. The time between pushes is
not in the files: it is fitted, and is not found if the pushes are in another order.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from .path import Path
from .smoothing import known, polynomial_in_depth
from .windows import weighted_mean

_USUAL_LINES_PER_PUSH = 4
_DEPTH_DEGREE = 2
# Pulsation also changes the speed from line to line. At this scale the fit takes it for an outlier.
_OUTLIER_SCALE_MS = 30.0
_MIN_STANDARD_ERRORS = 5.0


class Bends(NamedTuple):
    """How far each line's frames lie off a steady speed, as (frame, line).

    `um_per_push_rate` is what the steps in speed would add to `um` at one push per millisecond.
    """

    um: Floats
    um_per_push_rate: Floats
    weights: Floats

    @classmethod
    def of(cls, path: Path, weights: Floats) -> "Bends":
        schedule = path.schedule
        frames = sorted({*schedule.references, *schedule.unwrapping_frames})
        bends = [path.since_rest([frame]).without_drift(path.drift) for frame in frames]
        term = path.cells.at_centres(_speed_steps(path, weights)) / 2
        values = np.array([[each.um, each.ms2 * term] for each in bends]).swapaxes(0, 1)
        weights = weights * np.isfinite(values).all(axis=(0, 1))
        total = weights.sum(axis=1, dtype=float)
        um, expected = (np.nan_to_num(values) * weights).sum(axis=-1) / np.where(total, total, 1)
        return cls(um, expected, total)


def acceleration_um_per_ms2(path: Path, weights: Floats, pushes_per_ms: float) -> Floats | float:
    """The term in time squared, which is half the acceleration. (line, sample), or 0."""
    return _speed_steps(path, weights) * np.float32(pushes_per_ms / 2) if pushes_per_ms else 0.0


def _speed_steps(path: Path, weights: Floats) -> Floats:
    """From one push to the next, in µm/ms: the slope of a line through three pushes."""
    per_push = path.schedule.lines_per_push or _USUAL_LINES_PER_PUSH
    push = np.arange(path.cells.lines)[:, None] / per_push
    if path.schedule.lines_per_push:
        push = np.floor(push)
    speeds, weights = known(path.drift.um / path.drift.ms, weights.astype(float))
    lines = 2 * max(per_push, _USUAL_LINES_PER_PUSH) + 1
    (x, y, xx, xy), weight = weighted_mean(
        np.array(np.broadcast_arrays(push, speeds, push**2, push * speeds)), weights, lines, 1
    )
    spread = np.maximum(xx - x**2, 0)
    step_um = _OUTLIER_SCALE_MS * (xy - x * y) / (spread + 1e-3)
    fit_um = polynomial_in_depth(path.cells, step_um, weight * spread, _DEPTH_DEGREE)
    return fit_um * np.float32(1 / _OUTLIER_SCALE_MS)


def pushes_per_ms(planes: Sequence[Bends], duration_ms: float) -> float:
    """Negative if the last line was pushed first. 0 unless the steps in speed explain the bends.

    The fit is generalised least squares over the frames, so it relies on the sums of frames that
    differ least from line to line. Those are the sums in which the push cancels.
    """
    if not planes:
        return 0.0
    um, expected, weights = (np.concatenate(each, axis=-1) for each in zip(*planes, strict=True))
    if np.count_nonzero(weights) < 4 * len(um):
        return 0.0
    scale = np.sqrt(np.minimum(weights / np.median(weights[weights > 0]), 1))
    um, expected = (
        (each - np.average(each, axis=1, weights=scale**2)[:, None]) * scale
        for each in (um, expected)
    )
    rate, information = 0.0, 0.0
    for _ in range(4):
        left_um = um - rate * expected
        covariance = left_um @ left_um.T / np.count_nonzero(weights)
        weighed = np.linalg.pinv(covariance, rcond=1e-7, hermitian=True) @ expected
        if not (information := float(np.sum(weighed * expected))) > 0:
            return 0.0
        rate = float(np.sum(weighed * um)) / information
    is_certain = abs(rate) * information**0.5 > _MIN_STANDARD_ERRORS
    # A push cannot come before the ensemble of the one before has ended.
    return rate if is_certain and abs(rate) * duration_ms < 1.5 else 0.0
