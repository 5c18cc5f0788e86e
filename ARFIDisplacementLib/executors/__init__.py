"""All parallel work: threads, one job in a child process, a local pool, or a Dask cluster."""

from .cluster import DaskExecutor
from .interface import Executor, Outcome
from .job import Job
from .local import LocalExecutor

__all__ = ["DaskExecutor", "Executor", "Job", "LocalExecutor", "Outcome", "choose_executor"]


def choose_executor(scheduler: str | None = None, workers: int | None = None) -> Executor:
    """The Dask scheduler at this address or, without one, up to `workers` local processes.

    Examples
    --------
    >>> from math import factorial
    >>> sorted(outcome.result() for outcome in choose_executor(workers=1).map(factorial, [3, 4]))
    [6, 24]
    """
    return DaskExecutor(scheduler) if scheduler else LocalExecutor(workers)
