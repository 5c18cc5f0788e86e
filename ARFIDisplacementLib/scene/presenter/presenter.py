"""The cases of one scene and the work on them, done in short steps on the caller's thread."""

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from ...core.errors import ArfiError
from ...estimators.run import methods_of
from ...executors import Job
from ...result import RESULT_FILE
from ..nodes import found
from ..nodes.observers import Observers
from ..nodes.record import case_nodes, is_too_new, new_case_node
from ..views import slices
from .activities import Activities, Activity
from .case import Case
from .reader_study import ReaderStudy


def _is_shown(case: Case) -> bool:
    return slices.is_shown(case.layers)


class Presenter:
    """`wake` is called when there is work; the host then calls `step` until it gives False."""

    def __init__(
        self,
        scene: slicer.vtkMRMLScene,
        start_job: Callable[..., Job] = Job,
        wake: Callable[[], None] = lambda: None,
    ) -> None:
        self.scene, self._wake = scene, wake
        self._activities = Activities(start_job, self._case_of)
        self.study = ReaderStudy(self, self._activities, self._start)
        self.progress = (0.0, "")
        self.playing = False
        self.unread = ""
        """Why the last file could not be read, until a case is chosen."""
        self._cases: dict[slicer.vtkMRMLNode, Case] = {}
        self._refused: set[slicer.vtkMRMLNode] = set()
        self._current: Case | None = None
        self._queue: deque[Activity] = deque()
        self._cancelled = False
        self._observers = Observers()
        changes = (scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndImportEvent)
        self._observers.watch_only(
            [
                (scene, scene.StartCloseEvent, lambda _: self._close_cases()),
                (scene, scene.EndImportEvent, lambda _: self._follow_views()),
                *((scene, event, lambda _: wake()) for event in changes),
            ]
        )

    @property
    def cases(self) -> list[Case]:
        nodes = [node for node in case_nodes(self.scene) if not is_too_new(node)]
        for gone in self._cases.keys() - set(nodes):
            self._cases.pop(gone).updater.close()
        for node in nodes:
            if node not in self._cases:
                self._cases[node] = Case(node, self._wake)
        return [self._cases[node] for node in nodes]

    @property
    def case(self) -> Case | None:
        """The current case. In a scene just opened, that is the one on the screen."""
        if self._current not in (cases := self.cases):
            self._current = max(cases, key=_is_shown, default=None)
        return self._current

    @property
    def busy(self) -> bool:
        return bool(self._queue)

    def require_case(self) -> Case:
        if (case := self.case) is None:
            raise ArfiError("No case is open. Choose an acquisition first.")
        return case

    def select(self, case: Case) -> None:
        self._make_current(case)
        case.set_drawings_visible(True)
        if case.layers.has_result:
            case.restore_views()
        self._wake()

    def remove(self, case: Case) -> None:
        """Take a case out of the scene. Its segments are the user's work, and stay."""
        self.study.save()
        case.updater.close()
        if slices.is_shown(case.layers):
            slices.release(case.layers)
        for role in case.record.with_prefix("").keys() - {"segmentation", "transform", "beside"}:
            case.record.remove(role)
        self.scene.RemoveNode(case.node)
        slices.name_sides(self.scene, known=True)
        if remaining := self.case:
            self.select(remaining)

    def open(self, path: str | PathLike[str], read_options: Mapping[str, Any]) -> None:
        """Read an acquisition, or a stored result. `read_options` are those of `arfi.read`."""
        path = Path(path).expanduser().absolute()
        if path.name == RESULT_FILE or (path / RESULT_FILE).exists():
            self._start(self._noting_unread(self._activities.open_result(path)))
        else:
            self._start(self._noting_unread(self._activities.open_acquisition(path, read_options)))

    def open_sample(self, phantom: str, folder: Path, sizes: Mapping[str, Any]) -> None:
        """Other sizes get another file: a saved scene may still refer to the usual one."""
        name = "_".join(["simulated", phantom, *(f"{key}{size}" for key, size in sizes.items())])
        path = folder / f"{name}.h5"
        self._start(self._activities.open_sample(phantom, path, sizes))

    def apply(self, comparison: str = "", **changes: Any) -> None:
        case = self._require_idle_case()
        settings = case.next_settings(**changes)
        methods_of(settings.changed(model=None))  # Networks load only in the child process.
        self._start(self._activities.estimate(case, settings, comparison))

    def verify(self, **changes: Any) -> None:
        """With the settings of the next run, and at the time shown if the result kept several."""
        case = self._require_idle_case()
        if case.layers.has_result and len(case.result.times_ms) > 1:
            changes = {"time_ms": case.layers.time_ms} | changes
        settings = case.next_settings(**changes)
        methods_of(settings.changed(model=None))
        self._start(self._activities.verify(case, settings))

    def compare(self, orientation: str) -> None:
        """If the result has one method or none, run the chosen ones first, or else both.

        If another volume is chosen to go beside the case, that is shown instead.
        """
        case = self.require_case()
        if case.layers.has_result and case.get("beside"):
            case.show_beside(case.get("beside"), orientation)
        elif case.layers.has_result and len(case.result.methods) > 1:
            case.compare(orientation)
        else:
            has_several = len(case.next_settings().methods) > 1
            self.apply(orientation, **({} if has_several else {"method": "both"}))

    def write_report(
        self, path: str | PathLike[str], then: Callable[[Path], None] = lambda path: None
    ) -> None:
        page = Path(path).expanduser().absolute()
        self._start(self._activities.report(self._require_idle_case(), page, then))

    def find(self, point_ras: Sequence[float] | None = None) -> None:
        """Outline the current case's stiff regions, or the one at a point."""
        self._start(self._activities.find(self._require_idle_case(), point_ras))

    def export(self, folder: str | PathLike[str]) -> None:
        path = Path(folder).expanduser().absolute()
        self._start(self._activities.export(self._require_idle_case(), path))

    def play(self, playing: bool) -> None:
        self.playing = playing
        self._wake()

    def cancel(self) -> None:
        while self._queue:
            self._queue.pop().close()
            self._cancelled = True
        self._wake()

    def close(self) -> None:
        self._close_cases()
        self._observers.watch_only([])

    def _close_cases(self) -> None:
        self.cancel()
        self._current, self.playing, self.unread = None, False, ""
        while self._cases:
            self._cases.popitem()[1].updater.close()
        self.study.close()

    def step(self) -> bool:
        """Do one short piece of work, and say whether more remains. Failures are raised here."""
        self._refuse_newer_cases()
        self._answer_click()
        if self._queue:
            self._advance()
        if self.playing:
            self._next_time()
        has_more = self.study.catch_up() or self.playing
        return has_more or any(case.updater.catch_up() for case in self.cases) or self.busy

    def wait(self, idle: Callable[[], None] = lambda: None) -> None:
        """Step until all queued work is done, and the scene has caught up."""
        self._cancelled = False
        self._answer_click()
        try:
            while self.busy:
                self._advance()
                idle()
                time.sleep(0.01)
        except KeyboardInterrupt:
            self.cancel()
            raise
        if self._cancelled:
            raise ArfiError("Cancelled.")
        self.study.save()
        while any(case.updater.catch_up() for case in self.cases):
            idle()

    def _answer_click(self) -> None:
        if (case := self.case) and (point_ras := found.take_click(case.layers)):
            self._start(self._activities.find(case, point_ras))

    def _make_current(self, case: Case) -> None:
        self._current, self.playing, self.unread = case, False, ""
        for other in self.cases:
            if other != case:
                other.set_drawings_visible(False)

    def _follow_views(self) -> None:
        """A scene that is opened brings its own views, and the panel must not name another case."""
        if shown := next(filter(_is_shown, self.cases), None):
            self._make_current(shown)

    def _require_idle_case(self) -> Case:
        if self.busy:  # The current case may be about to change.
            raise ArfiError("Other work is still running. Wait for it, or cancel it.")
        return self.require_case()

    def _noting_unread(self, activity: Activity) -> Activity:
        try:
            return (yield from activity)
        except ArfiError as error:
            self.unread = str(error)
            raise

    def _refuse_newer_cases(self) -> None:
        """Once each. Their volumes and segments are plain nodes, and stay usable."""
        for node in filter(is_too_new, case_nodes(self.scene)):
            if node not in self._refused:
                self._refused.add(node)
                raise ArfiError(
                    f"{node.GetName()}: a newer release saved this case. Update ARFIDisplacement."
                )

    def _advance(self) -> None:
        activity = self._queue.popleft()  # One that fails is not put back.
        try:
            self.progress = next(activity)
            self._queue.appendleft(activity)
        except StopIteration as done:
            if done.value in self.cases:
                self.select(done.value)

    def _next_time(self) -> None:
        self.playing = False  # Stays so if the step fails.
        if (
            (case := self.case)
            and case.layers.has_result
            and len(times_ms := case.result.times_ms) > 1
        ):
            following = np.searchsorted(times_ms, case.layers.time_ms, side="right")
            case.set_time(times_ms[following % len(times_ms)])
            self.playing = True

    def _start(self, activity: Activity) -> None:
        if not self.busy:
            self.progress = (0.0, "Starting")
        self._queue.append(activity)
        self._wake()

    def _case_of(self, path: Path, read_options: Mapping[str, Any]) -> Case:
        """Other options can move or mirror the tissue, so a result's segments stay with it."""
        for case in self.cases:
            state = case.state
            if state.source == str(path) and (
                state.read_options == read_options or not case.layers.has_result
            ):
                return case
        node = new_case_node(
            self.scene, path.parent.name if path.name == RESULT_FILE else path.stem
        )
        return self._cases.setdefault(node, Case(node, self._wake))
