"""The queue of long work, which is advanced in short steps."""

from collections import deque
from collections.abc import Callable, Generator
from typing import Any

from ...core.errors import ArfiError

Activity = Generator[tuple[float, str], None, Any]
"""Yields the fraction done and the current step. Returns the case to show, if any."""


class Work:
    """`wake` is called when there is something to advance."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self.progress = (0.0, "")
        self.was_cancelled = False
        self._wake = wake
        self._queue: deque[Activity] = deque()

    @property
    def busy(self) -> bool:
        return bool(self._queue)

    def require_idle(self) -> None:
        if self.busy:
            raise ArfiError("Other work is still running. Wait for it, or cancel it.")

    def start(self, activity: Activity) -> None:
        if not self.busy:
            self.progress = (0.0, "Starting")
        self._queue.append(activity)
        self._wake()

    def advance(self) -> Any:
        """Do one step of the first activity. If that was its last, give what it returns."""
        activity = self._queue.popleft()  # One that fails is not put back.
        try:
            self.progress = next(activity)
        except StopIteration as done:
            return done.value
        self._queue.appendleft(activity)
        return None

    def cancel(self) -> None:
        while self._queue:
            self._queue.pop().close()
            self.was_cancelled = True
        self._wake()
