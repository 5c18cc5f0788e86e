"""Writes that either finish or leave the destination as it was."""

import os
import re
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import ArfiError, file_error

# Short, as Windows allows 260 characters in a path. Release 0.1 used the longer form.
_DRAFT_NAME = re.compile(r"\.arfi-([0-9a-f]{6}|draft-\w{8})")
_ABANDONED_AFTER_S = 24 * 3600

Paths = Iterable[str | os.PathLike[str]]


@contextmanager
def atomic_file(destination: Path, inputs: Paths = ()) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `destination` on success.

    This is for a file that the user named, as in `--out FILE`. It is refused at once if it is
    one of `inputs`. For files whose names we choose, use `outputs.replacing_files`.
    """
    if _DRAFT_NAME.fullmatch(destination.parent.name):  # The whole folder is a draft already.
        yield destination
        return
    with explaining_failure(destination):
        refuse_to_replace(destination, inputs)
        with draft_folder(destination.parent) as draft:
            yield draft / destination.name
            (draft / destination.name).replace(destination)


def refuse_to_replace(destination: Path, inputs: Paths = ()) -> None:
    """Raise an ArfiError if `destination` is one of `inputs`, or is not an ordinary file."""
    if is_input(destination, inputs):
        raise ArfiError(
            f"{destination}: this is part of the input, and the output would replace it. "
            "Write somewhere else."
        )
    if destination.exists() and not destination.is_file():
        raise ArfiError(f"{destination}: this is a folder or a device. Name a file to write.")


def is_input(path: Path, inputs: Paths) -> bool:
    """Whether `path` is an input or a folder that holds one, under any name or link."""
    for each in map(Path, inputs):
        for place in (each, *each.absolute().parents, *Path(os.path.realpath(each)).parents):
            with suppress(OSError):
                if path.samefile(place):
                    return True
    return False


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """A hidden, empty folder in `parent`. If `parent` is new and stays empty, it goes too.

    On Windows, a folder from `tempfile` would make its files readable by their author alone,
    and would be tried two billion times where permission is denied.
    """
    new_parents = [folder for folder in (parent, *parent.parents) if not folder.exists()]
    draft = parent / f".arfi-{secrets.token_hex(3)}"
    try:
        parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_drafts(parent)
        draft.mkdir()
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            with suppress(OSError):  # Windows may keep it while a deleted file is still open.
                os.utime(draft, (0, 0))  # The next write then removes it.
    finally:
        for folder in new_parents[:1]:  # Those above may be about to serve another process.
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def explaining_failure(destination: Path) -> Iterator[None]:
    """Turn a failure to write into an ArfiError with its cause and cure."""
    try:
        yield
    except (ArfiError, BrokenPipeError):
        raise
    except OSError as error:
        if isinstance(error.filename, str):
            failed, folder = Path(error.filename).absolute(), destination.absolute()
            is_draft = any(map(_DRAFT_NAME.fullmatch, failed.parts))
            if not (is_draft or failed.is_relative_to(folder) or folder.is_relative_to(failed)):
                raise file_error(failed, error) from error  # An input that is read as we go.
        raise file_error(destination, error, writing=True) from error


def _remove_abandoned_drafts(folder: Path) -> None:
    """A killed run cannot remove its own draft."""
    for draft in folder.glob(".arfi-*"):
        with suppress(OSError):
            is_old = time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_S
            if is_old and _DRAFT_NAME.fullmatch(draft.name):
                shutil.rmtree(draft)
