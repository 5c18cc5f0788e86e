"""The same figures on every machine, whatever the user's Matplotlib settings."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

import matplotlib.style
from matplotlib.figure import Figure

DPI = 180
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 3,
}
# Matplotlib's settings are global, and a cluster's worker reviews several cases at once.
_DRAWING = threading.RLock()


@contextmanager
def figure_style() -> Iterator[None]:
    with _DRAWING, matplotlib.style.context(["default", _STYLE]):
        yield


class NotebookFigure(Figure):
    """A notebook shows it without pyplot, which inside Slicer would open a second GUI."""

    def _repr_png_(self) -> bytes:
        self.savefig(picture := BytesIO(), format="png")
        return picture.getvalue()
