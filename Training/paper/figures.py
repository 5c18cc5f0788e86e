"""What the figures share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib.figure import Figure

from ARFIDisplacementLib.core.files.atomic import atomic_file


@contextmanager
def saved_figure(path: Path, width_in: float, height_in: float) -> Iterator[Figure]:
    figure = Figure((width_in, height_in), dpi=100, layout="constrained")
    yield figure
    with atomic_file(path) as draft:
        figure.savefig(draft)
