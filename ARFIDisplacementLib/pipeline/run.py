"""The steps of the pipeline, in order."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import formats
from ..core.acquisition import Acquisition, Sweep
from ..core.errors import ArfiError
from ..core.progress import Progress, part_of, silent
from ..core.quantities import BMODE
from ..core.settings import NORMALIZE_BY_CASE, Settings
from ..result import Result
from ..scan_conversion import Grid
from .bmode import read_bmode
from .derived import derived_maps
from .description import with_source_and_versions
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
    """Estimate displacement in every plane of a sweep.

    Parameters
    ----------
    acquisition : Acquisition or Precomputed
        As `read` gives it.
    settings : Settings, optional
    progress : callable, optional
        Called on the caller's thread with the fraction done and the step. It cancels by raising.
    threads : int, optional
        By default, one for each core. It does not change the result.
    **overrides
        Single fields of `Settings`, such as `method=["cnn", "ncc", my_function]`.

    Returns
    -------
    Result
        Displacement in µm, positive away from the probe, and NaN where there is no estimate.

    Examples
    --------
    >>> from ARFIDisplacementLib.simulation import sphere_case
    >>> case = sphere_case(planes=3, sweep_deg=2, lines=16)
    >>> process(case.acquisition, method="cnn,ncc")
    <Result: cnn, ncc at 0.5 ms, 3 x 16 x 240 samples>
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
    waves = None
    if settings.shear_wave:
        from . import shear_wave  # Its parts of SciPy take a quarter of a second to load.

        waves = shear_wave.WaveSetup(case, settings)
    phantom = None
    if settings.normalize not in (None, NORMALIZE_BY_CASE):
        read_phantom = case.origin.read_phantom if case.origin else formats.read
        phantom = read_phantom(Path(str(settings.normalize)))

    whole, progress = progress, part_of(progress, 0, 0.5 if waves else 1)
    estimated_at = 0.45 if phantom else 0.9
    if isinstance(case, Acquisition):
        result = estimate_case(case, settings, part_of(progress, 0, estimated_at), threads)
    else:
        result = import_case(case, settings, part_of(progress, 0, estimated_at), threads)
    maps, bmode_fan = dict(result.maps), result.bmode_fan

    uniform = None
    if phantom and result.methods:
        alike = replace(settings, normalize=None, shear_wave=False, time_ms=result.time_ms)
        uniform = process(
            phantom, alike, progress=part_of(progress, estimated_at, 0.9), threads=threads
        )
    maps |= derived_maps(result, uniform, part_of(progress, 0.9, 0.96), threads)
    if case.bmode:
        maps[BMODE] = read_bmode(case.bmode, part_of(progress, 0.96, 1), threads)
        bmode_fan = case.bmode.fan
    provenance = with_source_and_versions(result.provenance, case)
    result = replace(result, maps=maps, bmode_fan=bmode_fan, provenance=provenance)
    if waves:
        result = shear_wave.with_shear_waves(result, waves, part_of(whole, 0.5, 1), threads)
    whole(1, "Done")
    return result
