"""Long work, as generators that the presenter steps. Each touches the scene only at its end.

Closing one cancels it, so neither a failure nor a cancel leaves a trace.
"""

import json
from collections.abc import Callable, Generator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..colours import DISPLACEMENT_RANGE_UM
from ..errors import ArfiError
from ..result import Result
from ..settings import Settings
from ..worker import Job, tasks
from . import lesions
from .archive import Archive
from .case import Case
from .display import limits_of
from .layers import main_names

Activity = Generator[tuple[float, str], None, Any]
"""Yields the fraction done and the current step."""
CaseOf = Callable[[Path], Case]
"""Gives a file's case, which is new unless the file is already open."""

_JOB_SHARE = 0.95


def open_acquisition(path: Path, reading: Mapping[str, Any], case_of: CaseOf) -> Activity:
    # Arrays and paths become what a saved scene can hold.
    plain = json.dumps(dict(reading), default=_plain)
    reading = {key: value for key, value in json.loads(plain).items() if value is not None}
    summary = yield from _in_child(tasks.summarize, path, reading)
    case = case_of(path)
    case.update(source=str(path), reading=reading, summary=summary)
    return case


def open_result(path: Path, case_of: CaseOf) -> Activity:
    archive = Archive()
    yield from _in_child(tasks.copy_result, path, archive.path)
    result, volumes = yield from _converted(archive)
    case = case_of(path)
    case.update(settings=asdict(result.settings))
    case.take(archive, result, volumes)
    return case


def open_sample(phantom: str, path: Path, sizes: Mapping[str, Any], case_of: CaseOf) -> Activity:
    yield from _in_child(tasks.simulate, phantom, path, dict(sizes))
    return (yield from open_acquisition(path, {}, case_of))


def estimate(case: Case, settings: Settings, comparison: str = "") -> Activity:
    state, archive = case.state, Archive()
    if not state.source:
        raise ArfiError(f"{case.name} is a stored result. Open its acquisition to estimate again.")
    yield from _in_child(tasks.process, Path(state.source), state.reading, settings, archive.path)
    result, volumes = yield from _converted(archive)
    if case.node.GetScene():
        case.update(settings=asdict(settings))
        case.take(archive, result, volumes)
        if comparison:
            case.compare(comparison)
    return case


def report(case: Case, path: Path, then: Callable[[Path], None]) -> Activity:
    case.measure()
    pairs = [
        (lesions.in_result_frame(case, lesion), lesions.in_result_frame(case, background))
        for (lesion, background), row in zip(lesions.pairs(case).items(), case.measurements, strict=True)
        if background and row.by_method
    ]
    archive, time_ms = case.archive, case.state.time_ms
    shown = [limits_of(case.volume(method)) for method in case.result.methods]
    range_um = shown[0] if shown else DISPLACEMENT_RANGE_UM
    yield from _in_child(tasks.report, archive.path, path, pairs, time_ms, range_um)
    then(path)


def _in_child(task: Callable[..., Any], *arguments: Any) -> Activity:
    with Job(task, *arguments) as job:
        while job.running:
            fraction, step = job.progress
            yield _JOB_SHARE * fraction, step
        return job.outcome()


def _converted(archive: Archive) -> Activity:
    """One volume at a time, so that the GUI gets its turn in between."""
    result, volumes = Result.load(archive.path), {}
    for name in main_names(result):
        yield _JOB_SHARE, "Making volumes"
        volumes[name] = result.volume(name)
    yield 1.0, "Making volumes"
    return result, volumes


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
