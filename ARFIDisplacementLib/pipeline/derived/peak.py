"""Peak displacement, and when it is reached."""

from functools import partial

import numpy as np

from ...core.arrays import Floats
from ...core.progress import Progress
from ...core.quantities import DISPLACEMENT, QUANTITIES, MapKey
from ...executors.threads import in_order
from ...result import Result
from ..storage import Map, empty_map


def derive(
    result: Result, phantom: Result | None, progress: Progress, threads: int | None
) -> dict[MapKey, Map]:
    if not result.settings.all_times:
        return {}
    maps = {}
    planes = result.fan.shape[0]
    for done, method in enumerate(result.methods):
        peak_um = maps[MapKey("peak", method)] = empty_map(result.fan.shape)
        peak_ms = maps[MapKey("time_to_peak", method)] = empty_map(result.fan.shape)
        peaks = in_order(partial(_peak_um_and_ms, result, method), range(planes), threads)
        for plane, found in enumerate(peaks):
            progress((done + plane / planes) / len(result.methods), "Finding peaks")
            peak_um[plane], peak_ms[plane] = found
    return maps


def _peak_um_and_ms(result: Result, method: str, plane: int) -> tuple[Floats, Floats]:
    """A sample needs an estimate at most times, or its peak may be among those that it lacks."""
    series_um = result.maps[MapKey(DISPLACEMENT, method)][:, plane]
    highest_um = np.fmax.reduce(series_um, axis=0)
    highest_um[np.isfinite(series_um).sum(axis=0, dtype=np.int32) <= len(series_um) / 2] = np.nan
    # In the whole steps that files hold, so that the time is the same if the series is rounded.
    steps_per_um = 1 / QUANTITIES[DISPLACEMENT].step
    highest, when_ms = np.rint(highest_um * steps_per_um), np.full_like(highest_um, np.nan)
    for time_ms, values_um in zip(result.times_ms[::-1], series_um[::-1], strict=True):
        when_ms[np.rint(values_um * steps_per_um) == highest] = time_ms
    return highest_um, when_ms
