"""The work on one case. It records each finished stage in the case's folder, stamp last."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..core.errors import ArfiError
from ..core.files.outputs import replacing_files
from ..pipeline import process
from ..result import Result, replacing_run, write_files
from .case_review import EXPORT_FOLDER, review_into
from .cases import FOUND_FILE
from .plan import CaseTask
from .rows import FAILED, Row

_RESULT_RECORD = ".arfi-batch-result.json"
_REVIEW_RECORD = ".arfi-batch-review.json"
_RECORD_VERSION = 1


def finished_rows(task: CaseTask) -> list[Row] | None:
    """The rows of an earlier run, if nothing that they rest on has changed or gone."""
    record = _current(task.folder / _REVIEW_RECORD, task.review_stamp)
    if not record or not _current(task.folder / _RESULT_RECORD, task.result_stamp):
        return None
    rows = [Row(**row) for row in record["rows"]]
    return None if any(row.status == FAILED for row in rows) else rows


def run_task(task: CaseTask, threads: int) -> list[Row]:
    """Process the case unless its result is current, then measure it and write its report."""
    if _current(task.folder / _RESULT_RECORD, task.result_stamp):
        result = Result.load(task.folder)
    else:
        result = _process(task, threads)
    with replacing_files(
        task.folder,
        inputs=task.inputs,
        named=[_REVIEW_RECORD],
        outdated=[FOUND_FILE],
        last=_REVIEW_RECORD,
    ) as draft:
        rows, exported = review_into(task, result, draft, threads)
        files = {file.name: file for file in draft.iterdir()}
        files |= {f"{EXPORT_FOLDER}/{file.name}": file for file in exported}
        _record(draft / _REVIEW_RECORD, task.review_stamp, files, list(map(asdict, rows)))
    return rows


def _process(task: CaseTask, threads: int) -> Result:
    with task.source.read() as acquisition:
        result = process(acquisition, task.settings, threads=threads)
    with replacing_run(task.folder, task.inputs) as draft:
        write_files(result, draft, threads=threads)
        _record(
            draft / _RESULT_RECORD, task.result_stamp, {file.name: file for file in draft.iterdir()}
        )
    return result.rounded()  # So that a later run, which loads it, measures the same.


def _record(path: Path, stamp: str, files: Mapping[str, Path], rows: Any = None) -> None:
    sizes = {name: file.stat().st_size for name, file in files.items()}
    record = {"version": _RECORD_VERSION, "stamp": stamp, "sizes": sizes, "rows": rows}
    path.write_text(json.dumps(record))


def _current(path: Path, stamp: str) -> dict[str, Any] | None:
    """The record, if it has this stamp and its files are all there."""
    try:
        record = json.loads(path.read_text())
        is_newer = record["version"] > _RECORD_VERSION
        sizes = {} if is_newer else record["sizes"]
        is_whole = all((path.parent / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError, KeyError):
        return None
    if is_newer:
        raise ArfiError(f"{path.parent}: a newer release wrote this. Update ARFIDisplacement.")
    return record if is_whole and record["stamp"] == stamp else None
