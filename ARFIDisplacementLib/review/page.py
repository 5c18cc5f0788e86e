"""Self-contained HTML. Every value that a template prints is escaped."""

import math
from base64 import b64encode
from contextlib import AbstractContextManager
from io import BytesIO
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.style
from matplotlib.figure import Figure

from .. import __version__
from ..atomic import atomic_file
from ..contrast import CNR_FORMULA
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


def figure_style() -> AbstractContextManager[None]:
    """The same figures on every machine, whatever the user's Matplotlib settings."""
    return matplotlib.style.context(["default", _STYLE])


def embedded(figure: Figure) -> str:
    """The figure as the source of an `img` element."""
    png = BytesIO()
    figure.savefig(png, format="png", dpi=DPI, metadata={"Software": None})
    return f"data:image/png;base64,{b64encode(png.getvalue()).decode()}"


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
