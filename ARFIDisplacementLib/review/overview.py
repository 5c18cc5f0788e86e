"""One picture of a case: axial and coronal overlays through its first lesion, with each CNR."""

from pathlib import Path
from typing import Any

from ..contrast.findings import Review
from ..figures import DPI, Tile, draw_sheet, figure_style, through
from .layers import backdrop_of, displacement_layers
from .page import RESEARCH_NOTICE


def write_overview(review: Review, path: Path, subject: str) -> None:
    """B-mode, captioned with the subject, then a column for each method."""
    finding, backdrop = review.findings[0], backdrop_of(review.result)
    captions = [subject, *(f"CNR {each.cnr:.2f}" for each in finding.contrasts.values())]
    layers = displacement_layers(review, None)[: len(captions)]
    axial, coronal, _ = through(backdrop.fan, backdrop.grid, finding.lesion.central_point_ras)
    _, columns = coronal.extent_of(review.result.swept)
    rows = [
        [
            Tile("" if at else name, layer, cut.cropped(slice(None), columns))
            for at, layer in enumerate(layers)
        ]
        for name, cut in (("Axial", axial), ("Coronal", coronal))
    ]
    above: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
    above |= {"ha": "center", "size": 9.5}
    with figure_style():
        figure = draw_sheet(
            backdrop, rows, (finding.lesion, finding.background), width_in=10.5, heading_in=0.38
        )
        for axes, layer, caption in zip(figure.axes, layers, captions, strict=False):
            axes.annotate(layer.title, (0.5, 1), (0, 27), weight="bold", **above)
            axes.annotate(caption, (0.5, 1), (0, 14), **above)
        figure.text(0.99, 0.01, RESEARCH_NOTICE, ha="right", va="bottom", size=7, color="0.4")
        figure.savefig(path, dpi=DPI)
