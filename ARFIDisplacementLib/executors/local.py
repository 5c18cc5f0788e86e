"""Processes on this machine. Unlike a standard pool, it outlives the death of one of them."""

import multiprocessing
import os
import pickle
import signal
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any

from ..errors import ArfiError
from ..parallel import available_cores
from .interface import Item, Outcome, Value

# More at once would be bound by memory and the disk; further cores go to each item's threads.
_MAX_DEFAULT_WORKERS = 8
_ATTEMPTS = 2
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


@dataclass(frozen=True)
class LocalExecutor:
    """Spawns its workers, so a script that uses it needs `if __name__ == "__main__":`."""

    workers: int | None = None

    def threads_per_item(self, items: int) -> int:
        return max(available_cores() // self._processes(items), 1)

    def map(
        self, function: Callable[[Item], Value], items: Sequence[Item]
    ) -> Generator[Outcome[Item, Value], None, None]:
        waiting = deque((item, 1) for item in items)
        idle: list[_Worker] = []
        busy: dict[Any, tuple[_Worker, Item, int]] = {}
        try:
            while waiting or busy:
                while waiting and len(busy) < self._processes(len(items)):
                    worker = idle.pop() if idle else _Worker(self.threads_per_item(len(items)))
                    item, attempt = waiting.popleft()
                    busy[worker.pipe] = worker, item, attempt
                    worker.send(function, item)
                pipe = wait(list(busy))[0]
                worker, item, attempt = busy[pipe]
                reply = worker.receive()
                del busy[pipe]
                if reply is not None:
                    idle.append(worker)
                    yield Outcome(item, *reply)
                elif attempt < _ATTEMPTS:
                    waiting.append((item, attempt + 1))
                else:
                    yield Outcome(item, error=worker.death())
        finally:
            for worker in [*idle, *(each[0] for each in busy.values())]:
                worker.stop()

    def _processes(self, items: int) -> int:
        return max(min(self.workers or min(available_cores(), _MAX_DEFAULT_WORKERS), items), 1)


class _Worker:
    def __init__(self, threads: int) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end,), daemon=True)
        # Numerical libraries size their pools on import, which may precede any code of ours.
        unset = [name for name in _THREAD_VARIABLES if name not in os.environ]
        os.environ.update(dict.fromkeys(unset, str(threads)))
        try:
            self._process.start()
        finally:
            for name in unset:
                del os.environ[name]
        far_end.close()

    def send(self, function: Callable[[Any], Any], item: Any) -> None:
        with suppress(ConnectionError):  # It has died, which `receive` reports.
            self.pipe.send((function, item))

    def receive(self) -> tuple[Any, BaseException | None] | None:
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            self.stop()
            return None

    def death(self) -> ArfiError:
        return ArfiError(
            f"The worker process died (exit code {self._process.exitcode}), "
            "perhaps for lack of memory. Try fewer workers."
        )

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_die_with_parent, daemon=True).start()
    while True:
        try:
            request = pipe.recv_bytes()
        except (EOFError, OSError):
            return
        try:
            function, item = pickle.loads(request)
            pipe.send((function(item), None))
        except Exception as error:
            error.add_note(f"In the worker:\n{traceback.format_exc()}")
            pipe.send((None, _portable(error)))


def _portable(error: Exception) -> Exception:
    try:
        return pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
