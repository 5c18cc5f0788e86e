"""Processes on this machine. Unlike a standard pool, it outlives the death of one of them."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Any

from .interface import Outcome
from .threads import available_cores
from .worker import Worker, stop_all

# More at once would be bound by memory and the disk; further cores go to each item's threads.
_MAX_DEFAULT_WORKERS = 8
_ATTEMPTS = 2


@dataclass(frozen=True)
class LocalExecutor:
    """Fresh processes, `workers` at most. They do not run the user's script again."""

    workers: int | None = None

    def threads_per_item(self, items: int) -> int:
        return max(available_cores() // self._processes(items), 1)

    def map[Item, Value](
        self, function: Callable[[Item], Value], items: Sequence[Item]
    ) -> Generator[Outcome[Item, Value], None, None]:
        threads = self.threads_per_item(len(items))
        waiting = deque((item, 1) for item in items)
        idle: list[Worker] = []
        busy: dict[Any, tuple[Worker, Item, int]] = {}
        try:
            while waiting or busy:
                while waiting and len(busy) < self._processes(len(items)):
                    worker = idle.pop() if idle else Worker(threads)
                    item, attempt = waiting.popleft()
                    busy[worker.connection] = worker, item, attempt
                    worker.call(function, item)
                connection = wait(list(busy))[0]
                worker, item, attempt = busy[connection]
                kind, content = worker.receive()
                del busy[connection]
                if kind != "died":
                    idle.append(worker)
                if kind == "value":
                    yield Outcome(item, content)
                elif kind == "died" and attempt < _ATTEMPTS:
                    waiting.append((item, attempt + 1))
                else:
                    yield Outcome(item, error=content)
        finally:
            stop_all([*idle, *(each[0] for each in busy.values())])

    def _processes(self, items: int) -> int:
        return max(min(self.workers or min(available_cores(), _MAX_DEFAULT_WORKERS), items), 1)
