"""A Dask cluster. Its workers need this package, and the files under the same paths."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..core.errors import ArfiError
from .interface import Outcome

_CONNECT_TIMEOUT_S = 10


@dataclass(frozen=True)
class DaskExecutor:
    """The scheduler hands the items of a worker that dies to the others."""

    address: str

    def threads_per_item(self, items: int) -> int:
        return 1  # Dask runs as many items at once as its workers have threads.

    def map[Item, Value](
        self, function: Callable[[Item], Value], items: Sequence[Item]
    ) -> Generator[Outcome[Item, Value], None, None]:
        if not items:
            return
        with self._connect() as client:
            from distributed import as_completed

            # Bound to the function, an item is hidden from Dask, which would rebuild containers.
            pending = {client.submit(partial(function, item), pure=False): item for item in items}
            for future in as_completed(pending, loop=client.loop):
                item = pending.pop(future)
                try:
                    outcome = Outcome(item, future.result())
                except Exception as error:
                    if future.status == "cancelled":
                        raise self._unreachable(error) from error
                    outcome = Outcome(item, error=error)
                future.release()
                yield outcome

    def _connect(self) -> Any:
        try:
            from distributed import Client
        except ImportError as error:
            raise ArfiError(
                "Running on a cluster needs Dask. Install it with: pip install distributed"
            ) from error
        try:
            return Client(self.address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise self._unreachable(error) from error

    def _unreachable(self, error: Exception) -> ArfiError:
        return ArfiError(
            f"No Dask scheduler answers at {self.address} ({error}). "
            "Check the address, such as tcp://host:8786, and run again."
        )
