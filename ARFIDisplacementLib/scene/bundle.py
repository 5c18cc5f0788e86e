"""A result as an `.mrb` file, made without the desktop application."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..core.errors import ArfiError
from ..core.files.atomic import atomic_file
from ..core.region import Segment, region_on
from ..result import Result
from .headless import headless_application
from .nodes import lesions
from .nodes.archive import Archive
from .nodes.layers import main_names
from .nodes.record import new_case_node, storable
from .presenter.case import Case
from .views import slices


def write_bundle(
    result: Result,
    path: Path,
    segments: Sequence[Segment],
    name: str | None,
    read_options: Mapping[str, Any] | None,
) -> None:
    source = result.provenance.source or ""
    with headless_application() as application, atomic_file(path.absolute()) as draft:
        scene = application.GetMRMLScene()
        case = Case(new_case_node(scene, name or Path(source).stem or "ARFI"))
        case.record.update(settings=result.settings.to_dict())
        if source and read_options is not None:
            case.record.update(
                source=str(Path(source).absolute()), read_options=storable(read_options)
            )
        archive = Archive()
        result.save(archive.path)
        case.set_result(archive, result, {name: result.volume(name) for name in main_names(result)})
        case.add_segments(segments)
        case.measure()
        _look_at_first_lesion(case)
        case.updater.close()
        if not scene.WriteToMRB(str(draft)):
            raise ArfiError(f"{path}: the scene could not be written. Free some disk space.")


def _look_at_first_lesion(case: Case) -> None:
    grid = case.result.grid
    for segment_id in lesions.lesion_ids(case.layers)[:1]:
        region = region_on(
            lesions.in_result_frame(case.layers, segment_id), grid.shape, grid.ijk_to_ras
        )
        if region.mask.any():
            slices.aim(case.layers, tuple(region.centre_ras))
