"""The report of one case."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..core.colours import DISPLACEMENT_RANGE_UM
from ..core.errors import ArfiError
from ..core.progress import Progress, part_of, silent
from ..result import Result
from . import cuts
from .facts import facts_of, without_folders
from .findings import Finding, Problem, Review, review_case
from .layers import Layer, layers_of
from .page import embedded, figure_style, write_page
from .plots import displacement_curves, plane_quality
from .readings import Reading
from .sheet import Tile, draw_sheet

_CONTACT_COLUMNS = 4
_Source = Reading | str | PathLike[str]


def write_report(
    result: Result | str | PathLike[str],
    out: str | PathLike[str],
    segmentations: Iterable[_Source] | _Source = (),
    *,
    title: str = "",
    time_ms: float | None = None,
    include_paths: bool = False,
    range_um: tuple[float, float] = DISPLACEMENT_RANGE_UM,
    progress: Progress = silent,
) -> Review:
    """Write one self-contained HTML page, and return the numbers on it.

    `result` may be its folder. A segmentation is a file, or a `Reading` that also names its
    reader and segments; without any, the page shows a contact sheet. `time_ms` chooses among
    the times that the result kept. Paths and a file's own notes can identify a patient, so none
    appears without `include_paths`.

    >>> write_report("result", "report.html", ["case.seg.nrrd"])  # doctest: +SKIP
    """
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise ArfiError(f"{out}: a report is a web page. Give a name that ends in .html.")
    check_range(range_um)
    if not isinstance(result, Result):
        result = Result.load(Path(result))
    if time_ms is not None:
        result = result.at(time_ms)
    if isinstance(segmentations, Reading | str | PathLike):
        segmentations = [segmentations]
    readings = [each if isinstance(each, Reading) else Reading(each) for each in segmentations]
    progress(0.0, "Measuring")
    review = review_case(result, _numbered(readings))
    if review.problems:
        raise review.problems[0].error
    write_review(review, Path(out), title, range_um, include_paths, part_of(progress, 0.3, 1.0))
    return review


def check_range(range_um: tuple[float, float]) -> None:
    if not (np.isfinite(range_um).all() and range_um[0] < range_um[1]):
        raise ArfiError(
            f"The colour range must run from low to high, such as 0 10, not {range_um}."
        )


def write_review(
    review: Review,
    out: Path,
    title: str,
    range_um: tuple[float, float],
    include_paths: bool = False,
    progress: Progress = silent,
) -> None:
    """Write the page of a case that is already measured. Its problems are listed on it."""
    result, layers = review.result, layers_of(review, range_um)
    lesions = []
    with figure_style():
        for done, finding in enumerate(review.findings):
            progress(done / len(review.findings), "Drawing the report")
            lesions.append(_lesion_section(review, layers, finding))
        sheets = {} if lesions else _contact_sheets(review, layers)
        quality = embedded(plane_quality(result)) if result.methods else None
    write_page(
        "report.html",
        out,
        title=title or "ARFI case report",
        review=review,
        result=result,
        lesions=lesions,
        sheets=sheets,
        quality=quality,
        problems=[(each, _cause(each)) for each in review.problems],
        facts=facts_of(result, include_paths),
        include_paths=include_paths,
    )
    progress(1.0, "Drawing the report")


def _cause(problem: Problem) -> str:
    path = problem.reading.path
    return without_folders(str(problem.error), [path]).removeprefix(f"{path.name}: ")


def _numbered(readings: list[Reading]) -> list[Reading]:
    """Several files without readers' names are told apart by their order."""
    paths = list(dict.fromkeys(reading.path for reading in readings))
    if len(paths) < 2:
        return readings
    return [
        replace(each, reader=each.reader or f"Segmentation {paths.index(each.path) + 1}")
        for each in readings
    ]


def _lesion_section(review: Review, layers: list[Layer], finding: Finding) -> dict[str, Any]:
    result, views = review.result, cuts.through(review.result, finding.lesion)
    views = [cut.cropped(*cut.extent_of(review.imaged)) for cut in views]
    rows = _side_by_side(layers, views[0]) if len(views) == 1 else _row_for_each(layers, views)
    has_curves = len(result.times_ms) > 1
    return {
        "finding": finding,
        "cuts": views,
        "extent_mm": np.ptp(finding.lesion.points_ras, axis=0) + result.grid.spacing_mm,
        "views": embedded(draw_sheet(review, rows, finding), "jpeg"),
        "curves": embedded(displacement_curves(result, finding)) if has_curves else None,
    }


def _row_for_each(layers: list[Layer], views: list[cuts.Cut]) -> list[list[Tile]]:
    """The first column names the layers, and the first row the views."""
    titles = [[layer.title] + [""] * (len(views) - 1) for layer in layers]
    titles[0] = [f"{layers[0].title} · {views[0].view}", *(cut.view for cut in views[1:])]
    return [
        [Tile(title, layer, cut) for title, cut in zip(row, views, strict=True)]
        for row, layer in zip(titles, layers, strict=True)
    ]


def _contact_sheets(review: Review, layers: list[Layer]) -> dict[str, str]:
    """A sheet for each layer, by its heading. A lone slice shows all its layers on one."""
    slices = cuts.contact_sheet(review.result)
    if len(slices) == 1:
        sheets = {slices[0].name: _side_by_side(layers, slices[0])}
    else:
        sheets = {
            layer.title: _wrapped([Tile(cut.name, layer, cut) for cut in slices], _CONTACT_COLUMNS)
            for layer in layers
        }
    return {heading: embedded(draw_sheet(review, rows), "jpeg") for heading, rows in sheets.items()}


def _side_by_side(layers: list[Layer], cut: cuts.Cut) -> list[list[Tile]]:
    return _wrapped([Tile(layer.title, layer, cut) for layer in layers], 3)


def _wrapped(tiles: list[Tile], columns: int) -> list[list[Tile]]:
    return [tiles[start : start + columns] for start in range(0, len(tiles), columns)]
