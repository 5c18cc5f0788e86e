"""Independent pieces of NumPy work, spread over the cores."""

import math
import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

_RUNS_PER_THREAD = 6


def available_cores() -> int:
    """The cores that this process may use, which on a cluster are fewer than the machine's."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def keep_blas_on_one_thread() -> None:
    """For the processes that are our own, before NumPy loads.

    Our threads already fill the cores. After each product, those of OpenBLAS would spin beside
    them, which took a tenth of the time of `process`.
    """
    if "numpy" not in sys.modules:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def in_order[Item, Value](
    work: Callable[[Item], Value], items: Iterable[Item], threads: int | None = None
) -> Generator[Value, None, None]:
    """Like `map`. It runs only a little ahead, so memory stays bounded and a stop is prompt.

    An item starts only when all those over `threads` places before it are done.
    `with_neighbours` relies on that.
    """
    threads = threads or available_cores()
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[Value]] = deque()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def in_background[Value](work: Callable[[], Value]) -> Iterator[Callable[[], Value]]:
    """Start the work on another thread, and yield a function that waits for its value."""
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(work).result


def for_each[Item](
    work: Callable[[Item], None], items: Iterable[Item], threads: int | None = None
) -> None:
    """For many short pieces: threads take them in runs, so that handing over costs little."""
    items, threads = list(items), threads or available_cores()
    if min(len(items), threads) <= 1:
        deque(map(work, items), maxlen=0)
        return
    length = math.ceil(len(items) / (_RUNS_PER_THREAD * threads))
    runs = [items[start : start + length] for start in range(0, len(items), length)]
    deque(in_order(lambda run: deque(map(work, run), maxlen=0), runs, threads), maxlen=0)
