"""Self-contained HTML. Every value that a template prints is escaped."""

import math
from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

import jinja2
from matplotlib.figure import Figure

from .. import __version__
from ..contrast.statistics import CNR_FORMULA
from ..core.files.atomic import atomic_file
from ..core.places import place
from ..core.quantities import QUANTITIES
from ..estimators import method_title
from ..figures import DPI

RESEARCH_NOTICE = "For research use only. Not for diagnosis or treatment."
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": None}},
    "jpeg": {"pil_kwargs": {"quality": 92, "subsampling": 0}},
}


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
    environment.filters.update(number=number, method=method_title, place=place)
    environment.globals.update(
        notice=RESEARCH_NOTICE, formula=CNR_FORMULA, version=__version__, quantities=QUANTITIES
    )
    html = environment.get_template(template).render(values)
    with atomic_file(path) as draft:
        draft.write_text(html, encoding="utf-8", errors="replace")


def number(value: float | None, layout: str = ".2f") -> str:
    if value is None or math.isnan(value):
        return "–"
    return format(value, layout).replace("-", "−")
