"""Finding the files that belong together, whatever the letter case of their names."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from fnmatch import fnmatchcase
from pathlib import Path

from ..core.errors import ArfiError

_COUNT = r"(\d+)"
_SIGNED_DECIMAL = r"((?:(?<![^\W_])-)?\d+(?:\.\d+)?)"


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
    return _by_name((path for path in folder.iterdir() if not path.name.startswith(".")), _COUNT)


def matching_files(pattern: Path) -> list[Path]:
    """Those that a name with * or ? stands for."""
    if not re.search(r"[*?]", pattern.name) or not pattern.parent.is_dir():
        return []
    return [f for f in listing(pattern.parent) if fnmatchcase(folded(f.name), folded(pattern.name))]


def check_order(planes: list[Path]) -> None:
    """Names such as a_-2 and a_1.25 sort one way as counts and another way as angles."""
    for one, other in zip(planes, _by_name(planes, _SIGNED_DECIMAL), strict=True):
        if one != other:
            raise ArfiError(
                f"it is not clear whether {one.name} or {other.name} comes first. Number the "
                'planes 1, 2, 3, or list them in order: data = ["first", "second"].'
            )


def _by_name(paths: Iterable[Path], number: str) -> list[Path]:
    def order(path: Path) -> list[str | Decimal]:
        parts = re.split(number, folded(path.name))
        return [Decimal(part) if index % 2 else part for index, part in enumerate(parts)]

    return sorted(paths, key=order)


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
        raise type(error)(f"{path}: {error}") from error
    except (PermissionError, FileNotFoundError) as error:
        raise ArfiError(f"{path}: it cannot be opened ({error}).") from error
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # Parsers raise errors of almost any type on a damaged file.
        raise ArfiError(
            f"{path}: the file is truncated or damaged ({error}). Copy or export it again."
        ) from error
