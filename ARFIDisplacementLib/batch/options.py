"""What is made of every case besides its result."""

from dataclasses import dataclass

from ..core.errors import ArfiError
from ..core.quantities import QUANTITIES
from ..review.report import check_range


@dataclass(frozen=True)
class ReviewOptions:
    """The fields are those of `run_batch`. A change to one redoes no estimation."""

    range_um: tuple[float, float] | None = None
    quantities: tuple[str, ...] = ()
    find: bool = False
    export: bool = False
    verify: bool = False

    def __post_init__(self) -> None:
        check_range(self.range_um)
        if unknown := set(self.quantities) - QUANTITIES.keys():
            raise ArfiError(
                f"There is no quantity {min(unknown)}. Choose from {', '.join(QUANTITIES)}."
            )
