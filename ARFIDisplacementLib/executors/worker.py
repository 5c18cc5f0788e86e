"""One process of the local executor, seen from both ends of its pipe."""

import _thread
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any

from ..core.errors import ArfiError

_CLEAR_UP_S = 3.0
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


class Worker:
    def __init__(self, threads: int, needs_script: bool) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end,), daemon=True)
        with _for_the_child(threads, needs_script):
            self.process.start()
        far_end.close()

    def send(self, function: Callable[[Any], Any], item: Any) -> None:
        with suppress(ConnectionError):  # It has died, which `receive` reports.
            self.pipe.send((function, item))

    def receive(self) -> tuple[Any, BaseException | None] | None:
        """The value and the error, or None if the process has died."""
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            stop_all([self])
            return None

    def death(self) -> ArfiError:
        return ArfiError(
            f"The worker process died (exit code {self.process.exitcode}), "
            "perhaps for lack of memory. Try fewer workers."
        )


def stop_all(workers: Sequence[Worker]) -> None:
    """Give them a moment to remove their unfinished files, then kill what is left."""
    for worker in workers:
        worker.process.terminate()
    deadline = time.monotonic() + _CLEAR_UP_S
    for worker in workers:
        worker.process.join(max(deadline - time.monotonic(), 0))
        worker.process.kill()
        worker.process.join()
        worker.pipe.close()


@contextmanager
def _for_the_child(threads: int, needs_script: bool) -> Iterator[None]:
    """What a spawned process takes from this one."""
    # Numerical libraries size their pools on import, which may precede any code of ours.
    unset = [name for name in _THREAD_VARIABLES if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, str(threads)))
    script = sys.modules["__main__"]
    if not needs_script:  # Each child would otherwise run the user's script again.
        sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = script
        for name in unset:
            del os.environ[name]


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    while True:
        try:
            request = pipe.recv_bytes()
        except (EOFError, OSError):
            return
        try:
            with _unwinding_on_terminate():
                function, item = pickle.loads(request)
                value = function(item)
            pipe.send((value, None))
        except Exception as error:
            error.add_note(f"In the worker:\n{traceback.format_exc()}")
            with suppress(ConnectionError):
                pipe.send((None, _portable(error)))


@contextmanager
def _unwinding_on_terminate() -> Iterator[None]:
    """Only while at work: an idle process has nothing to clear up, and ends at once."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _portable(error: Exception) -> Exception:
    try:
        return pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        _thread.interrupt_main(signal.SIGTERM)
        time.sleep(_CLEAR_UP_S)
        os._exit(1)
