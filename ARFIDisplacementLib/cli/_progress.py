"""Progress in the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..core.progress import Progress


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error, which stays out of pipes and logs."""
    from tqdm import tqdm

    layout = "{desc:<24}{percentage:3.0f}% {bar} {elapsed}<{remaining}"
    with tqdm(total=1000, bar_format=layout, leave=False, disable=None, miniters=0) as bar:

        def show(fraction: float, step: str) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update(round(1000 * fraction) - bar.n)

        yield show
