"""Finding the files that belong together, whatever the letter case of their names."""

import errno
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from fnmatch import fnmatchcase
from pathlib import Path

from ..core.errors import ArfiError, file_error, is_locked
from ..core.text import caseless

_OF_DAMAGE = (None, errno.EINVAL)


def located(path: Path) -> Path:
    """The file of that name in any letter case, or `path` itself if there is none."""
    if path.exists() or path.parent == path:
        return path
    folder = located(path.parent)
    entries = folder.iterdir() if folder.is_dir() else ()
    return next((entry for entry in entries if caseless(entry.name) == caseless(path.name)), path)


def listing(folder: Path) -> list[Path]:
    """What is not hidden, with numbers in order of value: plane_2 before plane_10."""
    return by_name((path for path in folder.iterdir() if not path.name.startswith(".")), r"(\d+)")


def matching_files(pattern: Path) -> list[Path]:
    """Those that a name with * or ? stands for."""
    if not re.search(r"[*?]", pattern.name) or not pattern.parent.is_dir():
        return []
    return [
        f for f in listing(pattern.parent) if fnmatchcase(caseless(f.name), caseless(pattern.name))
    ]


def renamed(path: Path, pattern: str, other: str) -> Path | None:
    """The file named by `other`, if `path` fits `pattern`. Each * in both is the same text."""
    match = re.fullmatch(re.escape(pattern).replace(r"\*", "(.*)"), path.name, re.IGNORECASE)
    return match and located(path.with_name(other.replace("*", "{}").format(*match.groups())))


def by_name(paths: Iterable[Path], number: str) -> list[Path]:
    """Sorted, with what matches the pattern `number` compared by its value."""

    def order(path: Path) -> list[str | Decimal]:
        parts = re.split(number, caseless(path.name))
        return [Decimal(part) if index % 2 else part for index, part in enumerate(parts)]

    return sorted(paths, key=order)


def check_present(path: Path) -> None:
    with naming(path):
        if not path.exists():
            raise ArfiError("there is no such file or folder.")
        if not path.is_dir() and path.stat().st_size == 0:
            raise ArfiError("the file is empty. Copy or export it again.")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Give every failure to read `path` as an error that starts with its name."""
    try:
        yield
    except ArfiError as error:
        if str(error).startswith(f"{path}: "):
            raise
        raise type(error)(f"{path}: {error}") from error
    except (ImportError, MemoryError):
        raise
    except Exception as error:
        # A damaged offset gives EINVAL, and parsers raise errors of almost any other type.
        if isinstance(error, OSError) and (is_locked(error) or error.errno not in _OF_DAMAGE):
            raise file_error(path, error) from error
        cause = f"the file is truncated or damaged ({error}). Copy or export it again."
        if re.search("required filter|plugin|can't open directory", str(error)):
            cause = "it uses a compression that HDF5 does not include. Save it with gzip, or none."
        raise ArfiError(f"{path}: {cause}") from error
