"""The result folder: the files of exactly one run, beside whatever the user keeps there."""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from ..core.errors import ArfiError
from ..core.progress import Progress, silent
from ..executors.threads import available_cores, in_order
from .names import RESULT_FILE, possible_files
from .result import Result

_MANIFEST = ".arfi-run.json"
_SCRATCH_PREFIX = ".arfi-draft-"
_ABANDONED_AFTER_S = 24 * 3600
_FILES_AT_ONCE = 2  # One is converted while the other is written. More would only take memory.
_MADE_LATER_FROM_A_RUN = {"scene.mrb", "report.html"}


def write_folder(
    result: Result, folder: Path | str, progress: Progress = silent, threads: int | None = None
) -> None:
    """Replace the run in `folder` with `result.h5` and a NRRD file for every volume."""
    with replacing_run(folder) as draft:
        write_files(result, draft, progress, threads)


def write_files(
    result: Result, draft: Path, progress: Progress = silent, threads: int | None = None
) -> None:
    """Write a result's files into the draft of `replacing_run`."""
    threads = threads or available_cores()
    at_once = min(threads, _FILES_AT_ONCE)

    def write(name: str) -> None:
        if name == RESULT_FILE:
            result.save(draft / name)
        else:
            result.volume(name, threads=threads // at_once).write(draft / f"{name}.nrrd")

    names = [RESULT_FILE, *result.names]
    progress(0, "Writing volumes")
    with closing(in_order(write, names, at_once)) as written:
        for done, _ in enumerate(written, 1):
            progress(done / len(names), "Writing volumes")


@contextmanager
def replacing_run(folder: Path | str) -> Iterator[Path]:
    """Yield an empty draft folder, whose files replace the earlier run's if all goes well.

    Only files that are as the earlier run left them are deleted. One that was changed since,
    or that is in the way, moves to a subfolder `earlier-N`. Other files stay.
    """
    folder = Path(folder)
    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_drafts(folder)
        with TemporaryDirectory(dir=folder, prefix=_SCRATCH_PREFIX) as scratch:
            draft = Path(scratch, "new")
            draft.mkdir()
            yield draft
            _swap(draft, folder, trash=Path(scratch))
    except OSError as error:
        raise ArfiError(
            f"{folder}: the result could not be written ({error.strerror or error}). Earlier "
            "results are intact. Free some space, or choose another folder."
        ) from error
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # Only a failure leaves it empty.


def _swap(draft: Path, folder: Path, trash: Path) -> None:
    new = {path.name: _fingerprint(path) for path in draft.iterdir()}
    (draft / _MANIFEST).write_text(json.dumps({"version": 1, "files": new}))
    old = _recorded_files(folder)
    # A folder that was copied or unzipped may have lost its manifest.
    leaving = {*old, *new, *possible_files()}
    if old or (folder / RESULT_FILE).exists():
        leaving |= _MADE_LATER_FROM_A_RUN
    shelf = next(path for n in count(1) if not (path := folder / f"earlier-{n}").exists())

    # All old files leave before any new one comes, and result.h5 is there only with the rest,
    # so that not even a power cut leaves a mixture.
    moves = []
    for path in sorted(folder.iterdir(), key=lambda path: path.name != RESULT_FILE):
        if path.name == _MANIFEST or old.get(path.name) == _fingerprint(path):
            moves.append((path, trash / path.name))
        elif path.name.lower() in leaving:
            shelf.mkdir(exist_ok=True)
            moves.append((path, shelf / path.name))
    for name in [_MANIFEST, *sorted(new, key=lambda name: name == RESULT_FILE)]:
        moves.append((draft / name, folder / name))
    _move_all_or_none(moves)


def _move_all_or_none(moves: list[tuple[Path, Path]]) -> None:
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.rename(source)
        raise


def _recorded_files(folder: Path) -> dict[str, list[int]]:
    try:
        return dict(json.loads((folder / _MANIFEST).read_text())["files"])
    except (FileNotFoundError, ValueError, KeyError):
        return {}


def _fingerprint(path: Path) -> list[int]:
    status = path.lstat()
    return [status.st_size, status.st_mtime_ns]


def _remove_abandoned_drafts(folder: Path) -> None:
    """A killed run cannot clear up after itself."""
    for scratch in folder.glob(f"{_SCRATCH_PREFIX}*"):
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > _ABANDONED_AFTER_S:
                shutil.rmtree(scratch)
