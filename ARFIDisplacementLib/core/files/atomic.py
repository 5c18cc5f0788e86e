"""Writes that either finish or leave the destination as it was."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def atomic_file(destination: Path) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `destination` on success."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=destination.parent, prefix=".writing-") as scratch:
        draft = Path(scratch, destination.name)
        try:
            yield draft
        except OSError as error:
            if error.errno and not error.filename:  # As for a full disk.
                error.filename = str(destination)
            raise
        draft.replace(destination)
