"""Choosing among the times of an ensemble."""

import numpy as np

from .arrays import Floats
from .errors import ArfiError

_LONE_FRAME_REACH_MS = 0.0625  # Half a frame at the usual 8 kHz.


def nearest_time(times_ms: Floats, wanted_ms: float) -> int:
    """The index of the nearest of ascending times. Over half a step past an end is an error."""
    reach_ms = np.median(np.diff(times_ms)) / 2 if len(times_ms) > 1 else _LONE_FRAME_REACH_MS
    if not times_ms[0] - reach_ms <= wanted_ms <= times_ms[-1] + reach_ms:
        span = f"{times_ms[0]:g}" + (f" to {times_ms[-1]:g}" if len(times_ms) > 1 else "")
        raise ArfiError(
            f"The time {wanted_ms:g} ms is outside the ensemble, which has frames at {span} ms. "
            "Choose one of those as time_ms (--time-ms)."
        )
    return int(np.argmin(np.abs(times_ms - wanted_ms)))
