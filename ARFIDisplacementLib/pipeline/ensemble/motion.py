"""Background motion: a polynomial in time, fitted where the push does not act.

This is the interpolation motion filter of ARFI (Giannantonio et al., Ultrasonic Imaging 33(2),
2011). Every push has its own motion, so each line is fitted alone. A few terms in depth
describe most of it. More detail, and acceleration, are removed only where they stand out of
the noise, since each term adds noise of its own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import cycle

import numpy as np

from ...core.arrays import Floats, Mask
from ...estimators.loupas import angle
from .cells import Cells
from .continuity import acceleration_um_per_ms2
from .path import Path
from .recovery import Evidence, share_for
from .schedule import SLOWEST_RECOVERY_MS
from .smoothing import (
    depth_degree,
    line_means,
    local_part,
    polynomial_in_depth,
    significant_by_line,
    significant_with_profile,
)
from .windows import dilate

_PASSES = 4  # Local motion bends the polynomial, so the two are fitted in turn.
# Local motion in the late frames. At 0.5 ms it is a fifth of that.
_NEGLIGIBLE_UM, _ROUGH_UM = 0.5, 10.0
_UNRECOVERED_SPREAD = 0.7  # Tissues differ by about this much of the unrecovered part.
_MIN_STEADY_SHARE = 0.6
_WAVE_UM = 0.3


@dataclass(frozen=True, eq=False)
class Background:
    """Arrays are (line, sample). `is_unknown` has the cells in which the fit cannot be right."""

    um_per_ms: Floats
    um_per_ms2: Floats | float
    anchor_ms: float
    is_unknown: Mask

    def at(self, time_ms: float) -> Floats:
        """The displacement since the anchor."""
        since_ms = float(time_ms - self.anchor_ms)
        if self._is_steady:
            return self.um_per_ms * since_ms
        return (self.um_per_ms + self.um_per_ms2 * since_ms) * since_ms

    @cached_property
    def _is_steady(self) -> bool:
        return not np.any(self.um_per_ms2)

    @property
    def speed_um_per_ms(self) -> float:
        """The median over the lines, at half depth."""
        speeds = self.um_per_ms[~self.is_unknown.all(axis=1), self.um_per_ms.shape[1] // 2]
        return float(np.median(np.abs(speeds))) if speeds.size else np.nan


def fit_background(path: Path, weights: Floats) -> Background:
    """Fit the cells of `path`, each with its weight."""
    schedule, cells = path.schedule, path.cells
    um_per_ms2 = acceleration_um_per_ms2(path, weights, schedule.pushes_per_ms)
    steady, is_unknown = path.without_acceleration(um_per_ms2), np.zeros(weights.shape, bool)
    if not schedule.has_reference_before_push:
        # Local motion bends the first fit, so the second leaves it out.
        for _ in range(2):
            um_per_ms = _drift_after_recovery(steady, weights * ~is_unknown)
            is_unknown = _is_displaced_in_references(steady, weights, um_per_ms)
        needed = path.pushed
    elif not schedule.recovered:
        needed = path.pushed if schedule.unrecovered_share is None else path.late
        um_per_ms = _confirmed_motion(steady, weights)
    else:
        needed = path.late
        if schedule.settings.motion_order == 2:
            needed = bend = steady.middle.without_drift(steady.late)
            um_per_ms2 += _smooth(path, bend.um, bend.ms2, weights)
        elif len(path.references) > 1 or schedule.unrecovered_share is not None:
            um_per_ms2 += _confirmed_motion(steady, weights)
        else:
            um_per_ms2 += _certain_acceleration(steady, weights)
        um_per_ms = _drift(path, weights, um_per_ms2)
    um_per_ms = np.broadcast_to(um_per_ms, (cells.lines, cells.samples))
    is_unknown |= np.isnan(needed.um).all(axis=1, keepdims=True)
    return Background(um_per_ms, um_per_ms2, schedule.time_ms[path.anchor], is_unknown)


def fit_between_references(path: Path, weights: Floats) -> Background:
    """Enough to align the references with each other, if the motion is not removed."""
    change = path.within_references
    um_per_ms = polynomial_in_depth(path.cells, change.um / change.ms, weights, degree=1)
    is_unknown = np.zeros(weights.shape, bool)
    return Background(um_per_ms, 0.0, path.schedule.time_ms[path.anchor], is_unknown)


def _drift(path: Path, weights: Floats, um_per_ms2: Floats | float) -> Floats:
    """The speed that takes the tissue from the references to the late frames."""
    cells, late, time_ms = path.cells, path.late, path.schedule.time_ms
    at_cells = cells.at_centres(np.broadcast_to(um_per_ms2, (cells.lines, cells.samples)))
    steady_um = late.um - at_cells * late.ms2
    rough_um_per_ms = _smooth(path, steady_um, late.ms, weights, _ROUGH_UM)

    def error_um_per_ms(first: int, last: int) -> Floats:
        """Summed steps cannot wrap, but their errors add up. One direct step shows those."""
        first_ms, last_ms = (float(time_ms[each] - time_ms[path.anchor]) for each in (first, last))
        rough_um = (rough_um_per_ms + um_per_ms2 * (first_ms + last_ms)) * (last_ms - first_ms)
        moved_back = cells.carrier(path.anchor).undo(cells.frames[last], rough_um)
        left_um = angle(cells.cross(cells.frames[first], moved_back)) * cells.um_per_rad(
            path.anchor
        )
        summed_um = path.position_um(last) - path.position_um(first)
        return (summed_um - cells.means(rough_um) - left_um) / (last_ms - first_ms)

    # Where the last frame or the anchor is unusable, the frames before them serve.
    error = np.full_like(steady_um, np.nan)
    lasts = [frame for frame in path.schedule.late[::-1] if frame in path.frames][:2]
    for first, last in zip(cycle(path.references[::-1]), lasts):
        if (np.isnan(error) & (weights > 0)).any():
            error = np.where(np.isnan(error), error_um_per_ms(first, last), error)
    return _smooth(path, steady_um - np.nan_to_num(error) * late.ms, late.ms, weights)


def _confirmed_motion(path: Path, weights: Floats) -> Floats:
    """Acceleration, or a short ensemble's drift, as far as the references show it."""
    cells, share = path.cells, path.schedule.unrecovered_share
    evidence = Evidence.of(path)
    found = np.zeros((cells.lines, cells.samples), np.float32)
    if share is not None:
        # Where tissue recovers faster or slower than usual, that must not pass for motion.
        strong_um = np.quantile(np.abs(np.nan_to_num(evidence.pushed.um)) * (weights > 0), 0.9)
        floor_um = max(float(_UNRECOVERED_SPREAD * share * strong_um), _NEGLIGIBLE_UM)
        found = _smooth(
            path, *evidence.without_push(share), weights, floor_um, significant_with_profile
        )
    more = significant_by_line(evidence.references.value - cells.at_centres(found), weights)
    if path.schedule.recovered and more.any() and np.isfinite(evidence.later.value).any():
        # The references are so close in time that noise can pass for a large acceleration.
        # The middle frame must show at least half of it, however much of the push is left there.
        shown = [
            line_means(evidence.without_push(left).value - cells.at_centres(found), weights)[0]
            for left in (0.0, share_for(path.schedule, SLOWEST_RECOVERY_MS))
        ]
        more *= np.max(np.sign(more.T) * shown, axis=0)[:, None] > np.abs(more) / 2
    return found + more


def _certain_acceleration(path: Path, weights: Floats) -> float:
    """With one reference, only middle frames that lag behind the line: the push cannot do that."""
    bend = path.middle.without_drift(path.late)
    by_line = significant_by_line(bend.um / bend.ms2, weights)
    return max(float(np.median(by_line)), 0.0)


def _drift_after_recovery(path: Path, weights: Floats) -> Floats:
    """The speed between the last frames, unless a wave or the end of the recovery explains it."""
    middle, share = path.schedule.middle, path.schedule.unrecovered_share
    drift = path.drift.minus(path.pushed, share) if share else path.drift
    speeds = drift.um / drift.ms
    by_line, precision = line_means(speeds, weights)
    usual = float(np.median(by_line[precision > 0])) if precision.any() else 0.0
    if middle and (before := [frame for frame in path.tracked if frame < middle[0]]):
        # Drift is steady. If the lines differed in another way earlier, a wave is passing them.
        earlier = path.since_rest(before[-1:]).minus(drift)
        own, then = by_line - usual, line_means(earlier.um / earlier.ms, weights)[0]
        if precision @ (own * (then - np.median(then))) < _MIN_STEADY_SHARE * precision @ own**2:
            speeds = speeds - own[:, None]
    return significant_with_profile(path.cells, speeds, weights)


def _is_displaced_in_references(path: Path, weights: Floats, um_per_ms: Floats) -> Mask:
    """A shear wave can still be passing in the last frames. The frames before then read below 0.

    Beams on the axes of their pushes see no wave. There it is pulsation, which has either sign.
    """
    cells, schedule = path.cells, path.schedule
    middle = path.middle
    is_swept = (schedule.lines_per_push or cells.lines) < cells.lines
    if is_swept:
        middle = middle.minus(path.pushed, schedule.unrecovered_share or 0.0)
    local_um = local_part(
        cells, middle.um - cells.at_centres(um_per_ms) * middle.ms, weights, _WAVE_UM
    )
    return dilate(local_um != 0 if is_swept else local_um < 0, 2, 1)


def _smooth(
    path: Path,
    change_um: Floats,
    um_per_unit: Floats,
    weights: Floats,
    floor_um: float = _NEGLIGIBLE_UM,
    along: Callable[[Cells, Floats, Floats], Floats] | None = None,
) -> Floats:
    """`change_um / um_per_unit` at each sample: a polynomial along the line, and local detail."""
    cells = path.cells
    along = along or partial(polynomial_in_depth, degree=depth_degree(cells))
    usual = np.abs(np.nan_to_num(um_per_unit)).max() or 1.0
    values_um = change_um * (usual / um_per_unit)
    local_um = np.zeros((cells.lines, cells.samples), np.float32)
    for _ in range(_PASSES):
        along_um = along(cells, values_um - cells.means(local_um), weights)
        left_um = values_um - cells.means(along_um + local_um)
        if not (more_um := local_part(cells, left_um, weights, floor_um)).any():
            break
        local_um += cells.at_samples(more_um)
    return (along_um + local_um) / usual
