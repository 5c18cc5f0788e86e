"""One long call in a child process, so that a GUI stays live, can cancel, and survives a crash."""

from collections.abc import Callable
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import Any, Self

from ..core.errors import ArfiError
from .worker import Worker, stop_all

_CANCEL_WAIT_S = 0.5  # The GUI is frozen meanwhile.
_LOG_TAIL_CHARACTERS = 2000


class Job:
    """Runs `task(*arguments, progress)`. Leaving the `with` block cancels it.

    It is polled, as Python's threads stall while Slicer's GUI idles.
    """

    def __init__(self, task: Callable[..., Any], *arguments: Any) -> None:
        self.progress: tuple[float, str] = (0.0, "Starting")
        self._reply: tuple[str, Any] | None = None
        with ExitStack() as resources:
            self._log = resources.enter_context(TemporaryFile())
            self._worker = Worker(log=self._log)
            resources.callback(stop_all, [self._worker], _CANCEL_WAIT_S)
            self._worker.call(task, *arguments, progress=True)
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._reply = self._reply or ("error", ArfiError("The work was cancelled."))
        self._resources.close()

    @property
    def running(self) -> bool:
        """Whether the task is still at work. Asking brings `progress` up to date."""
        while not self._reply and self._worker.has_message():
            self._receive()
        return not self._reply

    def outcome(self) -> Any:
        """Wait for what the task returns. Any failure is raised as an `ArfiError`."""
        while not self._reply:
            self._receive()
        kind, content = self._reply
        if kind == "value":
            return content
        if kind == "died":
            self._log.seek(0)
            log = self._log.read().decode(errors="replace")[-_LOG_TAIL_CHARACTERS:]
            raise ArfiError(f"{content}\n\n{log}".strip())
        if isinstance(content, ArfiError | OSError):
            raise ArfiError(str(content)) from content
        raise ArfiError(f"Unexpected error. {content.__notes__[-1]}") from content

    def _receive(self) -> None:
        kind, content = self._worker.receive()
        if kind == "progress":
            self.progress = content
        else:
            self._reply = kind, content
