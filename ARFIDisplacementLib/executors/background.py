"""A call on another thread, for a GUI that must not wait for it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

_TURN_S = 0.04
_thread = ThreadPoolExecutor(1, "arfi-background")
_unfinished: set[Future[Any]] = set()


class BackgroundCall[T]:
    """Calls run one after the other. They must not touch the scene."""

    def __init__(self, function: Callable[..., T], *arguments: Any) -> None:
        self._future = _thread.submit(function, *arguments)
        _unfinished.add(self._future)
        self._future.add_done_callback(_unfinished.discard)

    def advance(self) -> bool:
        """Wait briefly, and say if it is done. Slicer's other threads run only during a wait."""
        return bool(wait([self._future], _TURN_S).done)

    def outcome(self) -> T:
        return self._future.result()

    def cancel(self) -> None:
        """A call that has started still runs to its end."""
        self._future.cancel()


def has_background_work() -> bool:
    return bool(_unfinished)
