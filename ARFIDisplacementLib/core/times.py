"""Choosing among the times of an ensemble."""

import numpy as np

from .arrays import Floats
from .errors import ArfiError
from .settings import DEFAULT_TIME_MS, Settings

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


def require_in_ensemble(ensemble_ms: Floats, settings: Settings) -> None:
    """Refuse a time before the push's end or past the last frame."""
    after_push_ms = ensemble_ms[ensemble_ms >= 0]
    if settings.time_ms is not None and not 0 <= settings.time_ms <= after_push_ms[0]:
        nearest_time(after_push_ms, settings.time_ms)


def choose_frames(time_ms: Floats, usable: list[int], settings: Settings) -> tuple[list[int], int]:
    """The frames to keep, and the one of them to show."""
    wanted_ms = DEFAULT_TIME_MS if settings.time_ms is None else settings.time_ms
    shown = usable[np.argmin(np.abs(time_ms[usable] - wanted_ms))]
    return usable if settings.all_times else [shown], shown
