"""The report of one case."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from .. import figures
from ..contrast.findings import Finding, Problem, Review, review_case
from ..contrast.gland import Gland
from ..contrast.patient import patient_of
from ..contrast.readings import Reading, read_gland
from ..contrast.statistics import MostlyUnmeasuredError
from ..core.arrays import Floats
from ..core.errors import ArfiError
from ..core.files.atomic import refuse_to_replace
from ..core.progress import Progress, part_of, silent
from ..core.quantities import CAUSE
from ..core.volume import Volume
from ..executors.threads import in_background
from ..figures import Backdrop, Layer, Tile, draw_sheet, figure_style
from ..figures.beside import Beside
from ..result import Result
from ..verification import Verification, stored_beside
from .facts import facts_of, without_folders
from .layers import backdrop_of, displacement_layers, quantity_layer
from .page import embedded, write_page
from .patient_page import PICTURE_SUFFIXES, PatientPage, beside_layer
from .plots import displacement_curves, plane_quality
from .verification import verification_section

BESIDE_TITLE = "Other volume"
_CONTACT_COLUMNS = 4
_Source = Reading | str | PathLike[str]


def write_report(
    result: Result | str | PathLike[str],
    out: str | PathLike[str],
    segmentations: Iterable[_Source] | _Source = (),
    *,
    quantities: Iterable[str] = (),
    gland: Gland | str | PathLike[str] | None = None,
    beside: Volume | str | PathLike[str] | None = None,
    beside_transform: Floats | None = None,
    beside_title: str = BESIDE_TITLE,
    verification: Verification | None = None,
    title: str = "",
    time_ms: float | None = None,
    include_paths: bool = False,
    range_um: tuple[float, float] | None = None,
    progress: Progress = silent,
) -> Review:
    """Write a case's pictures and numbers as one self-contained HTML page.

    Parameters
    ----------
    result : Result or path
        A result, or its folder.
    out : path
        The `.html` file to write. A `.png` or `.pdf` gets the patient's page alone.
    segmentations : paths or Readings, optional
        One for each reader. Without any, the page shows the stiff regions and a contact sheet.
    quantities : iterable of str, optional
        More to show and measure, such as "correlation". Those that describe the tissue always are.
    gland : path or Gland, optional
        The outline of the gland, for segmentations that name none of their own.
    beside : Volume or path, optional
        Another volume to show on the patient's page, such as MRI, under `beside_title`.
    beside_transform : ndarray, shape (4, 4), optional
        Moves that volume onto the case, in RAS. `formats.transform.read_transform` reads Slicer's.
    verification : Verification, optional
        What `verify` found on this case. By default, the one in the result's folder, if any.
    title : str, optional
    time_ms : float, optional
        One of the times that the result kept.
    include_paths : bool
        Also show paths and the acquisition's own notes, which can identify a patient.
    range_um : tuple of float, optional
        The displacement at the ends of the colour scale. By default, they follow the data.

    Returns
    -------
    Review
        The numbers on the page. Its `problems` are lesions of which under half was measured.
    """
    if Path(out).suffix.lower() not in (".html", ".htm", *PICTURE_SUFFIXES):
        raise ArfiError(
            f"{out}: a report is a web page. Give a name that ends in .html, "
            "or in .png or .pdf for its first page."
        )
    if beside is None and beside_transform is not None:
        raise ArfiError("A transform needs a volume to move. Give that too (--beside).")
    check_range(range_um)
    stored = None
    if not isinstance(result, Result):
        refuse_to_replace(Path(out), [stored := Path(result)])
        result = Result.load(Path(result))
    if time_ms is not None:
        result = result.at(time_ms)
    if verification and not verification.describes(result):
        raise ArfiError("The verification is of another case, time or settings. Verify again.")
    if isinstance(segmentations, Reading | str | PathLike):
        segmentations = [segmentations]
    readings = [each if isinstance(each, Reading) else Reading(each) for each in segmentations]
    if gland is not None and not isinstance(gland, Gland):
        gland = read_gland(gland, result.fan.orientation_known)
    readings = [replace(each, gland=each.gland or gland) for each in readings]
    refuse_to_replace(Path(out), [file for each in readings for file in each.files])
    if beside is not None:
        beside = beside if isinstance(beside, Volume) else Volume.read(Path(beside))
        moved = np.eye(4) if beside_transform is None else beside_transform
        beside = replace(beside, ijk_to_ras=moved @ beside.ijk_to_ras)
    layer = beside_layer(result, beside, beside_title) if beside else None
    progress(0.0, "Measuring")
    review = review_case(result, _numbered(readings), quantities=quantities)
    for problem in review.problems:
        if not isinstance(problem.error, MostlyUnmeasuredError):
            raise problem.error
    write_review(
        review,
        Path(out),
        title,
        range_um,
        include_paths,
        part_of(progress, 0.3, 1.0),
        gland=gland,
        beside=layer,
        verification=verification or (stored_beside(result, stored) if stored else None),
    )
    return review


def check_range(range_um: tuple[float, float] | None) -> None:
    if range_um is not None and not (np.isfinite(range_um).all() and range_um[0] < range_um[1]):
        raise ArfiError(
            f"The colour range must run from low to high, such as 0 10, not {range_um}."
        )


def write_review(
    review: Review,
    out: Path,
    title: str,
    range_um: tuple[float, float] | None = None,
    include_paths: bool = False,
    progress: Progress = silent,
    *,
    gland: Gland | None = None,
    beside: Beside | None = None,
    verification: Verification | None = None,
) -> None:
    """Write the page of a case that is already measured. Its problems are listed on it."""
    result, title = review.result, title or "ARFI case report"
    problems = tuple(map(_described, review.problems))
    # Drawing is mostly Python, which leaves a core for the search for stiff regions.
    with in_background(lambda: patient_of(review, gland)) as patient, figure_style():
        backdrop = backdrop_of(result)
        others = {quantity: quantity_layer(result, quantity) for quantity in review.quantities}
        if out.suffix.lower() in PICTURE_SUFFIXES:
            PatientPage(result, patient(), backdrop, others, beside, problems).save(out, title)
            return
        layers, lesions = displacement_layers(review, range_um), []
        for done, finding in enumerate(review.findings):
            progress(done / len(review.findings), "Drawing the report")
            lesions.append(_lesion_section(result, backdrop, layers, others, finding))
        sheets = {} if lesions else _contact_sheets(backdrop, layers, others.values())
        quality = embedded(plane_quality(result)) if result.methods else None
        missing_shares = result.missing_shares()
        causes = [quantity_layer(result, CAUSE.quantity)] if missing_shares else []
        cause_sheets = _contact_sheets(backdrop, [], causes)
        first_page = PatientPage(result, patient(), backdrop, others, beside, problems)
        first_picture = embedded(first_page.figure(), "jpeg")
        verified = verification_section(verification, review) if verification else None
    write_page(
        "report.html",
        out,
        title=title,
        first_page=first_page,
        first_picture=first_picture,
        review=review,
        result=result,
        lesions=lesions,
        verification=verified,
        sheets=sheets,
        quality=quality,
        missing_shares=missing_shares,
        cause_sheets=cause_sheets,
        facts=facts_of(result, include_paths),
        include_paths=include_paths,
    )
    progress(1.0, "Drawing the report")


def _described(problem: Problem) -> str:
    reading = problem.reading
    cause = without_folders(str(problem.error), reading.files).removeprefix(
        f"{reading.path.name}: "
    )
    return (
        f"Not measured ({reading.reader}): {cause}" if reading.reader else f"Not measured: {cause}"
    )


def _numbered(readings: list[Reading]) -> list[Reading]:
    """Several files without readers' names are told apart by their order."""
    paths = list(dict.fromkeys(reading.path for reading in readings))
    if len(paths) < 2:
        return readings
    return [
        replace(each, reader=each.reader or f"Segmentation {paths.index(each.path) + 1}")
        for each in readings
    ]


def _lesion_section(
    result: Result,
    backdrop: Backdrop,
    layers: list[Layer],
    others: dict[str, Layer],
    finding: Finding,
) -> dict[str, Any]:
    cuts = figures.through(result.fan, result.grid, finding.lesion.central_point_ras)

    def picture(layers: list[Layer]) -> str:
        rows = figures.rows_through(backdrop, layers, cuts)
        return embedded(draw_sheet(backdrop, rows, (finding.lesion, finding.background)), "jpeg")

    has_curves = len(result.times_ms) > 1
    return {
        "finding": finding,
        "cuts": cuts,
        "views": picture(layers),
        "other_views": {quantity: picture([layer]) for quantity, layer in others.items()},
        "curves": embedded(displacement_curves(result, finding)) if has_curves else None,
    }


def _contact_sheets(
    backdrop: Backdrop, layers: list[Layer], others: Iterable[Layer]
) -> dict[str, str]:
    """A sheet for each layer, by its heading. A lone slice shows all of `layers` on one."""
    cuts, sheets = figures.contact_sheet(backdrop.fan, backdrop.grid), {}
    if len(cuts) == 1 and layers:
        sheets[cuts[0].name], layers = figures.side_by_side(layers, cuts[0]), []
    for layer in [*layers, *others]:
        tiles = [Tile(cut.name, layer, cut) for cut in cuts]
        sheets[layer.title] = figures.wrapped(tiles, _CONTACT_COLUMNS)
    return {title: embedded(draw_sheet(backdrop, rows), "jpeg") for title, rows in sheets.items()}
