"""Less noise in a tracked frame, from the frames on either side of it."""

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Complexes
from ...estimators.loupas import angle
from .cells import Cells
from .inspection import Inspection
from .schedule import AVERAGING_REACH_MS
from .windows import EPSILON, box_mean

_MAX_REACH_FRAMES = 3
_MAX_STEP_RAD = 0.8  # Beyond this, the frames would begin to cancel.
_MAX_ASYMMETRY = 0.1
_TEST_LINES = 9
_MAX_BIAS_SHARE = 0.2  # Of the squared difference: the bias is at most half the noise.


def average_in_time(inspection: Inspection, frame: int) -> Complexes | None:
    """The mean of the widest symmetric window that differs from `frame` by noise alone.

    Symmetry cancels steady motion. Where the displacement curves in time by more than noise
    hides, as it does in clean data, there is no such window.
    """
    cells, time_ms, clean = inspection.cells, inspection.schedule.time_ms, inspection.tracked
    centre = cells.frames[frame]
    at = clean.index(frame)
    total, means = centre, []
    for reach in range(1, min(at, len(clean) - 1 - at, _MAX_REACH_FRAMES) + 1):
        before, after = clean[at - reach], clean[at + reach]
        back_ms, on_ms = time_ms[frame] - time_ms[before], time_ms[after] - time_ms[frame]
        if (
            on_ms > AVERAGING_REACH_MS
            or abs(back_ms - on_ms) > _MAX_ASYMMETRY * on_ms
            or reach * _step_rad(cells, clean, at) > _MAX_STEP_RAD
        ):
            break
        both = cells.frames[before] + cells.frames[after]
        is_unusable = inspection.unusable_samples(before) | inspection.unusable_samples(after)
        total = total + (np.where(is_unusable, 2 * centre, both) if is_unusable.any() else both)
        means.append(total * (1 / (2 * reach + 1)))
    for mean in reversed(means):
        cross = cells.cross(centre, mean)
        if _is_noise(box_mean(cross, _TEST_LINES, 1)):
            # Over the whole plane noise cancels, and the curvature that is left can be measured.
            overall = cross.sum()
            return mean * (overall.conj() / (abs(overall) + EPSILON))
    return None


def _step_rad(cells: Cells, clean: Sequence[int], at: int) -> float:
    """The RMS phase step into a frame, over the tissue."""
    smooth = box_mean(cells.link(clean[at - 1], clean[at]).correlation, _TEST_LINES, 1)
    weight = np.abs(smooth) ** 4
    return float(np.sqrt((weight * angle(smooth) ** 2).sum() / (weight.sum() + EPSILON)))


def _is_noise(cross: Complexes) -> bool:
    """A bias in the phase carries over from one cell to the next in depth; noise does not."""
    amplitude = np.abs(cross)
    phase = angle(cross) * np.sqrt(np.minimum(amplitude / (amplitude.mean() + EPSILON), 1))
    shared, whole = (phase[:, 1:] * phase[:, :-1]).sum(), (phase[:, 1:] ** 2).sum()
    return bool(shared < _MAX_BIAS_SHARE * whole)
