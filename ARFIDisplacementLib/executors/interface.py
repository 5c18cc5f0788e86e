"""What every executor offers."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Protocol, cast


@dataclass(frozen=True, eq=False)
class Outcome[Item, Value]:
    """What became of one item: a value, or the error that it met."""

    item: Item
    value: Value | None = None
    error: BaseException | None = None

    def result(self) -> Value:
        """The value. Raises the item's error, if it met one."""
        if self.error is not None:
            raise self.error
        return cast(Value, self.value)


class Executor(Protocol):
    def map[Item, Value](
        self, function: Callable[[Item], Value], items: Sequence[Item]
    ) -> Generator[Outcome[Item, Value], None, None]:
        """Yield each item's outcome as it finishes. Closing the generator ends the work.

        The function, items and values must be picklable. One item's failure, or the death of its
        process, leaves the others running. An item whose process died is tried again.
        """

    def threads_per_item(self, items: int) -> int:
        """How many threads each of this many items may use without crowding the others."""
