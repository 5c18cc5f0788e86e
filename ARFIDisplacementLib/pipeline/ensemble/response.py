"""Whether the tissue of a plane responds to the push, and in which direction.

A push moves tissue away from the probe. Data that says otherwise has conjugated I/Q.
"""

import numpy as np

from ...core.arrays import EPSILON, Floats
from .path import Path
from .smoothing import known, line_means, unit_variance
from .windows import lines_across, weighted_mean

_MIN_PUSH_UM = 0.1  # A sixtieth of the usual displacement.
_WEAK_PUSH_UM = 1.0
_MIN_STANDARD_ERRORS = 5
_MIN_ONE_SIDEDNESS = 0.7
_WINDOW_MM, _WINDOW_CELLS = 1.0, 3


def responds(path: Path, weights: Floats) -> bool:
    """False if the plane would show even a weak push, and shows none anywhere."""
    lines = lines_across(_WINDOW_MM, path.cells.sampling, at_least=1)
    # A line through the late frames leaves acceleration, which is no push.
    measures = _push_um(path)[-1:] if path.schedule.recovered else _push_um(path)
    least_error_um = np.inf
    for push_um in measures:
        push_um, used = known(push_um, weights)
        if not used.any():
            continue
        mean_um, error_um = _mean_and_error_um(push_um, used)
        local_um, weight = weighted_mean(push_um, used, lines, _WINDOW_CELLS)
        local_error_um = np.sqrt(unit_variance(push_um, used) / (weight + EPSILON))
        stands_out = np.abs(local_um) > 2 * _MIN_PUSH_UM + _MIN_STANDARD_ERRORS * local_error_um
        if abs(mean_um) > max(_MIN_PUSH_UM, _MIN_STANDARD_ERRORS * error_um) or stands_out[
            used > 0
        ].sum() > min(lines * _WINDOW_CELLS / 2, np.count_nonzero(used) / 100):
            return True
        least_error_um = min(least_error_um, error_um)
    return _MIN_STANDARD_ERRORS * least_error_um > _WEAK_PUSH_UM


def is_reversed(path: Path, weights: Floats) -> bool:
    """Whether the push is negative, and no other model of the background makes it positive."""
    first, *others = _push_um(path)
    if path.schedule.recovered:
        return all(_is_negative(push_um, weights) for push_um in (first, *others))
    return _is_negative(first, weights) and not any(_is_negative(-each, weights) for each in others)


def _push_um(path: Path) -> list[Floats]:
    """The early displacement, under each model of background motion that the frames allow."""
    schedule, pushed = path.schedule, path.pushed
    if not schedule.has_reference_before_push:
        return [pushed.without_drift(path.middle).um, pushed.um] if schedule.middle else [pushed.um]
    is_last = path.pushed_frames[-1] >= schedule.late[0]
    if schedule.recovered and not is_last:
        beyond_line = pushed.without_drift(path.late)
        if not schedule.middle or path.pushed_frames[-1] >= schedule.middle[0]:
            return [beyond_line.um]
        bend = path.middle.without_drift(path.late)
        return [beyond_line.um, beyond_line.without_acceleration(bend).um]
    first = pushed.without_drift(path.within_references) if len(path.references) > 1 else pushed
    return [first.um] if is_last else [first.um, pushed.without_drift(path.late).um]


def _is_negative(values_um: Floats, weights: Floats) -> bool:
    """By more than noise explains, and on most lines that move."""
    values_um, weights = known(values_um, weights)
    if not weights.any():
        return False
    mean_um, error_um = _mean_and_error_um(values_um, weights)
    by_line_um, precision = line_means(values_um, weights)
    beyond_noise_um = np.maximum(np.abs(by_line_um) - 1 / np.sqrt(precision + EPSILON), 0)
    either_way_um = np.average(beyond_noise_um, weights=precision)
    return -mean_um > max(
        _MIN_PUSH_UM, _MIN_STANDARD_ERRORS * error_um, _MIN_ONE_SIDEDNESS * either_way_um
    )


def _mean_and_error_um(values_um: Floats, weights: Floats) -> tuple[float, float]:
    by_line_um, precision = line_means(values_um, weights)
    return float(np.average(by_line_um, weights=precision)), float(precision.sum() ** -0.5)
