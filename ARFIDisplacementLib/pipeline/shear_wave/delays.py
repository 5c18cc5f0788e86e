"""The time that each wave takes from one track to the next.

A wave arrives when its smoothed particle velocity peaks. There, the integral of the displacement
with `(1 - x²) exp(-x²/2)` is zero, where x is the time from the arrival over sigma. The delay is
the shift that gives both tracks the same such integral, relative to their amplitudes. Both are
integrated over the same part of the wave, so a wave that began before the first frame still counts.
The window is short, which leaves out reflections: they come later.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from ...core.arrays import Floats, Integers, Mask
from .motion import Cells, Motion
from .pooling import TINY, Pool
from .timing import PUSH_MS, Timing, arrivals
from .tracks import Tracks

SPEED_RANGE_M_S = (0.4, 12.0)
_WINDOW_SIGMAS, _STEPS_PER_SIGMA, _ITERATIONS = 3.0, 5, 2
_SPECKLE_SHIFT_MM = 0.1  # Speckle moves a beam's true position by about this much in one cell.
_BELL_AT_ENDS = math.exp(-0.5 * _WINDOW_SIGMAS**2)
_MAX_LEAN = 0.7  # The tangent of 35°. Steeper waves, beyond the end of a push, read too slow.
_WIDE_POOL = 2
# In sigmas. A wave that peaks at the first frame reads about 8% too slow.
_LEAD, _TAIL, _FADE = 0.75, 2.5, 0.6
# In pulse widths. In viscous tissue, a wave that has travelled for less reads 15 to 35% too fast.
_TRAVEL = 1.4


class Delays(NamedTuple):
    """Of each (push, pair, cell).

    Attributes
    ----------
    ms
        The time that the wave would take if it ran straight from track to track.
    weight
        One over its variance, in 1/ms². It is 0 where there is no wave.
    lower_share, upper_share
        The shares of that variance that come from the track at the lower and the upper offset.
        The neighbouring pair has the same error, with the opposite sign.
    own_motion, motion_around
        The size of the wave in the cell and in a wide area, times one weight.
    """

    ms: Floats
    weight: Floats
    lower_share: Floats
    upper_share: Floats
    own_motion: Floats
    motion_around: Floats


def delays_of(motion: Motion, tracks: Tracks, timing: Timing, cells: Cells, pool: Pool) -> Delays:
    """Newton's method. Neighbouring cells and pushes share each step but the last."""
    near, far, sigma_ms = tracks.near, tracks.far, timing.sigma_ms
    step_mm = tracks.step_mm[..., None].astype(np.float32)
    arrival_ms, peak = arrivals(motion, timing, pool)
    far_ms = arrival_ms[:, far]
    has_echo = (motion.weight[:, near] > 0) & (motion.weight[:, far] > 0)
    is_seen = has_echo & (peak[:, near] > 0) & (peak[:, far] > 0)
    near_variance, far_variance = (1 / (motion.weight[:, each] + 1e-9) for each in (near, far))
    weight = is_seen / (near_variance + far_variance)
    shortest_ms, longest_ms = step_mm / SPEED_RANGE_M_S[1], step_mm / SPEED_RANGE_M_S[0]

    curves = _Curves(motion, timing)
    pooled_ms = far_ms - arrival_ms[:, near]
    for _ in range(_ITERATIONS):
        delay_ms = pooled_ms.clip(shortest_ms / 2, 1.5 * longest_ms)
        time_ms, span_ms = _window(far_ms - delay_ms, delay_ms, timing)
        x = (time_ms - (far_ms - delay_ms)) / sigma_ms
        bell = np.exp(-0.5 * x**2)
        # Less the bell's value at the window's ends, so that steady drift cancels exactly.
        odd, even = x * (bell - _BELL_AT_ENDS), (1 - x**2) * bell - _BELL_AT_ENDS
        near_um, _ = curves.at(near, time_ms)
        far_um, far_um_per_ms = curves.at(far, time_ms + delay_ms)

        sums = np.stack([_dot(f, um) for f in (odd, even) for um in (near_um, far_um)])
        near_size, far_size, near_lean, far_lean = pool.mean(sums, weight)
        is_rising = (near_size > 0) & (far_size > 0)
        gain = np.where(is_rising, far_size / (np.abs(near_size) + TINY), 1).clip(0.2, 5)
        lean = np.where(
            is_rising, (near_lean + far_lean) / (np.abs(near_size + far_size) + TINY), 0
        )
        test = even - lean.clip(-5, 5) * odd
        mismatch, slope = _dot(test, far_um - gain * near_um), _dot(test, far_um_per_ms)
        pooled_slope = pool.mean(slope, weight)
        is_fitted = is_seen & is_rising & (pooled_slope > 0)
        change_ms = -pool.mean(mismatch, weight) / np.where(is_fitted, pooled_slope, np.inf)
        pooled_ms = pool.mean(delay_ms, weight) + change_ms.clip(-sigma_ms, sigma_ms)

    frames_per_node = np.maximum(span_ms / len(time_ms) / timing.interval_ms, 0.1)
    pooled_slope = np.where(is_fitted, pooled_slope, 1).clip(1e-6)
    error_ms = mismatch / pooled_slope
    ms2_per_um2 = _dot(test, test) / frames_per_node / pooled_slope**2
    of_speckle = (delay_ms / step_mm * _SPECKLE_SHIFT_MM) ** 2
    of_near = gain**2 * near_variance * ms2_per_um2 + of_speckle
    of_far = far_variance * ms2_per_um2 + of_speckle
    variance = of_near + of_far
    scatter = pool.mean(error_ms**2 / variance, is_fitted.astype(np.float32)).clip(1)

    # The wave runs at right angles to its front, which may lean.
    along = np.maximum(pooled_ms, shortest_ms) / step_mm
    down = _depth_slope(far_ms, motion.weight[:, far], is_seen, cells, pool)
    stretch = np.hypot(1, down / along)
    is_fitted &= (shortest_ms / 2 < pooled_ms) & (pooled_ms < longest_ms)
    is_fitted &= np.abs(down) < _MAX_LEAN * along
    # Judged from a wide area, or noise that shortens a delay would also raise its weight.
    wide = Pool(tracks.push_lateral_mm, cells.depth_mm, _WIDE_POOL)
    size = sums[0] + sums[1]
    around = wide.mean(np.stack([far_ms - delay_ms, far_ms, size]), weight * peak[:, far] ** 2)
    share = is_fitted * _recorded_share(around[0], around[1], timing) / variance
    is_left = (near > far)[:, None]
    return Delays(
        stretch * (delay_ms - error_ms),
        share / scatter / stretch**2,
        share * np.where(is_left, of_far, of_near),
        share * np.where(is_left, of_near, of_far),
        *((share > 0) * weight * around[2] * each for each in (size, around[2])),
    )


class _Curves:
    """The displacement of every track at any time, by a spline through its frames."""

    def __init__(self, motion: Motion, timing: Timing) -> None:
        time_ms = timing.dense_ms
        self._step_ms = min(timing.sigma_ms / _STEPS_PER_SIGMA, timing.interval_ms)
        self._first_ms, self._count = float(time_ms[0]), int(np.ptp(time_ms) / self._step_ms) + 2
        fine_ms = self._first_ms + self._step_ms * np.arange(self._count)
        # Without the rest before the wave, the spline would swing in a fast wave's first step.
        rest_ms = min(0, time_ms[0] - timing.interval_ms) - timing.interval_ms * np.array([1, 0])
        knots_ms = np.append(rest_ms, time_ms)
        spline = CubicSpline(knots_ms, np.eye(len(knots_ms))[:, 2:])(fine_ms)
        spline = np.where(np.abs(spline) > 1e-8, spline, 0).astype(np.float32)
        self._um = (motion.um[..., : timing.dense].reshape(-1, timing.dense) @ spline.T).ravel()
        self._starts = self._count * np.arange(motion.weight.size).reshape(motion.weight.shape)

    def at(self, tracks: Integers, time_ms: Floats) -> tuple[Floats, Floats]:
        """Displacement and velocity, at times shaped (node, push, track, cell)."""
        place = ((time_ms - self._first_ms) / self._step_ms).clip(0, self._count - 1.001)
        whole = np.floor(place)
        index = whole.astype(np.intp) + self._starts[:, tracks]
        before = self._um.take(index)
        rise = self._um[1:].take(index) - before
        return before + (place - whole) * rise, rise / self._step_ms


def _window(near_ms: Floats, delay_ms: Floats, timing: Timing) -> tuple[Floats, Floats]:
    """Even times around the arrival at the near track, which both tracks have recorded."""
    reach_ms, (first_ms, last_ms) = _WINDOW_SIGMAS * timing.sigma_ms, timing.dense_ms[[0, -1]]
    start_ms = np.maximum(near_ms - reach_ms, float(first_ms))
    span_ms = (np.minimum(near_ms + reach_ms, float(last_ms) - delay_ms) - start_ms).clip(0)
    nodes = round(2 * reach_ms / min(timing.interval_ms, 0.6 * timing.sigma_ms))
    shares = (np.arange(nodes, dtype=np.float32) + 0.5) / nodes
    return start_ms + shares[:, None, None, None] * span_ms, span_ms


def _recorded_share(near_ms: Floats, far_ms: Floats, timing: Timing) -> Floats:
    """Less weight for waves whose start or end was missed, or that have not left the push."""
    first_ms, last_ms = timing.dense_ms[[0, -1]].tolist()
    early = (_LEAD - (near_ms - first_ms) / timing.sigma_ms).clip(0)
    late = (_TAIL - (last_ms - far_ms) / timing.sigma_ms).clip(0)
    close = 2 * (_TRAVEL - (near_ms + PUSH_MS) / timing.pulse_ms).clip(0)
    exponent = (np.maximum(early, close) ** 2 + late**2) / _FADE**2
    return np.exp(-exponent.clip(0, 20)) * (exponent < 4)


def _depth_slope(
    arrival_ms: Floats, weight: Floats, is_seen: Mask, cells: Cells, pool: Pool
) -> Floats:
    """In ms/mm. Pooling draws each arrival towards the depths that have the most weight."""
    places = np.stack([arrival_ms, pool.mean(cells.depth_mm.astype(np.float32), weight)])
    has_step = is_seen & np.roll(is_seen, -1, axis=-1)
    has_step[..., -1] = False
    steps_ms, steps_mm = pool.sum(np.diff(places, append=places[..., -1:]) * has_step)
    return steps_ms / np.maximum(steps_mm, 0.1)


def _dot(first: Floats, second: Floats) -> Floats:
    return np.einsum("n...,n...->...", first, second)
