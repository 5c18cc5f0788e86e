"""Writing into a folder without losing anything that the user has there.

The rule, for every command: an input is never touched. A file that we wrote, and that is
unchanged, may be deleted. So may a file that the user named as the output. Any other file that is
in the way moves to a subfolder `earlier-N`, and a warning says so.
"""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from os.path import lexists
from pathlib import Path

from ..errors import file_error
from ..text import caseless
from .atomic import Paths, draft_folder, explaining_failure, is_input, refuse_to_replace
from .manifest import MANIFEST_FILE, Manifest, fingerprint

_log = logging.getLogger(__name__)


@contextmanager
def replacing_files(
    folder: Path | str,
    *,
    inputs: Paths = (),
    named: Collection[str] = (),
    outdated: Collection[str] = (),
    is_run: bool = False,
    last: str = "",
) -> Iterator[Path]:
    """Yield an empty draft folder. If all goes well its files move into `folder`, all or none.

    Parameters
    ----------
    folder
        It is made if need be.
    inputs
        Every file that the command reads. If a new file would replace one, an ArfiError is raised.
    named
        Names that the user chose, as in `--out FILE`. These replace what is there.
    outdated
        Names of files that must leave, even if the draft has none of that name. With an empty
        draft, this is how to remove a file.
    is_run
        Record the new files as the folder's result. Use `result.replacing_run` for that.
    last
        The name of a file that leaves first and comes last, so that it is only ever there with
        all the others.

    Raises
    ------
    AccessError
        If a file is locked, as by Excel, or permission is denied. It is a PermissionError too.

    Examples
    --------
    >>> folder = Path("cohort")
    >>> def write_table():
    ...     with replacing_files(folder, inputs=["cases.csv"]) as draft:
    ...         (draft / "cohort.csv").write_text("case,cnr")
    >>> write_table()
    >>> write_table()  # Our own table is replaced.
    >>> _ = (folder / "cohort.csv").write_text("case,cnr,gleason")
    >>> write_table()  # The edited one is kept.
    >>> (folder / "earlier-1" / "cohort.csv").read_text()
    'case,cnr,gleason'
    """
    folder, inputs = Path(folder), list(inputs)
    with explaining_failure(folder):
        for name in named:
            refuse_to_replace(folder / name, inputs)
        with draft_folder(folder) as draft, draft_folder(folder) as trash:
            yield draft
            new = sorted((path.name for path in draft.iterdir()), key=lambda name: name == last)
            old = Manifest.read(folder)
            leaving = sorted(_leaving(folder, new, outdated, inputs), key=lambda p: p.name != last)
            shelf = next(path for n in count(1) if not lexists(path := folder / f"earlier-{n}"))
            kept = [p for p in leaving if p.name not in named and not old.is_unchanged(p)]

            gone = {*new, *(path.name for path in leaving)}
            run, others = (
                {name: mark for name, mark in group.items() if name not in gone}
                for group in (old.run, old.others)
            )
            written = {name: fingerprint(draft / name) for name in new if name not in named}
            (run if is_run else others).update(written)
            Manifest(run, others).write(draft)

            # All old files leave before any new one comes, so that a power cut leaves no mixture.
            moves = [(path, (shelf if path in kept else trash) / path.name) for path in leaving]
            moves += [(draft / name, folder / name) for name in new]
            with _moved(moves, folder):
                (draft / MANIFEST_FILE).replace(folder / MANIFEST_FILE)
    if kept:
        names = ", ".join(path.name for path in kept)
        _log.warning("Moved to %s, as they may hold your own work: %s", shelf, names)


def _leaving(folder: Path, new: list[str], outdated: Iterable[str], inputs: Paths) -> list[Path]:
    """What is in the way of the new files, or outdated. An outdated input stays."""
    for name in new:
        if is_input(folder / name, inputs):
            refuse_to_replace(folder / name, inputs)
    names = {name for name in (*new, *outdated) if lexists(folder / name)}
    # On Windows and Macs, Report.html is in the way of report.html.
    present = {path.name: path for path in folder.iterdir()}
    alike = {caseless(name) for name in names - present.keys()}
    found = (path for name, path in present.items() if name in names or caseless(name) in alike)
    return [path for path in found if not is_input(path, inputs)]


@contextmanager
def _moved(moves: list[tuple[Path, Path]], folder: Path) -> Iterator[None]:
    """Move the files. If that or the block fails, move them back."""
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            try:
                target.parent.mkdir(exist_ok=True)
                source.rename(target)
            except OSError as error:
                raise file_error(folder / source.name, error, writing=True) from error
        yield
    except BaseException:
        for source, target in reversed(begun):
            if not lexists(source):
                target.rename(source)
            if target.parent != folder:
                with suppress(OSError):
                    target.parent.rmdir()
        raise
