"""What a reader needs in order to judge a result."""

from collections.abc import Mapping

import numpy as np

from ..acquisition import Acquisition
from ..arrays import Floats
from ..ensemble.schedule import EARLIEST_RECOVERY_MS, Schedule
from ..result import PlaneQuality
from ..settings import Settings


def plane_quality(
    maps: Mapping[str, Floats], time: int, background_um_per_ms: Floats, dropped_frames: Floats
) -> PlaneQuality:
    correlation, measured_share = np.full((2, len(dropped_frames)), np.nan)
    displacement = next((v for name, v in maps.items() if name.startswith("displacement_")), None)
    for plane, values in enumerate([] if displacement is None else displacement[time]):
        measured = np.isfinite(values)
        measured_share[plane] = measured.mean()
        if "correlation" in maps and measured.any():
            correlation[plane] = np.median(maps["correlation"][time, plane][measured])
    return PlaneQuality(
        correlation, measured_share, background_um_per_ms, dropped_frames.astype(int)
    )


def describe_processing(
    acquisition: Acquisition,
    schedule: Schedule,
    settings: Settings,
    matched_kernel: tuple[float, float] | None,
) -> dict[str, str]:
    time_ms = schedule.time_ms
    left_out = sorted({*range(len(time_ms))} - {*schedule.references, *schedule.tracked})
    found = np.count_nonzero(np.asarray(acquisition.usable)[left_out])
    if schedule.fitted:
        motion = (
            f"on: {'a line' if schedule.motion_order == 1 else 'a parabola'} fitted to the "
            f"references and {time_ms[schedule.fitted[0]]:.4g} to "
            f"{time_ms[schedule.fitted[-1]]:.4g} ms"
        )
    elif settings.motion_filter:
        motion = (
            f"off: the ensemble ends at {time_ms[schedule.tracked[-1]]:.4g} ms, and the fit needs "
            f"frames from {settings.recovery_ms or EARLIEST_RECOVERY_MS:g} ms on"
        )
    else:
        motion = "off: by setting"
    description = {
        "References": f"{len(schedule.references)}, the last at "
        f"{time_ms[schedule.references[-1]]:.4g} ms",
        "Frames left out": f"{', '.join(f'{t:.4g}' for t in time_ms[left_out])} ms "
        f"({found} of them found in the data)"
        if left_out
        else "none",
        "Motion filter": motion,
    }
    if matched_kernel:
        description["Matched Loupas"] = "{:g} wavelengths by {:g} lines".format(*matched_kernel)
    return description
