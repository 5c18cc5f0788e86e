"""The steps of the pipeline, in order."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import formats
from ..core.acquisition import Acquisition, Sweep
from ..core.errors import ArfiError
from ..core.progress import Progress, part_of, silent
from ..core.settings import NORMALIZE_BY_CASE, Settings
from ..result import Result
from ..scan_conversion import Grid
from .bmode import read_bmode
from .derived.normalization import normalized_maps
from .derived.peak import peak_maps
from .description import signed
from .estimated import estimate_case
from .imported import import_case


def process(
    acquisition: Sweep,
    settings: Settings | None = None,
    *,
    progress: Progress = silent,
    threads: int | None = None,
    **overrides: Any,
) -> Result:
    """Estimate displacement in every plane.

    Keywords override single `settings`, as in `process(case, method="both", time_ms=0.6)`.
    `progress` is called on the caller's thread, and cancels the work by raising. `threads`
    defaults to all cores, and does not change the result.
    """
    settings = (settings or Settings()).changed(**overrides)
    try:
        return _process(acquisition, settings, progress, threads)
    except ArfiError as error:
        if acquisition.source is None or acquisition.source.name in str(error):
            raise
        raise ArfiError(f"{acquisition.source}: {error}") from error


def _process(case: Sweep, settings: Settings, progress: Progress, threads: int | None) -> Result:
    progress(0, "Starting")
    # What can be refused at once is, before any long work.
    Grid.around([case.fan, *([case.bmode.fan] if case.bmode else [])], settings.spacing_mm)
    phantom = None
    if settings.normalize not in (None, NORMALIZE_BY_CASE):
        read_phantom = case.origin.read_phantom if case.origin else formats.read
        phantom = read_phantom(Path(str(settings.normalize)))

    estimated_at = 0.45 if phantom else 0.9
    if isinstance(case, Acquisition):
        result = estimate_case(case, settings, part_of(progress, 0, estimated_at), threads)
    else:
        result = import_case(case, settings, part_of(progress, 0, estimated_at), threads)
    maps, bmode_fan = dict(result.maps), result.bmode_fan

    if settings.normalize and result.methods:
        uniform = result
        if phantom:
            alike = replace(settings, normalize=None, time_ms=result.time_ms)
            phantom_progress = part_of(progress, estimated_at, 0.9)
            uniform = process(phantom, alike, progress=phantom_progress, threads=threads)
        maps |= normalized_maps(result, uniform, part_of(progress, 0.9, 0.93))
    if settings.all_times:
        maps |= peak_maps(result, part_of(progress, 0.93, 0.96))
    if case.bmode:
        maps["bmode"] = read_bmode(case.bmode, part_of(progress, 0.96, 1), threads)
        bmode_fan = case.bmode.fan
    provenance = signed(result.provenance, case)
    progress(1, "Done")
    return replace(result, maps=maps, bmode_fan=bmode_fan, provenance=provenance)
