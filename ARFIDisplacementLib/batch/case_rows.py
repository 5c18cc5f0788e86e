"""From one case's measurements to its rows."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any

from .. import __version__
from ..contrast import Contrast
from ..contrast.cautions import depth_mm
from ..contrast.findings import Finding, Problem, Review
from ..contrast.gland import Gland, longest_diameter_mm
from ..contrast.statistics import UnmeasuredError
from ..core.errors import ArfiError
from ..core.places import place
from ..core.quantities import DISPLACEMENT, QUANTITIES
from ..core.region import Region, Segment, region_on
from ..result import Result
from ..review.facts import settings_as_text, without_folders
from ..verification import Verification
from .cases import CohortCase
from .outlines import Outlines, centre_mm, shared_volumes_mm3
from .rows import FAILED, FINDER, NO_BACKGROUND, NO_LESION, UNSEGMENTED, Row
from .verifying import verified_cells


def rows_of(
    name: str,
    reads: Sequence[Outlines],
    review: Review,
    report: str,
    found: Verification | None = None,
) -> Iterator[Row]:
    """Measured lesions come first, then reads with no lesion, then what could not be measured."""
    result = review.result
    settings = _effective_settings(result)
    shared = Row(
        name,
        time_ms=result.time_ms if result.methods else None,
        report=report,
        settings_id="s" + sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8],
        settings=settings,
    )
    by_method = [
        replace(
            shared,
            method=method,
            settings=_effective_settings(result, method),
            verified=verified_cells(found, result, method),
        )
        for method in result.methods
    ]
    places = _places(reads, review)
    read_of = {read.reading: read for read in reads}

    def of_read(row: Row, read: Outlines, lesion: str = "") -> Row:
        reading = read.reading
        return replace(
            row,
            reading=reads.index(read),
            reader=reading.reader,
            segmentation=reading.path.name,
            lesion=lesion,
            background=reading.background or "",
            **next((places[each] for each in read.lesions if each.name == lesion), {}),
        )

    for finding in review.findings:
        for row in by_method:
            row = replace(row, verified=verified_cells(found, result, row.method, finding.lesion))
            yield _measured(of_read(row, read_of[finding.reading], finding.lesion.name), finding)
    for read in reads:
        for row in (by_method or [shared]) * read.has_no_lesion:
            yield replace(of_read(row, read), background="", status=NO_LESION)
    for problem in review.problems:
        read = read_of[problem.reading]
        cause = without_folders(str(problem.error), problem.reading.files)
        is_unmeasured = isinstance(problem.error, UnmeasuredError)
        for lesion, row in product(
            _lesions_of(problem, read), by_method if is_unmeasured else [shared]
        ):
            row = of_read(row, read, lesion)
            # Nobody can mend a found region whose mirror image was not measured.
            is_expected = row.outline is not None and (
                row.reader == FINDER or not read.has_background
            )
            yield replace(row, status=NO_BACKGROUND if is_expected else FAILED, error=cause)
    if not reads:
        for row in by_method or [shared]:
            yield replace(row, status=UNSEGMENTED)


def failure_row(case: CohortCase, out: Path, error: BaseException) -> Row:
    """The table and the summary get passed on, so the cause names files without their folders."""
    cause = str(error) if isinstance(error, ArfiError) else f"{type(error).__name__}: {error}"
    paths = [case.path, case.sidecar or case.path, out / case.folder_name, *case.companions.files]
    return Row(case.name, status=FAILED, error=without_folders(cause, paths))


def _lesions_of(problem: Problem, read: Outlines) -> list[str]:
    """A problem of the whole reading is one of each of its lesions."""
    is_of_all = read.lesions and problem.lesion == (read.reading.lesion or "")
    return [each.name for each in read.lesions] if is_of_all else [problem.lesion]


def _places(reads: Sequence[Outlines], review: Review) -> dict[Segment, dict[str, Any]]:
    """Each lesion's cells that need no background."""
    result, glands = review.result, {each.reading: each.gland for each in review.findings}
    drawn = [(read.reading, lesion) for read in reads for lesion in read.lesions]
    shared_mm3, places = shared_volumes_mm3([lesion for _, lesion in drawn]).tolist(), {}
    known, grid = result.fan.orientation_known, result.grid
    for number, (reading, lesion) in enumerate(drawn):
        x, y, z = centre = centre_mm(lesion).tolist()
        cells = places[lesion] = {
            "score": lesion.score,
            "lesion_x_mm": x,
            "lesion_y_mm": y,
            "lesion_z_mm": z,
            "place": " ".join(place(centre, known).split()),
            "outline": number,
            "shared_mm3": shared_mm3[number],
        }
        if reading not in glands:
            glands[reading] = None
            with suppress(ArfiError):  # Its row has this as its cause.
                glands[reading] = reading.gland_in(reading.read(), known)
        if (region := region_on(lesion, grid.shape, grid.ijk_to_ras)).mask.any():
            cells |= _in_tissue(region, glands[reading], result.fan.probe_radius_mm)
    return places


def _in_tissue(lesion: Region, gland: Gland | None, probe_radius_mm: float) -> dict[str, Any]:
    cells: dict[str, Any] = {
        "lesion_depth_mm": depth_mm(lesion, probe_radius_mm),
        "longest_diameter_mm": longest_diameter_mm(lesion),
    }
    if gland:
        found = gland.place_of(lesion)
        cells |= {name: value for name, value in vars(found).items() if name != "is_inside"}
        cells |= {"place": str(found), "gland_volume_ml": gland.volume_ml}
    return cells


def _effective_settings(result: Result, method: str = "") -> dict[str, str]:
    """All that changes the numbers: of the whole run, or as it was applied to one method."""
    hashes = {f"{name}_sha256": digest for name, digest in result.provenance.model_sha256.items()}
    return settings_as_text(result, method) | hashes | {"version": __version__}


def _measured(row: Row, finding: Finding) -> Row:
    each = finding.contrasts[row.method]
    quantities = {
        quantity: _numbers(found)
        | {"lesion_mean": found.lesion.mean, "background_mean": found.background.mean}
        | ({"ratio": found.ratio} if QUANTITIES[quantity].is_stiffness else {})
        for quantity, by_method in finding.by_quantity.items()
        if quantity != DISPLACEMENT and (found := by_method.get(row.method) or by_method.get(""))
    }
    return replace(
        row,
        lesion=each.lesion.name,
        background=each.background.name,
        lesion_mean_um=each.lesion.mean,
        lesion_std_um=each.lesion.std,
        lesion_volume_mm3=each.lesion.volume_mm3,
        lesion_measured_share=each.lesion.measured_share,
        background_mean_um=each.background.mean,
        background_std_um=each.background.std,
        background_volume_mm3=each.background.volume_mm3,
        background_measured_share=each.background.measured_share,
        lesion_depth_mm=finding.lesion_depth_mm,
        background_depth_mm=finding.background_depth_mm,
        caution=finding.caution,
        is_softer=finding.is_softer,
        quantities=quantities,
        **_numbers(each),
    )


def _numbers(found: Contrast) -> dict[str, Any]:
    low, high = found.cnr_interval or (None, None)
    return {
        "cnr": found.cnr,
        "cnr_low": low,
        "cnr_high": high,
        "contrast": found.contrast,
        "gcnr": found.gcnr,
    }
