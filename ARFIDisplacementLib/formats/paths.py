"""Finding the files that belong together, whatever the letter case of their names."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import ArfiError


def folded(name: str) -> str:
    """Macs store accented letters decomposed, and Windows ignores case."""
    return unicodedata.normalize("NFC", name).casefold()


def located(path: Path) -> Path:
    """The file of that name in any letter case, or `path` itself if there is none."""
    if path.exists() or path.parent == path:
        return path
    folder = located(path.parent)
    entries = folder.iterdir() if folder.is_dir() else ()
    return next((entry for entry in entries if folded(entry.name) == folded(path.name)), path)


def listing(folder: Path) -> list[Path]:
    """What is not hidden, with numbers in order of value: plane_2 before plane_10."""

    def order(path: Path) -> list[str | int]:
        parts = re.split(r"(\d+)", folded(path.name))
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    return sorted((p for p in folder.iterdir() if not p.name.startswith(".")), key=order)


def check_present(path: Path) -> None:
    if not path.exists():
        raise ArfiError(f"{path}: there is no such file or folder.")
    if not path.is_dir() and path.stat().st_size == 0:
        raise ArfiError(f"{path}: the file is empty. Copy or export it again.")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Give every failure to read `path` as an error that starts with its name."""
    try:
        yield
    except ArfiError as error:
        if str(error).startswith(f"{path}: "):
            raise
        raise ArfiError(f"{path}: {error}") from error
    except (PermissionError, FileNotFoundError) as error:
        raise ArfiError(f"{path}: it cannot be opened ({error}).") from error
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # Parsers raise errors of almost any type on a damaged file.
        raise ArfiError(
            f"{path}: the file is truncated or damaged ({error}). Copy or export it again."
        ) from error
