"""The work on the cases of one scene, done in short steps on the caller's thread."""

import time
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import slicer

from ...core.errors import ArfiError
from ...estimators.run import methods_of
from ...executors import Job
from ...result import RESULT_FILE
from ..nodes import points
from ..nodes.observers import Observers
from .activities import Activities
from .case import Case
from .open_cases import OpenCases
from .reader_study import ReaderStudy
from .work import Activity, Work


class Presenter(OpenCases):
    """`wake` is called when there is work; the host then calls `step` until it gives False."""

    def __init__(
        self,
        scene: slicer.vtkMRMLScene,
        start_job: Callable[..., Job] = Job,
        wake: Callable[[], None] = lambda: None,
    ) -> None:
        super().__init__(scene, wake)
        self.work, self._activities = Work(wake), Activities(start_job, self._case_of)
        self.study = ReaderStudy(self, self._activities)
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
    def busy(self) -> bool:
        return self.work.busy

    def remove(self, case: Case) -> None:
        self.study.save()
        super().remove(case)

    def open(self, path: str | PathLike[str], read_options: Mapping[str, Any]) -> None:
        """Read an acquisition, or a stored result. `read_options` are those of `arfi.read`."""
        path = Path(path).expanduser().absolute()
        if path.name == RESULT_FILE or (path / RESULT_FILE).exists():
            self.work.start(self._noting_unread(self._activities.open_result(path)))
        else:
            self.work.start(
                self._noting_unread(self._activities.open_acquisition(path, read_options))
            )

    def open_sample(self, phantom: str, folder: Path, sizes: Mapping[str, Any]) -> None:
        """Other sizes get another file: a saved scene may still refer to the usual one."""
        name = "_".join(["simulated", phantom, *(f"{key}{size}" for key, size in sizes.items())])
        path = folder / f"{name}.h5"
        self.work.start(self._activities.open_sample(phantom, path, sizes))

    def apply(self, comparison: str = "", **changes: Any) -> None:
        case = self._require_idle_case()
        settings = case.next_settings(**changes)
        methods_of(settings.changed(model=None))  # Networks load only in the child process.
        self.work.start(self._activities.estimate(case, settings, comparison))

    def verify(self, **changes: Any) -> None:
        """With the settings of the next run, and at the time shown if the result kept several."""
        case = self._require_idle_case()
        if case.layers.has_result and len(case.result.times_ms) > 1:
            changes = {"time_ms": case.layers.time_ms} | changes
        settings = case.next_settings(**changes)
        methods_of(settings.changed(model=None))
        self.work.start(self._activities.verify(case, settings))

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
        self.work.start(self._activities.report(self._require_idle_case(), page, then))

    def find(self, point_ras: Sequence[float] | None = None) -> None:
        """Outline the current case's stiff regions, or the one at a point."""
        case = self._require_idle_case()
        if point_ras is None:
            self.work.start(self._activities.find(case))
        else:
            self.work.start(self._activities.outline_at(case, point_ras))

    def pick_stiff_region(self) -> None:
        """Let the next click in a slice view outline the stiff region under it."""
        case = self._require_idle_case()
        with case.updater.changing():
            points.start_placing(case.layers, points.CLICK, repeatedly=False)
        case.search = None
        self.work.start(self._activities.prepare_clicks(case))  # While the user aims.

    def export(self, folder: str | PathLike[str]) -> None:
        path = Path(folder).expanduser().absolute()
        self.work.start(self._activities.export(self._require_idle_case(), path))

    def play(self, playing: bool) -> None:
        self.playing = playing
        self._wake()

    def cancel(self) -> None:
        self.work.cancel()

    def close(self) -> None:
        self._close_cases()
        self._observers.watch_only([])

    def _close_cases(self) -> None:
        self.cancel()
        self._forget_cases()
        self.study.close()

    def step(self) -> bool:
        """Do one short piece of work, and say whether more remains. Failures are raised here."""
        self._refuse_newer_cases()
        self._answer_click()
        if self.busy:
            self._advance()
            if not self.busy:
                return True  # What it made is drawn before it is measured.
        if self.playing:
            self._play_on()
        has_more = self.study.catch_up() or self.playing
        return has_more or any(case.updater.catch_up() for case in self.cases) or self.busy

    def wait(self, idle: Callable[[], None] = lambda: None) -> None:
        """Step until all queued work is done, and the scene has caught up."""
        self.work.was_cancelled = False
        self._answer_click()
        try:
            while self.busy:
                self._advance()
                idle()
                time.sleep(0.01)
        except KeyboardInterrupt:
            self.cancel()
            raise
        if self.work.was_cancelled:
            raise ArfiError("Cancelled.")
        self.study.save()
        while any(case.updater.catch_up() for case in self.cases):
            idle()

    def _answer_click(self) -> None:
        if (case := self.case) and (point_ras := points.take_click(case.layers)):
            self.work.start(self._activities.outline_at(case, point_ras))

    def _require_idle_case(self) -> Case:
        self.work.require_idle()  # The current case may be about to change.
        return self.require_case()

    def _noting_unread(self, activity: Activity) -> Activity:
        try:
            return (yield from activity)
        except ArfiError as error:
            self.unread = str(error)
            raise

    def _advance(self) -> None:
        if (case := self.work.advance()) in self.cases:
            self.select(case)

    def _play_on(self) -> None:
        self.playing = False  # Stays so if the step fails.
        if (case := self.case) and case.layers.has_result and len(case.result.times_ms) > 1:
            if not (times := case.updater.times).asked_ms:
                times.ask(times.following_ms)
            case.updater.catch_up()
            self.playing = True
