"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the fraction done and the current step. It cancels the work by raising."""


def silent(fraction: float, step: str) -> None:
    """Report nothing."""


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    """The progress of a stage that takes the whole from `start` to `stop`."""
    return lambda fraction, step: progress(start + fraction * (stop - start), step)
