"""`cohort.csv`: a row for each case, reader, lesion and method."""

import csv
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from hashlib import sha256
from io import StringIO
from pathlib import Path

from .. import __version__
from ..core.errors import ArfiError
from ..core.files.atomic import atomic_file
from ..result import Result
from ..review import Finding, Reading, Review
from ..review.facts import settings_as_text, without_folders
from .cases import CohortCase

OK, UNSEGMENTED, FAILED, PENDING = "ok", "no segmentation", "failed", "pending"
_FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Row:
    """Rows with the same `settings_id` were made alike, and only those may be pooled."""

    case: str
    reader: str = ""
    segmentation: str = ""
    lesion: str = ""
    background: str = ""
    method: str = ""
    status: str = OK
    error: str = ""
    cnr: float | None = None
    cnr_low: float | None = None
    cnr_high: float | None = None
    contrast: float | None = None
    gcnr: float | None = None
    lesion_mean_um: float | None = None
    lesion_std_um: float | None = None
    lesion_volume_mm3: float | None = None
    lesion_measured_share: float | None = None
    background_mean_um: float | None = None
    background_std_um: float | None = None
    background_volume_mm3: float | None = None
    background_measured_share: float | None = None
    time_ms: float | None = None
    report: str = ""
    settings_id: str = ""
    settings: dict[str, str] = field(default_factory=dict)


def rows_of(case: CohortCase, review: Review, report: str) -> Iterator[Row]:
    result = review.result
    settings = _effective_settings(result)
    shared = Row(
        case.name,
        time_ms=result.time_ms if result.methods else None,
        report=report,
        settings_id="s" + sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8],
        settings=settings,
    )
    for finding in review.findings:
        yield from _measured(_of_reading(shared, finding.reading), finding)
    for problem in review.problems:
        cause = without_folders(str(problem.error), [problem.reading.path])
        row = _of_reading(shared, problem.reading)
        yield replace(row, lesion=problem.lesion, status=FAILED, error=cause)
    if not case.readings:
        for method in result.methods or ("",):
            yield replace(shared, method=method, status=UNSEGMENTED)


def failure_row(case: CohortCase, out: Path, error: BaseException) -> Row:
    """The table and the summary get passed on, so the cause names files without their folders."""
    cause = str(error) if isinstance(error, ArfiError) else f"{type(error).__name__}: {error}"
    paths = [case.path, case.sidecar or case.path, out / case.folder_name]
    return Row(case.name, status=FAILED, error=without_folders(cause, paths))


def write_table(rows: Sequence[Row], path: Path) -> None:
    names, text = [column.name for column in fields(Row)], StringIO()
    csv.writer(text).writerow(names)
    # Quotes mark what is text, for readers that would take the case 007 for a number.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_cell(getattr(row, name)) for name in names] for row in rows)
    # Without a byte order mark, Excel garbles every letter beyond ASCII.
    encoding = "ascii" if text.getvalue().isascii() else "utf-8-sig"
    with atomic_file(path) as draft:
        draft.write_bytes(text.getvalue().encode(encoding, errors="replace"))


def _cell(value: object) -> object:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"  # A spreadsheet would run it.
    return value


def _effective_settings(result: Result) -> dict[str, str]:
    """All that changes the numbers."""
    hashes = {f"{name}_sha256": digest for name, digest in result.provenance.model_sha256.items()}
    return settings_as_text(result) | hashes | {"version": __version__}


def _of_reading(row: Row, reading: Reading) -> Row:
    return replace(
        row,
        reader=reading.reader,
        segmentation=reading.path.name,
        background=reading.background or "",
    )


def _measured(row: Row, finding: Finding) -> Iterator[Row]:
    for method, each in finding.contrasts.items():
        low, high = each.cnr_interval or (None, None)
        yield replace(
            row,
            lesion=each.lesion.name,
            background=each.background.name,
            method=method,
            cnr=each.cnr,
            cnr_low=low,
            cnr_high=high,
            contrast=each.contrast,
            gcnr=each.gcnr,
            lesion_mean_um=each.lesion.mean,
            lesion_std_um=each.lesion.std,
            lesion_volume_mm3=each.lesion.volume_mm3,
            lesion_measured_share=each.lesion.measured_share,
            background_mean_um=each.background.mean,
            background_std_um=each.background.std,
            background_volume_mm3=each.background.volume_mm3,
            background_measured_share=each.background.measured_share,
        )
