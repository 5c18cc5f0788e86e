"""Which tile of a sheet shows which layer and which cut."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from ..core.arrays import Floats
from .cuts import Cut, through
from .layers import Backdrop, Layer
from .sheet import Tile, draw_sheet

Rows = list[list[Tile]]


def draw_slices(backdrop: Backdrop, layers: Sequence[Layer], point_ras: Floats | None) -> Figure:
    """Each layer through a point, or else through the middle of the grid."""
    cuts = through(backdrop.fan, backdrop.grid, point_ras)
    return draw_sheet(backdrop, rows_through(backdrop, layers, cuts))


def rows_through(backdrop: Backdrop, layers: Sequence[Layer], cuts: Sequence[Cut]) -> Rows:
    """A row for each layer, and a column for each cut. A lone cut has its layers side by side."""
    cuts = [cut.cropped(*cut.extent_of(backdrop.imaged)) for cut in cuts]
    if len(cuts) == 1:
        return side_by_side(layers, cuts[0])
    titles = [[layer.title] + [""] * (len(cuts) - 1) for layer in layers]
    titles[0] = [f"{layers[0].title} · {cuts[0].view}", *(cut.view for cut in cuts[1:])]
    return [
        [Tile(title, layer, cut) for title, cut in zip(row, cuts, strict=True)]
        for row, layer in zip(titles, layers, strict=True)
    ]


def side_by_side(layers: Sequence[Layer], cut: Cut) -> Rows:
    return wrapped([Tile(layer.title, layer, cut) for layer in layers], 3)


def wrapped(tiles: list[Tile], columns: int) -> Rows:
    return [tiles[start : start + columns] for start in range(0, len(tiles), columns)]
