"""What is made of one case's result: found regions, numbers, the report and the export."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..core.errors import ArfiError
from ..core.files.manifest import Manifest
from ..core.files.outputs import replacing_files
from ..core.region import Segment
from ..core.volume import Volume
from ..figures.beside import Beside
from ..formats.transform import onto_case
from ..result import Result
from ..review import review_case
from ..review.export import export_case
from ..review.patient_page import beside_layer
from ..review.report import BESIDE_TITLE, write_review
from .case_rows import failure_row, rows_of
from .cases import Companions
from .finder import found_outlines, gland_of
from .outlines import Outlines, open_outlines
from .plan import CaseTask
from .rows import Row
from .verifying import verified

EXPORT_FOLDER = "export"
_REPORT_FILE = "report.html"


def review_into(
    task: CaseTask, result: Result, draft: Path, threads: int
) -> tuple[list[Row], list[Path]]:
    """Give the rows and the exported files. A bad gland or MRI fails alone, and the reads stay."""
    case, options, failures = task.case, task.options, []
    reads, gland, beside = open_outlines(case.readings), None, None
    try:
        if options.find or not any(read.lesions for read in reads):  # The report then searches.
            gland = gland_of(case, reads, result)
        if options.find:
            reads.append(found_outlines(result, gland, draft))
    except ArfiError as error:
        failures.append(error)
    try:
        beside = _beside(case.companions, result)
    except ArfiError as error:
        failures.append(error)
    found = None
    try:
        found = verified(task, result, draft, threads) if options.verify else None
    except ArfiError as error:
        failures.append(error)
    readings = dict.fromkeys(read.reading for read in reads if not read.has_no_lesion)
    review = review_case(result, readings, threads, quantities=options.quantities)
    write_review(
        review,
        draft / _REPORT_FILE,
        case.title,
        options.range_um,
        gland=gland,
        beside=beside,
        verification=found,
    )
    report = f"{task.folder.name}/{_REPORT_FILE}"
    rows = list(rows_of(case.name, reads, review, report, found))
    rows += [replace(failure_row(case, task.folder.parent, e), report=report) for e in failures]
    return rows, _export(task, result, reads)


def _beside(files: Companions, result: Result) -> Beside | None:
    if not files.beside:
        if files.beside_transform or files.case_transform:
            raise ArfiError("A transform needs a volume to move. Fill in the column 'beside'.")
        return None
    transform = onto_case(files.beside_transform, files.case_transform)
    volume = Volume.read(files.beside)
    moved = replace(volume, ijk_to_ras=transform @ volume.ijk_to_ras)
    return beside_layer(result, moved, files.beside_title or BESIDE_TITLE)


def _export(task: CaseTask, result: Result, reads: list[Outlines]) -> list[Path]:
    """Outlines are named for their readers. Without the option, an earlier export is removed."""
    folder = task.folder / EXPORT_FOLDER
    if not task.options.export:
        if earlier := Manifest.read(folder).others:
            with replacing_files(folder, inputs=task.inputs, outdated=list(earlier)):
                pass
        return []

    def named(segments: Iterable[Segment], read: Outlines) -> list[Segment]:
        return [replace(s, name=f"{read.reading.reader} {s.name}".strip()) for s in segments]

    files = {(read.reading.reader, read.reading.path): read for read in reads}
    segments = [each for read in files.values() for each in named(read.drawn, read)]
    lesions = [each for read in reads for each in named(read.lesions, read)]
    return export_case(result, folder, segments, lesions=lesions, inputs=task.inputs)
