"""Long work, as generators that the presenter steps. Each touches the scene only at its end.

Closing one cancels it, so neither a failure nor a cancel leaves a trace.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from ...contrast.stiff_regions import stiff_region_in
from ...core.errors import ArfiError
from ...core.quantities import DISPLACEMENT
from ...core.settings import Settings
from ...core.volume import Volume
from ...executors import Job
from ...executors.background import BackgroundCall
from ...result import Result
from ...verification import stored_beside
from ..nodes import beside, bridge, lesions, points, verification
from ..nodes.archive import Archive
from ..nodes.display import limits_of
from ..nodes.layers import main_names
from ..nodes.record import storable
from ..views import measurements
from . import tasks
from .case import Case
from .work import Activity

_JOB_SHARE = 0.95


@dataclass(frozen=True)
class Activities:
    """`case_of` gives the case of a file and its read options: new, unless it is open."""

    start_job: Callable[..., Job]
    case_of: Callable[[Path, Mapping[str, Any]], Case]

    def open_acquisition(self, path: Path, read_options: Mapping[str, Any]) -> Activity:
        read_options = storable(read_options)
        summary = yield from self._in_child(tasks.summarize, path, read_options)
        case = self.case_of(path, read_options)
        case.record.update(source=str(path), read_options=read_options, summary=summary)
        return case

    def open_result(self, path: Path) -> Activity:
        archive = Archive()
        yield from self._in_child(tasks.copy_result, path, archive.path)
        result, volumes = yield from _converted(archive)
        case = self.case_of(path, {})
        case.record.update(settings=result.settings.to_dict())
        if verified := stored_beside(result, path):
            verification.store(case.record, verified)
        case.set_result(archive, result, volumes)
        return case

    def list_study(self, folder: Path) -> Activity:
        from ...batch.worklist import worklist

        return (yield from self._in_child(worklist, folder))

    def open_sample(self, phantom: str, path: Path, sizes: Mapping[str, Any]) -> Activity:
        yield from self._in_child(tasks.simulate, phantom, path, dict(sizes))
        return (yield from self.open_acquisition(path, {}))

    def estimate(self, case: Case, settings: Settings, comparison: str) -> Activity:
        state, archive = case.state, Archive()
        if not state.source:
            raise ArfiError(f"{case.name} is a stored result. Open its acquisition to apply again.")
        case.layers.require_unedited(reread=True)
        source = Path(state.source)
        yield from self._in_child(tasks.process, source, state.read_options, settings, archive.path)
        result, volumes = yield from _converted(archive, also=case.layers.volumes)
        if case.node.GetScene():
            case.layers.require_unedited(reread=True)
            case.record.update(settings=settings.to_dict())
            case.set_result(archive, result, volumes)
            if comparison:
                case.compare(comparison)
        return case

    def verify(self, case: Case, settings: Settings) -> Activity:
        state = case.state
        if not state.source:
            raise ArfiError(f"{case.name} is a stored result. Open its acquisition to verify it.")
        source = Path(state.source)
        verified = yield from self._in_child(tasks.verify, source, state.read_options, settings)
        if case.node.GetScene():
            with case.updater.changing("table"):
                verification.store(case.record, verified)

    def report(self, case: Case, path: Path, then: Callable[[Path], None]) -> Activity:
        """Of whole segments. Lesions without a CNR yet, such as empty ones, are left out."""
        case.measure()  # Brings the mirror images up to date.
        rows = zip(
            lesions.pairs(case.layers), measurements.measure(case.layers, DISPLACEMENT), strict=True
        )
        pairs = lesions.measured_segments(case.layers, [id_ for id_, row in rows if row.by_method])
        quantities = [measurements.measured_quantity(case.layers)] if case.result.methods else []
        archive, time_ms, methods = case.layers.archive, case.state.time_ms, case.result.methods
        range_um = limits_of(case.volume(methods[0])) if methods else None
        yield from self._in_child(
            tasks.report,
            archive.path,
            path,
            list(pairs),
            quantities,
            time_ms,
            range_um,
            case.gland,
            beside.in_result_frame(case.layers),
            other.GetName() if (other := case.get(beside.BESIDE)) else "",
            verification.of_result(case.layers),
        )
        then(path)

    def find(self, case: Case) -> Activity:
        regions = yield from self._in_child(tasks.find, *_searched(case), case.gland)
        if case.node.GetScene():
            case.add_stiff_regions(regions)

    def prepare_clicks(self, case: Case) -> Activity:
        """The slow part of outlining. It serves every click until the picture changes."""
        if (searched := _searched(case)) not in case.stiffness:
            case.stiffness = {searched: (yield from self._in_child(tasks.map_stiffness, *searched))}
            import_module("scipy.spatial")  # The first outline's diameter would wait 0.2 s for it.

    def outline_at(self, case: Case, point_ras: Sequence[float]) -> Activity:
        """The stiff region at a point of the world."""
        while case.node.GetScene() and _searched(case) not in case.stiffness:
            yield from self.prepare_clicks(case)
        if case.node.GetScene():
            stiffness = case.stiffness[_searched(case)]
            own_ras = points.in_result_frame(case.layers, point_ras)
            case.add_stiff_regions([stiff_region_in(stiffness, case.result, own_ras, case.gland)])

    def export(self, case: Case, folder: Path) -> Activity:
        """Where the views show the case, so that it fits what it was registered to."""
        layers = case.layers
        layers.require_unedited()
        if (to_world := bridge.matrix_between(layers.anchor, None)) is None:
            raise ArfiError(
                f"{case.name} lies under a warp, which NIfTI cannot hold. Take it out of the warp, "
                "or use Slicer's Export to file with Apply transforms."
            )
        segments = {
            id_: lesions.in_result_frame(layers, id_) for id_ in lesions.drawn_segments(layers)
        }
        yield from self._in_child(
            tasks.export,
            layers.archive.path,
            folder,
            layers.time_ms,
            [each for each in segments.values() if each.mask.any()],
            [segments[id_] for id_ in lesions.lesion_ids(layers)],
            to_world @ layers.hardened,
        )

    def _in_child(self, task: Callable[..., Any], *arguments: Any) -> Activity:
        with self.start_job(task, *arguments) as job:
            while job.running:
                fraction, step = job.progress
                yield _JOB_SHARE * fraction, step
            return job.outcome()


def _searched(case: Case) -> tuple[Path, float, str | None]:
    """The result, the time shown and the overlay's method."""
    case.layers.require_unedited()
    method = case.result.key(case.state.overlay).method
    return case.layers.archive.path, case.layers.time_ms, method or None


def _converted(archive: Archive, also: Collection[str] = ()) -> Activity:
    def convert() -> tuple[Result, dict[str, Volume]]:
        result = Result.load(archive.path)
        _ = result.swept  # Made here, and not while the GUI waits.
        names = (key.name for key in result.keys if key.name in (*main_names(result), *also))
        return result, {name: result.volume(name) for name in names}

    conversion = BackgroundCall(convert)
    while not conversion.advance():
        yield _JOB_SHARE, "Making volumes"
    yield 1.0, "Making volumes"
    return conversion.outcome()
