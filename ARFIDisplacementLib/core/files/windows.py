"""Two things that Linux and macOS do by themselves, and Windows has to be asked for."""

import locale
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

_locale_lock = threading.RLock()
_SHARE_READ_WRITE_DELETE = 7


@contextmanager
def utf8_file_names() -> Iterator[None]:
    """Let C++ libraries open a path such as `Müller`.

    ITK and MRML pass it to the C runtime as UTF-8, which python.exe reads in a legacy code page.
    """
    if sys.platform != "win32":
        yield
        return
    with _locale_lock:
        previous = locale.setlocale(locale.LC_CTYPE)
        locale.setlocale(locale.LC_CTYPE, ".UTF8")
        try:
            yield
        finally:
            locale.setlocale(locale.LC_CTYPE, previous)


def open_shared(path: Path) -> BinaryIO:
    """Open a file for reading, and leave others free to rename, extend or delete it."""
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        try:
            handle = _winapi.CreateFile(
                str(path), _winapi.GENERIC_READ, _SHARE_READ_WRITE_DELETE, 0,
                _winapi.OPEN_EXISTING, 0, 0,
            )  # fmt: skip
        except OSError as error:
            error.filename = str(path)
            raise
        return os.fdopen(msvcrt.open_osfhandle(handle, os.O_RDONLY), "rb", buffering=0)
    return path.open("rb", buffering=0)
