"""A reader's way through a study: one case at a time, with only their own outlines."""

from __future__ import annotations

import time
from os import PathLike
from os.path import abspath
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import ArfiError
from ..nodes import scores
from ..nodes.segments import find_segment
from .activities import Activities
from .work import Activity

if TYPE_CHECKING:  # These load Matplotlib, which the panel does without until a study is opened.
    from ...batch.worklist import ListedCase
    from .presenter import Presenter
    from .read import Read

_PAUSE_PER_SAVE = 4
"""After a save, the next waits this many times as long, so that painting stays smooth."""


class ReaderStudy:
    """`cases` are the study's, and `read` is that of `cases[index]`, once it has opened."""

    def __init__(self, presenter: Presenter, activities: Activities) -> None:
        self._presenter, self._activities, self._work = presenter, activities, presenter.work
        self.reader, self.index, self.save_error = "", 0, ""
        self.cases: list[ListedCase] = []
        self.done: set[int] = set()
        self._read: Read | None = None
        self._next_save = 0.0

    @property
    def read(self) -> Read | None:
        return self._read if self._read and self._read.is_open else None

    def open(self, folder: str | PathLike[str], reader: str) -> None:
        """Go to the first case that this reader has not read."""
        from ...batch.worklist import check_reader_name

        check_reader_name(reader := reader.strip())
        self._close_case()
        self._work.start(self._list(Path(abspath(Path(folder).expanduser())), reader))  # noqa: PTH100

    def go_to(self, index: int) -> None:
        """Save this case, close it, and open another. Nothing closes unless the save succeeds."""
        if not 0 <= index < len(self.cases):
            raise ArfiError(f"There is no case {index + 1}. The study has {len(self.cases)}.")
        self._close_case()
        self.index = index
        self._work.start(self._open_case())

    def next(self) -> None:
        self.go_to(self.index + 1)

    def previous(self) -> None:
        self.go_to(self.index - 1)

    def set_no_lesion(self, has_no_lesion: bool = True) -> None:
        if not self.read:
            raise ArfiError("No case of a study is open. Open the study first.")
        self.read.set_no_lesion(has_no_lesion)
        self.save()

    def set_score(self, lesion: str, score: float | None) -> None:
        """Of a segment of the current case, by name or ID. It need not belong to a study."""
        node = self._presenter.require_case().get("segmentation")
        scores.set_score(node, find_segment(node, lesion), score)
        self.save()

    def save(self) -> None:
        if not (read := self.read):
            return
        start = time.monotonic()
        try:
            read.save()
        except (ArfiError, OSError) as error:
            self.save_error = str(error)
            raise
        self._next_save = start + (1 + _PAUSE_PER_SAVE) * (time.monotonic() - start)
        self.save_error = ""
        (self.done.add if read.is_done else self.done.discard)(self.index)

    def catch_up(self) -> bool:
        """Save what has changed, and say if more remains. A lasting failure is raised only once."""
        if not self.read or self.read.is_saved:
            return False
        if time.monotonic() < self._next_save:
            return True
        earlier_error = self.save_error
        try:
            self.save()
        except (ArfiError, OSError):
            if not earlier_error:
                raise
        return False

    def close(self) -> None:
        try:
            self.save()
        finally:
            self._read = None

    def _close_case(self) -> None:
        self._work.require_idle()
        self.save()
        read, self._read = self.read, None
        if read:
            read.case.record.remove("segmentation")
            self._presenter.remove(read.case)

    def _list(self, folder: Path, reader: str) -> Activity:
        from ...batch.worklist import already_read

        self.cases = yield from self._activities.list_study(folder)
        self.reader = reader
        self.done = already_read(self.cases, reader)
        self.index = min(set(range(len(self.cases))) - self.done, default=0)
        return (yield from self._open_case())

    def _open_case(self) -> Activity:
        from .read import Read, earlier_work

        listed = self.cases[self.index]
        if not listed.acquisition.exists():
            raise ArfiError(
                f"{listed.acquisition}: the case is not there, and its read is saved beside it. "
                "Put it back, or run arfi batch again."
            )
        earlier = earlier_work(path := listed.read_file(self.reader))
        if listed.result:
            case = yield from self._activities.open_result(listed.result)
        else:
            case = yield from self._activities.open_acquisition(listed.acquisition, {})
            yield from self._activities.estimate(case, case.next_settings(), "")
        self._read = Read(case, path, earlier)
        return case
