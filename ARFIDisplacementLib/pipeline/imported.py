"""A result from displacement that another program estimated, or from B-mode alone."""

import numpy as np

from ..core.acquisition import Precomputed
from ..core.errors import ArfiError
from ..core.progress import Progress
from ..core.quantities import CORRELATION, DISPLACEMENT, MapKey
from ..core.settings import Settings
from ..core.times import choose_frames, require_in_ensemble
from ..estimators.table import IMPORTED
from ..executors.threads import in_order
from ..result import Provenance, Result
from .quality import plane_quality
from .storage import empty_map


def import_case(
    case: Precomputed, settings: Settings, progress: Progress, threads: int | None
) -> Result:
    """The values are taken as they are: nothing is filtered or masked."""
    planes = case.fan.shape[0]
    readers = {
        key: read
        for key, read in [
            (MapKey(DISPLACEMENT, IMPORTED), case.read_displacement),
            (CORRELATION, case.read_correlation),
        ]
        if read
    }
    time_ms, kept, shown = np.zeros(1), [0], 0
    if readers:
        time_ms = np.asarray(case.time_ms, dtype=float)
        if not (after_push := np.flatnonzero(time_ms >= 0).tolist()):
            raise ArfiError("There is no frame after the push: every time is negative.")
        require_in_ensemble(time_ms, settings)
        kept, shown = choose_frames(time_ms, after_push, settings)
    maps = {key: empty_map((len(kept), *case.fan.shape), key) for key in readers}

    def fill_plane(plane: int) -> None:
        for key, read in readers.items():
            maps[key][:, plane] = read(plane, kept)

    for done, _ in enumerate(in_order(fill_plane, range(planes), threads)):
        progress(done / planes, "Reading displacement")
    unknown = np.full(planes, np.nan)
    quality = plane_quality(maps, kept.index(shown), unknown, np.zeros(planes), threads)
    estimation = "none: displacement is taken from the file" if readers else "none: B-mode alone"
    provenance = Provenance(processing={"Estimation": estimation})
    shown_ms = float(time_ms[shown])
    return Result(case.fan, None, time_ms[kept], shown_ms, maps, quality, settings, provenance)
