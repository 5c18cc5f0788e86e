"""From one case's measurements to its rows."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from .. import __version__
from ..contrast import Contrast
from ..contrast.findings import Finding, Problem, Review
from ..core.errors import ArfiError
from ..core.quantities import DISPLACEMENT
from ..core.region import Segment
from ..figures.places import place
from ..result import Result
from ..review.facts import settings_as_text, without_folders
from .cases import CohortCase
from .outlines import Outlines, centre_mm, shared_volumes_mm3
from .rows import FAILED, NO_BACKGROUND, NO_LESION, UNSEGMENTED, Row


def rows_of(name: str, reads: Sequence[Outlines], review: Review, report: str) -> Iterator[Row]:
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
        replace(shared, method=method, settings=_effective_settings(result, method))
        for method in result.methods
    ]
    places = _places([lesion for read in reads for lesion in read.lesions], result)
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
            yield _measured(of_read(row, read_of[finding.reading], finding.lesion.name), finding)
    for read in reads:
        for row in (by_method or [shared]) * read.has_no_lesion:
            yield replace(of_read(row, read), background="", status=NO_LESION)
    for problem in review.problems:
        read = read_of[problem.reading]
        cause = without_folders(str(problem.error), [problem.reading.path])
        for lesion in _lesions_of(problem, read):
            row = of_read(shared, read, lesion)
            is_known = row.outline is not None and not read.has_background
            yield replace(row, status=NO_BACKGROUND if is_known else FAILED, error=cause)
    if not reads:
        for row in by_method or [shared]:
            yield replace(row, status=UNSEGMENTED)


def failure_row(case: CohortCase, out: Path, error: BaseException) -> Row:
    """The table and the summary get passed on, so the cause names files without their folders."""
    cause = str(error) if isinstance(error, ArfiError) else f"{type(error).__name__}: {error}"
    paths = [case.path, case.sidecar or case.path, out / case.folder_name]
    return Row(case.name, status=FAILED, error=without_folders(cause, paths))


def _lesions_of(problem: Problem, read: Outlines) -> list[str]:
    """A problem of the whole reading is one of each of its lesions."""
    is_of_all = read.lesions and problem.lesion == (read.reading.lesion or "")
    return [each.name for each in read.lesions] if is_of_all else [problem.lesion]


def _places(lesions: list[Segment], result: Result) -> dict[Segment, dict[str, Any]]:
    shared_mm3, places = shared_volumes_mm3(lesions).tolist(), {}
    for number, lesion in enumerate(lesions):
        x, y, z = centre = centre_mm(lesion).tolist()
        places[lesion] = {
            "score": lesion.score,
            "lesion_x_mm": x,
            "lesion_y_mm": y,
            "lesion_z_mm": z,
            "place": " ".join(place(centre, result.fan.orientation_known).split()),
            "outline": number,
            "shared_mm3": shared_mm3[number],
        }
    return places


def _effective_settings(result: Result, method: str = "") -> dict[str, str]:
    """All that changes the numbers: of the whole run, or as it was applied to one method."""
    hashes = {f"{name}_sha256": digest for name, digest in result.provenance.model_sha256.items()}
    return settings_as_text(result, method) | hashes | {"version": __version__}


def _measured(row: Row, finding: Finding) -> Row:
    each = finding.contrasts[row.method]
    quantities = {
        quantity: _numbers(found)
        | {"lesion_mean": found.lesion.mean, "background_mean": found.background.mean}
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
