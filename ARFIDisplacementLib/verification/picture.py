"""The planted lesions, and what each method made of them."""

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from ..core.errors import ArfiError
from ..core.quantities import DISPLACEMENT, QUANTITIES
from ..figures import figure_style
from ..figures.style import NotebookFigure
from .record import Verification, title_of

_WIDTH_INCHES, _MAX_TILE_INCHES = 10.0, 3.2
_NO_ESTIMATE = "#56657a"


def draw_lesions(found: Verification) -> Figure:
    """A column for the truth and for each method, and a row for each run of a narrow image."""
    if not found.example_um.size:
        raise ArfiError("There is no picture, since the image is too small for planted lesions.")
    rows, columns = found.example_um.shape[:2]
    left, right, top, bottom = found.extent_mm
    tile_inches = (_WIDTH_INCHES - 1.2) / columns * (bottom - top) / abs(right - left)
    size = _WIDTH_INCHES, rows * (min(tile_inches, _MAX_TILE_INCHES) + 0.15) + 0.7
    low, high = np.nanpercentile(found.example_um[:, 0], [1, 99])
    quantity = QUANTITIES[DISPLACEMENT]
    colours = ListedColormap(quantity.palette).with_extremes(bad=_NO_ESTIMATE)
    with figure_style():
        figure = NotebookFigure(size, layout="compressed")
        tiles = figure.subplots(rows, columns, squeeze=False, sharex=True, sharey=True)
        for at, tile in np.ndenumerate(tiles):
            image = tile.imshow(
                found.example_um[at].T,
                cmap=colours,
                vmin=min(low, 0),
                vmax=high,
                extent=(left, right, bottom, top),
                interpolation="nearest",
            )
            tile.set(xlabel="Lateral (mm)", ylabel="Depth (mm)")
            tile.label_outer()
        for tile, title in zip(tiles[0], ["Planted", *map(title_of, found.methods)], strict=True):
            tile.set_title(title)
        figure.colorbar(image, ax=tiles, label=quantity.title_with_unit, aspect=20 * rows)
    return figure
