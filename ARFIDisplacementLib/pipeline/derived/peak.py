"""Peak displacement, and when it is reached."""

import numpy as np

from ...core.arrays import Floats
from ...core.progress import Progress
from ...core.quantities import DISPLACEMENT, QUANTITIES, MapKey
from ...result import Result
from ..storage import Map, empty_map


def derive(result: Result, phantom: Result | None, progress: Progress) -> dict[MapKey, Map]:
    """A sample needs an estimate at most times, or its peak may be among those that it lacks."""
    if not result.settings.all_times:
        return {}
    maps = {}
    planes = result.fan.shape[0]
    for done, method in enumerate(result.methods):
        peak_um = maps[MapKey("peak", method)] = empty_map(result.fan.shape)
        peak_ms = maps[MapKey("time_to_peak", method)] = empty_map(result.fan.shape)
        for plane in range(planes):
            progress((done + plane / planes) / len(result.methods), "Finding peaks")
            series_um = result.maps[MapKey(DISPLACEMENT, method)][:, plane]
            highest_um = np.fmax.reduce(series_um, axis=0)
            is_known = np.isfinite(series_um).sum(axis=0, dtype=np.int32) > len(series_um) / 2
            when_ms = _first_reached_ms(highest_um, series_um, result.times_ms)
            peak_um[plane] = np.where(is_known, highest_um, np.nan)
            peak_ms[plane] = np.where(is_known, when_ms, np.nan)
    return maps


def _first_reached_ms(highest_um: Floats, series_um: Floats, times_ms: Floats) -> Floats:
    """In the whole steps that files hold, so that it is the same if the series is rounded."""
    steps_per_um = 1 / QUANTITIES[DISPLACEMENT].step
    highest, when_ms = np.rint(highest_um * steps_per_um), np.full_like(highest_um, np.nan)
    for time_ms, values_um in zip(times_ms[::-1], series_um[::-1], strict=True):
        when_ms[np.rint(values_um * steps_per_um) == highest] = time_ms
    return when_ms
