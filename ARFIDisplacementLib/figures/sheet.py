"""A grid of image tiles at one magnification, with outlines, marks, scale bars and a legend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from scipy.ndimage import gaussian_filter

from ..core import colours
from ..core.arrays import Floats
from ..core.region import Region
from .cuts import Cut
from .layers import Backdrop, Layer
from .style import NotebookFigure

_GAP_IN, _TITLE_IN, _LEGEND_IN, _MIN_TILE_IN, _MAX_TILE_IN = 0.08, 0.25, 0.68, 0.6, 3.0
_LETTER_PT = 10.0  # A printed page shrinks a sheet to about half.
_LETTER_WIDTH_IN_PER_PT = 0.56 / 72
_OUTLINE_NAMES = {
    colours.LESION: "Lesion",
    colours.HEALTHY: "Background",
    colours.STIFF_REGION: "Stiff region",
    colours.GLAND: "Gland",
}
_MARK_PLACES = (
    (0.012, 0.5, "left", "center"),
    (0.988, 0.5, "right", "center"),
    (0.5, 0.985, "center", "top"),
    (0.5, 0.012, "center", "bottom"),
)


@dataclass(frozen=True, eq=False)
class Tile:
    """`outlines` are drawn in this tile alone."""

    title: str
    layer: Layer
    cut: Cut
    outlines: tuple[tuple[Region, colours.Colour], ...] = ()


def draw_sheet(
    backdrop: Backdrop,
    rows: Sequence[Sequence[Tile]],
    outlined: tuple[Region, Region] | None = None,
    *,
    width_in: float = 9.0,
    heading_in: float = 0.0,
) -> Figure:
    """Lay the tiles out, leaving `heading_in` free above them.

    `outlined` are a lesion and its background.
    """
    widths_mm = np.array([tile.cut.size_mm[0] for tile in rows[0]])
    heights_mm = np.array([max(tile.cut.size_mm[1] for tile in row) for row in rows])
    inch_per_mm = min(
        (width_in - _GAP_IN * (len(widths_mm) + 1)) / widths_mm.sum(),
        _MAX_TILE_IN / heights_mm.max(),
    )
    widths, heights = inch_per_mm * widths_mm, np.maximum(inch_per_mm * heights_mm, _MIN_TILE_IN)
    height_in = heading_in + (heights + _TITLE_IN).sum() + _LEGEND_IN
    figure = NotebookFigure((width_in, height_in))
    margin = (width_in - widths.sum() - _GAP_IN * (len(widths) - 1)) / 2
    lefts = margin + np.cumsum(widths + _GAP_IN) - widths - _GAP_IN
    bottoms = height_in - heading_in - np.cumsum(heights + _TITLE_IN)
    title_pt = _title_size_pt(rows, widths)
    for row, bottom, height in zip(rows, bottoms, heights, strict=True):
        for tile, left, width in zip(row, lefts, widths, strict=False):
            axes = _axes_at(figure, left, bottom, width, height)
            _draw_tile(axes, backdrop, tile, outlined)
            axes.text(0, 1.015, tile.title, va="bottom", size=title_pt, transform=axes.transAxes)
            axes.set_ylim(tile.cut.size_mm[1] / 2 + np.array([0.5, -0.5]) * height / inch_per_mm)
            _draw_scale_bar(axes, width / inch_per_mm)
    tiles = [tile for row in rows for tile in row]
    drawn = {colour for tile in tiles for _, colour in _outlines_of(tile, outlined)}
    _draw_legend(figure, [tile.layer for tile in tiles], drawn)
    return figure


def _title_size_pt(rows: Sequence[Sequence[Tile]], widths_in: Floats) -> float:
    """Small enough that no title runs into the next."""
    fitting_pt = [
        (width_in + _GAP_IN) / (_LETTER_WIDTH_IN_PER_PT * len(tile.title))
        for row in rows
        for tile, following, width_in in zip(row, row[1:], widths_in, strict=False)
        if tile.title and following.title
    ]
    return min([_LETTER_PT, *fitting_pt])


def _axes_at(figure: Figure, *box_in: float) -> Axes:
    left, bottom, width, height = np.array(box_in) / np.tile(figure.get_size_inches(), 2)
    return figure.add_axes((left, bottom, width, height))


def _draw_tile(
    axes: Axes, backdrop: Backdrop, tile: Tile, outlined: tuple[Region, Region] | None
) -> None:
    cut, (width_mm, height_mm) = tile.cut, tile.cut.size_mm
    pixels = tile.layer.pixels(backdrop, cut)
    axes.imshow(pixels, extent=(0, width_mm, height_mm, 0), aspect="auto", interpolation="catrom")
    for region, colour in _outlines_of(tile, outlined):
        _draw_outline(axes, cut, region, colour)
    for mark, (x, y, across, up) in zip(cut.marks, _MARK_PLACES, strict=False):
        axes.text(x, y, mark, ha=across, va=up, weight="bold", **_lettering(axes))
    axes.set(xlim=(0, width_mm), facecolor="#e9ecef")
    for part in (axes.xaxis, axes.yaxis, *axes.spines.values()):
        part.set_visible(False)


def _outlines_of(
    tile: Tile, outlined: tuple[Region, Region] | None
) -> list[tuple[Region, colours.Colour]]:
    shared = [(outlined[1], colours.HEALTHY), (outlined[0], colours.LESION)] if outlined else []
    return [*tile.outlines, *shared]


def _draw_outline(axes: Axes, cut: Cut, region: Region, colour: colours.Colour) -> None:
    """A smooth line that still encloses the centres of exactly the region's voxels."""
    mask = np.pad(cut.of_region(region), 1)
    if not mask.any():
        return
    blurred = gaussian_filter(mask.astype(float), 1.2)
    inside = np.where(mask, np.maximum(blurred, 0.52), np.minimum(blurred, 0.48))
    y, x = (np.arange(size) - 0.5 for size in mask.shape)
    x_mm, y_mm = x * cut.pixel_mm[0], y * cut.pixel_mm[1]
    outline = axes.contour(x_mm, y_mm, inside, [0.5], colors=[colour], linewidths=1.0)
    outline.set_path_effects(_halo(1.7, "#00000070"))


def _draw_scale_bar(axes: Axes, width_mm: float) -> None:
    length_mm = max((mm for mm in (0.5, 1, 2, 5, 10) if mm <= width_mm / 3), default=0.1)
    ends = 0.03 + np.array([0, length_mm / width_mm])
    bar = Line2D(ends, [0.04, 0.04], linewidth=1.6, color="black", solid_capstyle="butt")
    bar.set(transform=axes.transAxes, path_effects=_halo(3, "white"))
    axes.add_line(bar)
    axes.text(ends[0], 0.06, f"{length_mm:g} mm", va="bottom", **_lettering(axes))


def _draw_legend(figure: Figure, layers: list[Layer], outlines: set[colours.Colour]) -> None:
    scales = dict.fromkeys(layer.scale for layer in layers if layer.scale)
    bars = [scale for scale in scales if not scale.quantity.labels]
    narrowing = 2 / max(len(bars), 2)
    for at, scale in enumerate(bars):
        shades = ScalarMappable(Normalize(*scale.limits), ListedColormap(scale.quantity.palette))
        bar_axes = _axes_at(figure, 0.2 + 2.6 * at * narrowing, 0.45, 2.3 * narrowing, 0.1)
        bar = figure.colorbar(shades, bar_axes, orientation="horizontal", extend="both")
        bar.set_label(scale.quantity.title_with_unit, labelpad=1, size=_LETTER_PT)
        bar_axes.tick_params(length=2, pad=1.5, labelsize=_LETTER_PT)
    keys: list[Line2D | Patch] = [
        Line2D([], [], color=colour, label=name, path_effects=_halo(3, "#00000090"))
        for colour, name in _OUTLINE_NAMES.items()
        if colour in outlines
    ]
    for quantity in (scale.quantity for scale in scales if scale.quantity.labels):
        codes = list(zip(quantity.palette, quantity.labels, strict=True))[1:]
        keys += [Patch(color=colour, label=label) for colour, label in codes]
    if bars:
        keys.append(Patch(color=colours.NO_ESTIMATE, label="No estimate"))
    if scales:
        anchor = (1, (0.42 if bars else 0.33) / figure.get_figheight())
        layout = {
            "ncols": 3 if len(bars) > 1 else 4,
            "columnspacing": 1,
            "handlelength": 1.3,
            "fontsize": _LETTER_PT if bars else _LETTER_PT - 1,  # The causes fill the width.
        }
        figure.legend(
            handles=keys, loc="center right", bbox_to_anchor=anchor, frameon=False, **layout
        )


def _lettering(axes: Axes) -> dict[str, Any]:
    return {
        "transform": axes.transAxes,
        "size": _LETTER_PT - 1,
        "path_effects": _halo(1.8, "white"),
    }


def _halo(width: float, colour: str) -> list[Any]:
    return [withStroke(linewidth=width, foreground=colour)]
