"""Slices through volumes, drawn over B-mode. Reports and `Result.plot` share them."""

from .cuts import Cut, contact_sheet, through
from .layers import Backdrop, Layer, layer_of
from .rows import draw_slices, rows_through, side_by_side, wrapped
from .sheet import Tile, draw_sheet
from .style import DPI, figure_style

__all__ = [
    "DPI",
    "Backdrop",
    "Cut",
    "Layer",
    "Tile",
    "contact_sheet",
    "draw_sheet",
    "draw_slices",
    "figure_style",
    "layer_of",
    "rows_through",
    "side_by_side",
    "through",
    "wrapped",
]
