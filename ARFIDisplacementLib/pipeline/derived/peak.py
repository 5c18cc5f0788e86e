"""Peak displacement, and when it is reached."""

import numpy as np

from ...core.progress import Progress
from ...core.quantities import DISPLACEMENT, MapKey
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
            when_ms = np.full_like(highest_um, np.nan)
            for time_ms, values_um in zip(result.times_ms[::-1], series_um[::-1], strict=True):
                when_ms[values_um == highest_um] = time_ms
            peak_um[plane] = np.where(is_known, highest_um, np.nan)
            peak_ms[plane] = np.where(is_known, when_ms, np.nan)
    return maps
