"""A result as an `.mrb` file, made without the desktop application."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..atomic import atomic_file
from ..errors import ArfiError
from ..region import Segment, region_on
from ..result import Result
from . import lesions, views
from .archive import Archive
from .case import Case
from .headless import headless_application
from .layers import main_names
from .record import new_case_node, storable


def write_bundle(
    result: Result,
    path: Path,
    segments: Sequence[Segment],
    name: str | None,
    reading: Mapping[str, Any] | None,
) -> None:
    source = result.provenance.source or ""
    with headless_application() as application, atomic_file(path.absolute()) as draft:
        scene = application.GetMRMLScene()
        case = Case(new_case_node(scene, name or Path(source).stem or "ARFI"))
        case.update(settings=asdict(result.settings))
        if source and reading is not None:
            case.update(source=str(Path(source).absolute()), reading=storable(reading))
        archive = Archive()
        result.save(archive.path)
        case.take(archive, result, {name: result.volume(name) for name in main_names(result)})
        case.add_segments(segments)
        case.measure()
        _look_at_first_lesion(case)
        case.close()
        if not scene.WriteToMRB(str(draft)):
            raise ArfiError(f"{path}: the scene could not be written. Free some disk space.")


def _look_at_first_lesion(case: Case) -> None:
    grid = case.result.grid
    for segment_id in lesions.lesion_ids(case)[:1]:
        region = region_on(lesions.in_result_frame(case, segment_id), grid.shape, grid.ijk_to_ras)
        if region.mask.any():
            views.aim(case, tuple(region.centre_ras))
