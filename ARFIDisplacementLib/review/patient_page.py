"""The patient's page: the lesions' table, the sector diagram, and a slice through each lesion.

It opens the report, and is also saved alone as a picture.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from textwrap import fill

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .. import __version__, figures
from ..contrast.patient import Entry, Patient
from ..core import colours
from ..core.errors import ArfiError
from ..core.files.atomic import atomic_file
from ..core.places import place
from ..core.quantities import BMODE, CORRECTED, DISPLACEMENT, QUANTITIES, SHEAR_WAVE_SPEED
from ..core.region import Region, Segment, region_on
from ..core.volume import Volume
from ..estimators import method_title
from ..figures import Backdrop, Layer, Tile
from ..figures.beside import Beside
from ..result import Result
from . import sectors
from .page import RESEARCH_NOTICE, number

PICTURE_SUFFIXES = (".png", ".pdf")
_MAX_PICTURED = 3
_HEADINGS = (
    *("", "Region", "Place", "Longest,\nmm", "Volume,\nmm³", "Depth,\nmm", "To capsule,\nmm"),
    *("Corrected\ncontrast", "CNR", "Corrected\nCNR"),
)
# In the picture: where each column starts, or for numbers ends, as a share of the width.
_COLUMNS = (0.02, 0.05, 0.21, 0.53, 0.61, 0.675, 0.77, 0.85, 0.90, 0.98)
_LINE_IN, _NOTE_LETTERS = 0.17, 125


@dataclass(frozen=True, eq=False)
class PatientPage:
    """`problems` say which lesions could not be measured. `layers` are by quantity."""

    result: Result
    patient: Patient
    backdrop: Backdrop
    layers: Mapping[str, Layer]
    beside: Beside | None = None
    problems: tuple[str, ...] = ()

    @property
    def table(self) -> list[tuple[str, ...]]:
        """The headings, then a row for each entry."""
        rows = [(str(n), *self._cells(each)) for n, each in enumerate(self.patient.entries, 1)]
        return [_HEADINGS, *rows] if rows else []

    @property
    def cautions(self) -> list[str]:
        return [
            f"Caution for {n}: {each.finding.caution}"
            for n, each in enumerate(self.patient.entries, 1)
            if each.finding and each.finding.caution
        ]

    @property
    def summary(self) -> str:
        gland, entries = self.patient.gland, self.patient.entries
        parts = [
            f"The gland is {gland.volume_ml:.1f} ml." if gland else "The gland is not outlined."
        ]
        if self.patient.was_searched and entries:
            parts.append(
                "These stiff regions were found automatically, and their contrast is against "
                "their surroundings. Benign tissue can be stiff too."
            )
        elif self.patient.was_searched:
            parts.append("No stiff region stands out where there is an estimate.")
        if entries:
            parts.append(
                f"The numbers are from {method_title(self.result.methods[0])}. Corrected "
                "displacement is divided by that of ordinary tissue at the same depth."
            )
        if len(entries) > _MAX_PICTURED:
            parts.append(f"The slices are those of the first {_MAX_PICTURED}.")
        return " ".join(parts)

    def figure(self, heading_in: float = 0.0) -> Figure:
        """The diagram and the slices, below `heading_in` of free room."""
        gland, entries = self.patient.gland, self.patient.entries
        layers = self._layers()
        rows = [self._row(layers, n, each) for n, each in enumerate(entries[:_MAX_PICTURED], 1)]
        figure = figures.draw_sheet(
            self.backdrop,
            rows or [self._row(layers)],
            heading_in=heading_in + sectors.HEIGHT_IN * bool(gland),
        )
        if gland:
            sectors.draw_sectors(figure, heading_in, gland, [each.region for each in entries])
        return figure

    def save(self, path: Path, title: str) -> None:
        """With its words, as PNG or PDF by the suffix."""
        known = self.result.fan.orientation_known
        opening = "Simulated data. " * ("simulated" in self.result.provenance.read_notes)
        opening += "The orientation is unknown, so any view may be mirrored. " * (not known)
        if self.result.methods:
            opening += f"Displacement {self.result.time_ms:.3g} ms after the push. "
        widths = (3, 20, 30, *[99] * (len(_HEADINGS) - 3))
        blocks: list[tuple[tuple[str, ...], str]] = [
            ((fill(opening + self.summary, _NOTE_LETTERS),), "black")
        ]
        blocks += [(tuple(map(fill, row, widths)), "black") for row in self.table[1:]]
        blocks[1:1] = [(row, "0.35") for row in self.table[:1]]
        blocks += [
            ((fill(each, _NOTE_LETTERS),), "#a11616") for each in (*self.cautions, *self.problems)
        ]
        heights_in = [_LINE_IN * (1.4 + max(c.count("\n") for c in cells)) for cells, _ in blocks]
        tops_in = 0.65 + np.cumsum([0, *heights_in])
        with figures.figure_style():
            figure = self.figure(tops_in[-1] + 0.05)

            def write(x: float, top_in: float, text: str, **style: object) -> None:
                y = 1 - top_in / figure.get_figheight()
                figure.text(x, y, text, {"size": 9, "va": "top"} | style, parse_math=False)

            write(0.02, 0.2, fill(title, 48, max_lines=1), size=14, weight="bold")
            write(
                0.98, 0.18, f"{RESEARCH_NOTICE}\nARFIDisplacement {__version__}", ha="right", size=8
            )
            for (cells, colour), top_in, end_in in zip(blocks, tops_in, tops_in[1:], strict=False):
                for column, (x, cell) in enumerate(zip(_COLUMNS, cells, strict=False)):
                    write(x, top_in, cell, color=colour, ha="right" if column > 2 else "left")
                if len(cells) > 1:
                    y = 1 - (end_in - 0.05) / figure.get_figheight()
                    figure.add_artist(Line2D([0.02, 0.98], [y, y], color="0.8", linewidth=0.6))
            with atomic_file(path) as draft:
                figure.savefig(draft, dpi=figures.DPI, format=path.suffix[1:].lower())

    def _cells(self, entry: Entry) -> tuple[str, ...]:
        region, reader = entry.region, entry.finding.reading.reader if entry.finding else ""
        cnrs = (entry.measured(quantity) for quantity in (DISPLACEMENT, CORRECTED))
        return (
            f"{region.name} ({reader})" if reader else region.name,
            str(entry.place or place(region.centre_ras, self.result.fan.orientation_known)),
            number(entry.longest_diameter_mm, ".1f"),
            number(region.volume_mm3, ".0f"),
            number(entry.depth_mm, ".1f"),
            number(entry.place.capsule_distance_mm if entry.place else None, ".1f"),
            number(entry.contrast, "+.0%"),
            *(number(each.cnr if each else None) for each in cnrs),
        )

    def _layers(self) -> list[Layer]:
        layers = [Layer(self.result.title(BMODE))] if BMODE in self.result.maps else []
        layers += [
            replace(self.layers[quantity], title=QUANTITIES[quantity].title)
            for quantity in (CORRECTED, SHEAR_WAVE_SPEED.quantity)
            if quantity in self.layers
        ]
        return [*layers, *filter(None, [self.beside])]

    def _row(self, layers: list[Layer], n: int = 0, entry: Entry | None = None) -> list[Tile]:
        """Axial, and for a lone layer also coronal, through an entry or else the middle."""
        backdrop, outlines = self.backdrop, list(self._gland_outline)
        point_ras = entry.region.central_point_ras if entry else None
        if entry and entry.finding:
            outlines.append((entry.finding.background, colours.HEALTHY))
        if entry:
            outlines.append(
                (entry.region, colours.LESION if entry.finding else colours.STIFF_REGION)
            )
        cuts = figures.through(backdrop.fan, backdrop.grid, point_ras)[
            : 2 if len(layers) < 2 else 1
        ]
        return [
            Tile(
                f"{n} · " * bool(n) + f"{layer.title}, {cut.place}"
                if layer is layers[0]
                else layer.title,
                layer,
                cut,
                tuple(outlines),
            )
            for cut in cuts
            for layer in layers
        ]

    @cached_property
    def _gland_outline(self) -> list[tuple[Region, colours.Colour]]:
        gland, grid = self.patient.gland, self.result.grid
        segments = [Segment("Gland", gland.mask, gland.ijk_to_ras)] if gland else []
        return [(region_on(each, grid.shape, grid.ijk_to_ras), colours.GLAND) for each in segments]


def beside_layer(result: Result, volume: Volume, title: str) -> Beside:
    """It is an error if the volume lies elsewhere, as one that was never registered does."""
    layer = Beside(title, volume=volume)
    sparse = Volume(result.swept[::4, ::4, ::4], result.grid.ijk_to_ras @ np.diag([4, 4, 4, 1]))
    if np.isnan(layer.at(sparse.points_ras(sparse.array))).all():
        raise ArfiError(
            "The volume to show beside this case lies outside its sweep. Register the two in "
            "Slicer, and give that transform."
        )
    return layer
