"""`cohort.csv`: a row for each case, reader, lesion and method."""

import csv
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from io import StringIO
from pathlib import Path
from typing import Any

from .. import __version__
from ..contrast import Contrast
from ..contrast.findings import Finding, Review
from ..contrast.readings import Reading
from ..core.errors import ArfiError
from ..core.files.atomic import atomic_file
from ..core.quantities import DISPLACEMENT
from ..result import Result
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
    quantities: dict[str, dict[str, float | None]] = field(default_factory=dict)
    """The numbers of each quantity besides displacement. They become columns such as `peak_cnr`."""

    @property
    def lesion_key(self) -> tuple[str, ...]:
        """What the rows of one lesion's methods share."""
        return self.case, self.reader, self.segmentation, self.lesion, self.background

    def numbers_of(self, quantity: str) -> Mapping[str, Any]:
        return vars(self) if quantity == DISPLACEMENT else self.quantities.get(quantity, {})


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
    by_method = {
        method: replace(shared, method=method, settings=_effective_settings(result, method))
        for method in result.methods
    }
    for finding in review.findings:
        for row in by_method.values():
            yield _measured(_of_reading(row, finding.reading), finding)
    for problem in review.problems:
        cause = without_folders(str(problem.error), [problem.reading.path])
        row = _of_reading(shared, problem.reading)
        yield replace(row, lesion=problem.lesion, status=FAILED, error=cause)
    if not case.readings:
        for row in by_method.values() or [shared]:
            yield replace(row, status=UNSEGMENTED)


def failure_row(case: CohortCase, out: Path, error: BaseException) -> Row:
    """The table and the summary get passed on, so the cause names files without their folders."""
    cause = str(error) if isinstance(error, ArfiError) else f"{type(error).__name__}: {error}"
    paths = [case.path, case.sidecar or case.path, out / case.folder_name]
    return Row(case.name, status=FAILED, error=without_folders(cause, paths))


def write_table(rows: Sequence[Row], path: Path) -> None:
    cells = [_cells(row) for row in rows]
    usual = _cells(Row(""))
    names, text = list(dict.fromkeys(name for row in (usual, *cells) for name in row)), StringIO()
    csv.writer(text).writerow(names)
    # Quotes mark what is text, for readers that would take the case 007 for a number.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_cell(row.get(name)) for name in names] for row in cells)
    # Without a byte order mark, Excel garbles every letter beyond ASCII.
    encoding = "ascii" if text.getvalue().isascii() else "utf-8-sig"
    with atomic_file(path) as draft:
        draft.write_bytes(text.getvalue().encode(encoding, errors="replace"))


def _cells(row: Row) -> dict[str, object]:
    cells = {name: value for name, value in vars(row).items() if name != "quantities"}
    for quantity, numbers in row.quantities.items():
        cells |= {f"{quantity}_{name}": value for name, value in numbers.items()}
    return cells


def _cell(value: object) -> object:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"  # A spreadsheet would run it.
    return value


def _effective_settings(result: Result, method: str = "") -> dict[str, str]:
    """All that changes the numbers: of the whole run, or as it was applied to one method."""
    hashes = {f"{name}_sha256": digest for name, digest in result.provenance.model_sha256.items()}
    return settings_as_text(result, method) | hashes | {"version": __version__}


def _of_reading(row: Row, reading: Reading) -> Row:
    return replace(
        row,
        reader=reading.reader,
        segmentation=reading.path.name,
        background=reading.background or "",
    )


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
