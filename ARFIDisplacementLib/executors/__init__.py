"""Run one function over many items: in local processes, or on a Dask cluster.

for outcome in choose_executor(scheduler).map(simulate, seeds):
    save(outcome.item, outcome.result())
"""

from .cluster import DaskExecutor
from .interface import Executor, Outcome
from .local import LocalExecutor

__all__ = ["DaskExecutor", "Executor", "LocalExecutor", "Outcome", "choose_executor"]


def choose_executor(scheduler: str | None = None, workers: int | None = None) -> Executor:
    """The Dask scheduler at this address or, without one, up to `workers` local processes."""
    return DaskExecutor(scheduler) if scheduler else LocalExecutor(workers)
