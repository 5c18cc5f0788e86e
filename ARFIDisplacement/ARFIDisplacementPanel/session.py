"""The one presenter that the panel and the console share, stepped by a timer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

import qt
import slicer

from ARFIDisplacementLib.errors import ArfiError

from . import dependencies

if TYPE_CHECKING:
    from ARFIDisplacementLib.scene.presenter import Presenter

_STEP_MS, _FRAME_MS = 30, 120

listeners: list[Callable[[], None]] = []
"""Called after each step, to draw the presenter's state."""


class Session:
    def __init__(self) -> None:
        from ARFIDisplacementLib.scene.presenter import Presenter
        from ARFIDisplacementLib.worker import Job

        self._waiting = False
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.connect("timeout()", self._step)
        self.presenter: Presenter = Presenter(slicer.mrmlScene, Job, self.wake)
        self.wake()

    def wake(self) -> None:
        if not self._timer.active:
            self._timer.start(_FRAME_MS if self.presenter.playing else _STEP_MS)

    def wait(self) -> None:
        """Finish the queued work while the GUI stays live. Failures go to the caller."""
        self._waiting = True
        try:
            self.presenter.wait(slicer.app.processEvents)
        finally:
            self._waiting = False
            self.wake()

    def close(self) -> None:
        self.presenter.close()
        self._timer.stop()

    def _step(self) -> None:
        more = True  # After a failure, other work may still be queued.
        with errorsShown():
            try:
                more = self._waiting or self.presenter.step()
            finally:
                if more:
                    self.wake()
                for draw in listeners:
                    draw()


@cache
def current() -> Session:
    """Asks to install the dependencies, if they are missing."""
    dependencies.ensure()
    return Session()


def isStarted() -> bool:
    return bool(current.cache_info().currsize)


def close() -> None:
    listeners.clear()
    if isStarted():
        current().close()
        current.cache_clear()


@contextmanager
def errorsShown() -> Iterator[None]:
    try:
        yield
    except (ArfiError, OSError) as error:
        slicer.util.errorDisplay(str(error), textFormat=qt.Qt.PlainText)
