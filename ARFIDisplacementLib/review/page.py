"""Self-contained HTML. Every value that a template prints is escaped."""

import math
import threading
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

import jinja2
import matplotlib.style
from matplotlib.figure import Figure

from .. import __version__
from ..contrast.statistics import CNR_FORMULA
from ..core.files.atomic import atomic_file
from .words import RESEARCH_NOTICE, method_title, place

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
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": None}},
    "jpeg": {"pil_kwargs": {"quality": 92, "subsampling": 0}},
}
# Matplotlib's settings are global, and a cluster's worker reviews several cases at once.
_DRAWING = threading.RLock()


@contextmanager
def figure_style() -> Iterator[None]:
    """The same figures on every machine, whatever the user's Matplotlib settings."""
    with _DRAWING, matplotlib.style.context(["default", _STYLE]):
        yield


def embedded(figure: Figure, kind: Literal["png", "jpeg"] = "png") -> str:
    """The figure as the source of an `img` element. Speckle takes far less room as JPEG."""
    picture = BytesIO()
    figure.savefig(picture, format=kind, dpi=DPI, **_SAVE_OPTIONS[kind])
    return f"data:image/{kind};base64,{b64encode(picture.getvalue()).decode()}"


def write_page(template: str, path: Path, **values: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=_number, method=method_title, place=place)
    environment.globals.update(notice=RESEARCH_NOTICE, formula=CNR_FORMULA, version=__version__)
    html = environment.get_template(template).render(values)
    with atomic_file(path) as draft:
        draft.write_text(html, encoding="utf-8", errors="replace")


def _number(value: float | None, layout: str = ".2f") -> str:
    if value is None or math.isnan(value):
        return "–"
    return format(value, layout).replace("-", "−")
