"""What a reader needs in order to judge each plane of a result."""

from collections.abc import Mapping

import numpy as np

from ..core.arrays import Floats
from ..core.quantities import CORRELATION, DISPLACEMENT, MapKey
from ..executors.threads import for_each
from ..result import PlaneQuality
from .storage import Map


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
