"""Displacement relative to that of uniform tissue at the same depth, which undoes focal gain."""

import numpy as np

from ...core.arrays import Floats
from ...core.errors import ArfiError
from ...core.progress import Progress
from ...core.quantities import MapKey
from ...core.times import nearest_time
from ...estimators.kernels import box_sum
from ...result import Result
from ...scan_conversion.axis import Axis
from ..storage import Map, empty_map

_SMOOTHING_MM = 1.5
_MIN_SHARE_OF_FOCUS = 0.05
_MIN_PROFILE_UM = 0.05


def derive(result: Result, phantom: Result | None, progress: Progress) -> dict[MapKey, Map]:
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
        normalized = maps[MapKey("normalized", method)] = empty_map((times, *result.fan.shape))
        for time, time_ms in enumerate(result.times_ms):
            progress((done + time / times) / len(result.methods), "Normalising")
            profile_um = depth_profile_um(uniform, like, _phantom_time_ms(uniform, time_ms))
            divisor_um: Floats = np.interp(
                result.fan.depth_mm, uniform.fan.depth_mm, profile_um, left=np.nan, right=np.nan
            ).astype(np.float32)
            normalized[time] = result.samples(method, time_ms) / divisor_um
    return maps


def depth_profile_um(result: Result, method: str, time_ms: float) -> Floats:
    """The smoothed typical displacement at each depth; NaN where it is too small to divide by.

    Medians keep a lesion from lowering the value that it is divided by.
    """
    samples_um = result.samples(method, time_ms)
    planes = Axis.angular(result.fan.angle_deg).first_recorded
    profile_um = _median(np.array([_median(samples_um[plane]) for plane in planes]))

    length = _SMOOTHING_MM / np.abs(np.diff(result.fan.depth_mm)).mean()
    known = np.isfinite(profile_um)
    counts = box_sum(known.astype(float), length, axis=-1)
    smooth_um = box_sum(np.nan_to_num(profile_um), length, axis=-1) / np.maximum(counts, 1e-9)
    least_um = max(_MIN_PROFILE_UM, _MIN_SHARE_OF_FOCUS * smooth_um.max())
    return np.where(known & (smooth_um >= least_um), smooth_um, np.nan)


def _median(values: Floats) -> Floats:
    """Along the first axis, skipping NaN, which sorts last."""
    ascending, count = np.sort(values, axis=0), np.isfinite(values).sum(axis=0, keepdims=True)
    middle = np.concatenate([np.maximum(count - 1, 0) // 2, count // 2])
    return np.take_along_axis(ascending, middle, axis=0).mean(axis=0)


def _phantom_time_ms(uniform: Result, time_ms: float) -> float:
    try:
        return uniform.times_ms[nearest_time(uniform.times_ms, time_ms)]
    except ArfiError as error:
        raise ArfiError(
            f"The phantom has no usable frame at {time_ms:g} ms. Record it with the case's "
            "sequence, or normalise by the case itself (--normalize self)."
        ) from error
