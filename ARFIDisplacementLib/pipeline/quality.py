"""What a reader needs in order to judge each plane of a result."""

from collections.abc import Mapping

import numpy as np

from ..core.arrays import Floats
from ..core.causes import Cause
from ..core.errors import ArfiError
from ..core.quantities import CORRELATION, DISPLACEMENT, MapKey
from ..executors.threads import for_each
from ..result import PlaneQuality
from .storage import Map

_MIN_MEASURED_SHARE = 0.001  # Noise alone passes for an echo in fewer samples than this.
_ADVICE = {
    Cause.WEAK_ECHO: "the echoes are no stronger than the noise. Check the probe's contact, "
    "and that the file's axes are named in the right order",
    Cause.STILL_ECHO: "the echoes do not move. Check the probe's contact",
    Cause.NO_PUSH: "the push is missing, as the tissue does not respond to it. Check that the push "
    "fired, that the probe had contact, and that time 0 is the end of the push. To process a scan "
    "that has no push, turn off mask (--no-mask)",
    Cause.CLIPPED: "the echoes are clipped. Record with a lower gain",
    Cause.LOST_DATA: "the I/Q is zero, not finite or damaged. Check how the file was written",
    Cause.UNKNOWN_MOTION: "the frames that show the background motion are damaged. Flag them as "
    "not usable, or turn off motion_filter (--no-motion-filter)",
    Cause.METHOD_FAILED: "a method returned NaN throughout",
}


def require_estimates(causes: Map, time: int) -> None:
    """Refuse a result that is empty at the time shown, and name the usual cause."""
    counts = np.zeros(len(Cause), int)
    for plane in range(causes.shape[1]):
        counts += np.bincount(causes[time, plane].astype(np.uint8).ravel(), minlength=len(Cause))
    if counts[Cause.MEASURED] > _MIN_MEASURED_SHARE * counts.sum():
        return
    # Without a push, most of a wide scan may still lie outside the tissue.
    counts[Cause.WEAK_ECHO] *= counts[Cause.NO_PUSH] < 0.05 * counts.sum()
    raise ArfiError(f"Nothing could be measured: {_ADVICE[list(Cause)[counts.argmax()]]}.")


def plane_quality(
    maps: Mapping[MapKey, Map],
    time: int,
    background_um_per_ms: Floats,
    dropped_frames: Floats,
    threads: int | None,
) -> PlaneQuality:
    planes = len(dropped_frames)
    correlation, measured_share = np.full((2, planes), np.nan)
    displacements = [values for key, values in maps.items() if key.quantity == DISPLACEMENT]

    def judge(plane: int) -> None:
        measured = np.isfinite(displacements[0][time, plane])
        measured_share[plane] = measured.mean()
        if CORRELATION in maps and measured.any():
            correlation[plane] = np.median(maps[CORRELATION][time, plane][measured])

    if displacements:
        for_each(judge, range(planes), threads)
    return PlaneQuality(
        correlation, measured_share, background_um_per_ms, dropped_frames.astype(int)
    )
