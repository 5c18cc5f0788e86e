"""The sector diagram: the patient's own gland in thirds, seen from the feet, with its lesions."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy.ndimage import gaussian_filter

from ..contrast.gland import LEVELS, Gland
from ..core.arrays import Floats
from ..core.region import Region

HEIGHT_IN = 2.1
_CELL_MM, _MARGIN_MM, _LABEL_MM = 0.5, 4.0, 4.0
_GLAND, _LESION, _LINE = "#f3e9dc", "#d1495b", "#4a4f55"
_ZONES = {
    "peripheral": _GLAND,
    "transition": "#cfe3d4",
    "central": "#cddaf0",
    "fibromuscular": "#ddd3e8",
}


def draw_sectors(figure: Figure, top_in: float, gland: Gland, lesions: Sequence[Region]) -> None:
    """Draw it `top_in` below the figure's top. The lesions are numbered from 1.

    Each third shows all that lies in it, so a lesion can appear in several.
    """
    width_in, height_in = figure.get_size_inches()
    bottom, top = 1 - (top_in + HEIGHT_IN - 0.05) / height_in, 1 - (top_in + 0.25) / height_in
    cells = figure.add_gridspec(
        1, 3, left=0.02, right=1 - 1.7 / width_in, bottom=bottom, top=top, wspace=0.05
    )
    known, gland_ras = gland.orientation_known, gland.points_ras(gland.mask)
    everything_ras = np.concatenate([gland_ras, *(each.points_ras for each in lesions)])
    reach_mm = np.abs(gland.in_own_axes_mm(everything_ras)[:, :2]).max(axis=0) + _MARGIN_MM
    edges_mm = [np.arange(-each, each + _CELL_MM, _CELL_MM) for each in reach_mm]
    centres_mm = [edges[:-1] + _CELL_MM / 2 for edges in edges_mm]

    def thickness(points_ras: Floats, level: int) -> Floats:
        own_mm = gland.in_own_axes_mm(points_ras[gland.level_of(points_ras) == level])
        return gaussian_filter(np.histogramdd(own_mm[:, :2], edges_mm)[0].T, 1.2)

    def fill(axes: Axes, counts: Floats, colour: str, share: float, edge: str | None) -> None:
        if counts.any():
            level = share * counts.max()
            axes.contourf(*centres_mm, counts, [level, np.inf], colors=[colour])
            if edge:
                axes.contour(*centres_mm, counts, [level], colors=[edge], linewidths=0.9)

    for column, level in enumerate((2, 1, 0)):
        axes = figure.add_subplot(cells[column])
        fill(axes, thickness(gland_ras, level), _GLAND, 0.08, _LINE)
        for name, zone in gland.zones.items():
            if _ZONES[name] != _GLAND:
                fill(axes, thickness(gland.points_ras(zone), level), _ZONES[name], 0.3, None)
        for line in (axes.axhline, axes.axvline):
            line(0, 0.08, 0.92, color=_LINE, linewidth=0.6, linestyle=(0, (4, 3)))
        labelled_mm: list[Floats] = []
        for number, lesion in enumerate(lesions, 1):
            points_ras = lesion.points_ras
            if (here := gland.level_of(points_ras) == level).mean() >= 0.1:
                fill(axes, thickness(points_ras, level), _LESION, 0.15, "white")
                at_mm = gland.in_own_axes_mm(points_ras[here]).mean(axis=0)[:2]
                while any(np.linalg.norm(at_mm - each) < _LABEL_MM for each in labelled_mm):
                    at_mm[0] += _LABEL_MM / 4  # Lesions can lie behind each other.
                labelled_mm.append(at_mm)
                x, y = at_mm
                box = {"boxstyle": "circle,pad=0.1", "fc": "white", "ec": _LINE, "lw": 0.5}
                axes.text(
                    x, y, str(number), size=7, weight="bold", ha="center", va="center", bbox=box
                )
        marks = zip(
            "RLAP" if known else "  AP", (0.02, 0.98, 0.5, 0.5), (0.5, 0.5, 0.97, 0.02), strict=True
        )
        for mark, x, y in marks:
            axes.text(x, y, mark, ha="center", va="center", color=_LINE, transform=axes.transAxes)
        title = LEVELS[level].capitalize() if known else ("Low z", "Middle", "High z")[level]
        axes.set(xlim=(reach_mm[0], -reach_mm[0]), ylim=(-reach_mm[1], reach_mm[1]), aspect=1)
        axes.set_title(title, size=10, pad=4)
        axes.set_axis_off()
    keys = {f"{name.capitalize()} zone": _ZONES[name] for name in gland.zones} or {"Gland": _GLAND}
    figure.legend(
        handles=[
            Patch(fc=colour, ec=_LINE, lw=0.5, label=label)
            for label, colour in (keys | {"Listed region": _LESION}).items()
        ],
        loc="center right",
        bbox_to_anchor=(1, (bottom + top) / 2),
        frameon=False,
        fontsize=9,
        handlelength=1.2,
    )
