"""The one presenter that the panel and the console share, stepped by a timer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from traceback import format_exc
from typing import TYPE_CHECKING

import qt
import slicer
from slicer.i18n import tr as _

from ARFIDisplacementLib.core.errors import OUT_OF_MEMORY, ArfiError
from ARFIDisplacementLib.scene.views import layout

from . import dependencies

if TYPE_CHECKING:
    from ARFIDisplacementLib.scene.presenter.panel_state import PanelState
    from ARFIDisplacementLib.scene.presenter.presenter import Presenter

_STEP_MS, _FRAME_MS = 30, 120

listeners: list[Callable[[], None]] = []
"""Called after each step, to draw the presenter's state."""


class Session:
    def __init__(self) -> None:
        from ARFIDisplacementLib.executors import Job
        from ARFIDisplacementLib.scene.presenter.presenter import Presenter

        self._waiting, self._stepping, self._failure = False, False, ""
        self._drawn_progress: object = None
        self._resources = ExitStack()
        if not slicer.app.layoutManager():
            self._resources.enter_context(layout.without_a_window(slicer.mrmlScene))
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.connect("timeout()", self._on_timer)
        self.presenter: Presenter = Presenter(slicer.mrmlScene, Job, self.wake)
        self.wake()

    def state(self) -> PanelState:
        from ARFIDisplacementLib.scene.presenter.panel_state import panel_state

        return panel_state(self.presenter)

    def wake(self) -> None:
        """Something has changed, which the next step will draw."""
        self._drawn_progress = None
        self._schedule()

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
        self._resources.close()
        self._timer.stop()

    def _schedule(self) -> None:
        from ARFIDisplacementLib.executors.background import has_background_work

        if has_background_work():  # It advances only during steps.
            self._timer.start(0)
        elif not self._timer.active:
            # The user's action is answered at once. Between steps, the views get time to draw.
            pause_ms = _FRAME_MS if self.presenter.playing else _STEP_MS
            self._timer.start(pause_ms if self._stepping else 0)

    def _draw(self) -> None:
        """While work goes on and nothing changes, drawing would only take its time."""
        progress = self.presenter.busy, self.presenter.work.progress
        if progress != self._drawn_progress or not self._timer.active:
            self._drawn_progress = progress
            for draw in listeners:
                draw()

    def _on_timer(self) -> None:
        self._stepping = True
        try:
            self._step()
        finally:
            self._stepping = False

    def _step(self) -> None:
        if slicer.mrmlScene.IsBatchProcessing():  # A scene that is loading has half of its nodes.
            self.wake()
            return
        previous, self._failure = self._failure, ""
        with errorsShown():
            try:
                if self._waiting or self.presenter.step():
                    self._schedule()
            except Exception as error:
                if repr(error) == previous and not self.presenter.busy:
                    self._timer.stop()  # Or the same message would pile up without end.
                else:
                    self._failure = repr(error)
                    self.wake()  # Other work may still be queued.
                    raise
            finally:
                self._draw()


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
    except dependencies.DeclinedError:
        pass
    except (ArfiError, OSError) as error:
        slicer.util.errorDisplay(str(error), textFormat=qt.Qt.PlainText)
    except MemoryError:
        slicer.util.errorDisplay(OUT_OF_MEMORY, textFormat=qt.Qt.PlainText)
    except Exception as error:
        # PythonQt would only write this to the log, and the click would seem to do nothing.
        text = _("Unexpected error: {error}").format(error=repr(error))
        slicer.util.errorDisplay(text, detailedText=format_exc(), textFormat=qt.Qt.PlainText)
        raise
