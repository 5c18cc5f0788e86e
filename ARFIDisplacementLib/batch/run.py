"""A whole cohort, from its folder or table to `cohort.csv` and the summary page."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from ..core.errors import ArfiError
from ..core.files.outputs import replacing_files
from ..core.progress import Progress, silent
from ..core.settings import Settings
from ..executors import Executor, LocalExecutor
from .analysis import Analysis
from .case_rows import failure_row
from .case_table import cases_in_table
from .cases import (
    OUTPUT_FILES,
    SUMMARY_FILE,
    TABLE_FILE,
    CohortCase,
    cases_in_folder,
    unlisted_reads,
    unused_files,
)
from .options import ReviewOptions
from .plan import CaseTask, Plan
from .rows import FAILED, PENDING, Row, write_table
from .study.matching import MatchRule
from .study.study import Study
from .task import finished_rows, run_task
from .worklist import WORKLIST_FILE, write_worklist


@dataclass(frozen=True)
class Batch:
    """A finished run.

    `unused` are data files and segmentations that belong to no case. `study` is there if the
    cohort has a reference or several readers.
    """

    rows: list[Row]
    skipped: int
    unused: list[Path]
    table: Path
    summary: Path
    study: Study | None = None

    @property
    def failures(self) -> list[Row]:
        return [row for row in self.rows if row.status == FAILED]


def run_batch(
    cohort: str | PathLike[str],
    out: str | PathLike[str],
    settings: Settings | None = None,
    *,
    lesion: str | None = None,
    background: str | None = None,
    gland: str | None = None,
    find: bool = False,
    export: bool = False,
    verify: bool = False,
    reference_reader: str | None = None,
    min_overlap: float | None = None,
    max_distance_mm: float | None = None,
    split_by: str | None = None,
    read_options: Mapping[str, Any] | None = None,
    executor: Executor | None = None,
    quantities: Sequence[str] = (),
    range_um: tuple[float, float] | None = None,
    progress: Progress = silent,
) -> Batch:
    """Process and review a folder or CSV table of cases.

    A case that fails becomes a row with its cause. What an earlier run finished is skipped.

    Parameters
    ----------
    cohort
        A folder of cases, or a table that lists them.
    out
        Gets a folder for each case, `cohort.csv` and `summary.html`.
    settings
        By default, the CNN and Loupas are compared.
    lesion, background
        The segments to measure, wherever the table names none. The background "mirror" is each
        lesion's mirror image.
    gland
        The segment that outlines the gland, if it is not named "Prostate" or "Gland".
    find
        Also outline each case's stiff regions, as the reader "arfi find".
    verify
        Check each case on its own echoes, and add the figures to its report and its rows.
    export
        Also write each case as NIfTI files and Slicer markups.
    reference_reader
        The reader whose outlines are the truth. The others are scored against them.
    min_overlap, max_distance_mm
        Two outlines match at this intersection over union, 0.1 by default; or else if their
        centroids lie within this distance.
    split_by
        One of the user's own columns in the table. The summary is also given for each value.
    read_options
        Keywords of `read`, for every case.
    executor
        Where the cases run. By default, in processes on this machine.
    range_um
        The colour range of the reports. By default, it follows each case's data.
    progress
        Called with the fraction done and the step. It cancels the run by raising.
    """
    table, summary = Path(out, TABLE_FILE), Path(out, SUMMARY_FILE)
    out = Path(out).absolute()
    options = ReviewOptions(range_um, tuple(quantities), find, export, verify)
    cohort, read_options = Path(cohort).absolute(), read_options or {}
    cases = _cases(cohort, out, read_options)
    analysis = Analysis(reference_reader, MatchRule(min_overlap, max_distance_mm), split_by)
    analysis.check(cases, find)
    unused = unused_files(cohort, cases) if cohort.is_dir() else unlisted_reads(cases)
    plan = Plan(out, settings or Settings(method="both"), read_options, options)

    rows, tasks, skipped, inputs = {}, [], 0, [cohort]
    for case in cases:
        progress(0.0, "Checking earlier results")
        try:
            task = plan.task(case.with_segments(lesion, background, gland))
            inputs += [file for file in task.inputs if file.name.casefold() in OUTPUT_FILES]
            finished = finished_rows(task)
        except Exception as error:
            rows[case.name] = [failure_row(case, out, error)]
            continue
        rows[case.name] = finished or [Row(case.name, status=PENDING)]
        skipped += bool(finished)
        if not finished:
            tasks.append(task)

    def all_rows() -> list[Row]:
        return [row for case in cases for row in analysis.rows(case, rows[case.name])]

    def write_rows() -> None:
        with replacing_files(out, inputs=inputs, outdated=OUTPUT_FILES) as draft:
            write_table(all_rows(), draft / TABLE_FILE)

    _run(tasks, executor or LocalExecutor(), rows, out, write_rows, progress)
    with replacing_files(out, inputs=inputs, named=[WORKLIST_FILE]) as draft:
        write_worklist(cases, out, draft)
        study = analysis.write(final := all_rows(), draft)
    return Batch(final, skipped, unused, table, summary, study)


def _cases(cohort: Path, out: Path, read_options: Mapping[str, Any]) -> list[CohortCase]:
    if not cohort.exists():
        raise ArfiError(f"{cohort}: no such folder or table. Check the path.")
    cases = (
        cases_in_folder(cohort, out, read_options) if cohort.is_dir() else cases_in_table(cohort)
    )
    if not cases:
        raise ArfiError(f"{cohort}: there are no cases in it. Try 'arfi info' on one.")
    return cases


def _run(
    tasks: list[CaseTask],
    executor: Executor,
    rows: dict[str, list[Row]],
    out: Path,
    write_rows: Callable[[], None],
    progress: Progress,
) -> None:
    """Replace each task's rows as it finishes, and keep the table on disk in step."""
    threads = executor.threads_per_item(len(tasks))
    next_write = _checkpoint(write_rows)
    progress(0.0, f"0 of {len(tasks)} cases")
    try:
        with closing(executor.map(partial(run_task, threads=threads), tasks)) as outcomes:
            for done, outcome in enumerate(outcomes, start=1):
                case, error = outcome.item.case, outcome.error
                rows[case.name] = [failure_row(case, out, error)] if error else outcome.result()
                if time.monotonic() >= next_write:
                    with suppress(PermissionError):  # Excel locks the table while it shows it.
                        next_write = _checkpoint(write_rows)
                progress(done / len(tasks), f"{done} of {len(tasks)} cases")
    finally:
        _checkpoint(write_rows)


def _checkpoint(write_rows: Callable[[], None]) -> float:
    """Write the table, and say when next to: however long it grows, that stays a small cost."""
    start = time.monotonic()
    write_rows()
    return start + 10 * (time.monotonic() - start)
