"""Displacement relative to that of uniform tissue at the same depth, which undoes focal gain."""

import numpy as np

from ...core.arrays import Floats
from ...core.errors import ArfiError
from ...core.progress import Progress
from ...core.quantities import NORMALIZED, MapKey
from ...core.times import nearest_time
from ...result import Result
from ...result.depth_profile import depth_profile_um
from ..storage import Map, empty_map


def derive(
    result: Result, phantom: Result | None, progress: Progress, threads: int | None
) -> dict[MapKey, Map]:
    """Divide by the profile of the phantom, or else of the case. Each time has its own."""
    if not result.settings.normalize:
        return {}
    uniform = phantom or result
    if not uniform.methods:
        raise ArfiError("The phantom has no displacement to normalise by. Give an ARFI sweep.")
    maps = {}
    times = len(result.times_ms)
    for done, method in enumerate(result.methods):
        like = method if method in uniform.methods else uniform.methods[0]
        key = MapKey(NORMALIZED, method)
        normalized = maps[key] = empty_map((times, *result.fan.shape), key)
        for time, time_ms in enumerate(result.times_ms):
            progress((done + time / times) / len(result.methods), "Normalising")
            own_um = result.samples(method, time_ms)
            uniform_um = (
                phantom.samples(like, _phantom_time_ms(phantom, time_ms)) if phantom else own_um
            )
            profile_um = depth_profile_um(uniform_um, uniform.fan)
            divisor_um: Floats = np.interp(
                result.fan.depth_mm, uniform.fan.depth_mm, profile_um, left=np.nan, right=np.nan
            ).astype(np.float32)
            normalized[time] = own_um / divisor_um
    return maps


def _phantom_time_ms(uniform: Result, time_ms: float) -> float:
    try:
        return uniform.times_ms[nearest_time(uniform.times_ms, time_ms)]
    except ArfiError as error:
        raise ArfiError(
            f"The phantom has no usable frame at {time_ms:g} ms. Record it with the case's "
            "sequence, or normalise by the case itself (--normalize self)."
        ) from error
