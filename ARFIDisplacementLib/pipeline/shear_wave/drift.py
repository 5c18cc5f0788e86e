"""Background motion, told apart from what is left of the wave."""

from dataclasses import replace

import numpy as np

from .motion import Motion
from .pooling import TINY, Pool
from .timing import PUSH_MS, Timing
from .tracks import Tracks

_LATE_SHARE = 0.5
_PREFERENCE_MM = 0.7
_MIN_TRAVEL_OFFSETS = 2.4  # With less, exact waves read over 5% too slow.


def slowest_m_s(tracks: Tracks, timing: Timing) -> float:
    """A slower wave is still at the nearest track in the late frames, and passes for drift."""
    return float(_MIN_TRAVEL_OFFSETS * np.abs(tracks.offset_mm).min() / timing.time_ms[-1])


def without_drift(motion: Motion, tracks: Tracks, timing: Timing, pool: Pool) -> Motion:
    """Subtract one steady velocity for each push and depth.

    Behind a cylindrical wave, displacement falls as 1/t. That and a line through the reference are
    fitted to the late frames, chiefly of the tracks that the wave leaves first. A line alone would
    take a part of the wave: an ensemble of 1.5 ms then reads 10% too slow.
    """
    time_ms = timing.time_ms
    late = np.s_[min(int(np.sum(time_ms < _LATE_SHARE * time_ms[-1])), len(time_ms) - 2) :]
    since_ms = (time_ms - timing.reference_ms).astype(np.float32)
    curves = np.column_stack([since_ms, 1 / (time_ms + PUSH_MS)])
    um_per_ms = motion.um[..., late] @ np.linalg.pinv(curves[late])[0].astype(np.float32)

    distance_mm = np.abs(tracks.offset_mm).astype(np.float32)[..., None]
    weight = motion.weight * np.exp(
        -((distance_mm - distance_mm.min()) / _PREFERENCE_MM).clip(0, 20)
    )
    total, weight = (pool.along_depth(each.sum(axis=1)) for each in (weight * um_per_ms, weight))
    return replace(motion, um=motion.um - (total / (weight + TINY))[:, None, :, None] * since_ms)
