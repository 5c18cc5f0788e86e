"""The shape and type of each array in a MAT file up to v7, without loading its values."""

import zlib
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

_FILE_HEADER_BYTES, _VARIABLE_HEADER_BYTES = 128, 4096
_COMPRESSED, _COMPLEX_FLAG, _NUMERIC_CLASSES = 15, 0x800, range(6, 16)
_TYPES = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    9: "f8",
    12: "i8",
    13: "u8",
}


class Header(NamedTuple):
    """`dtype` is of the kind that SciPy loads, and None unless the array holds numbers."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any] | None


def read_headers(path: Path) -> dict[str, Header]:
    """SciPy cannot list a file that holds an object, such as a string, a date or a table, so it is
    shown the start of one variable at a time."""
    from scipy.io import whosmat

    headers = {}
    with path.open("rb") as file:
        file_header = file.read(_FILE_HEADER_BYTES)
        word = np.dtype("<u4" if file_header.endswith(b"IM") else ">u4")
        while tag := file.read(8):
            kind, size = np.frombuffer(tag, word, 2).tolist()
            end = file.tell() + size
            start = file.read(min(size, _VARIABLE_HEADER_BYTES))
            with suppress(TypeError):  # An object has no shape.
                for name, shape, _ in whosmat(BytesIO(file_header + tag + start)):
                    plain = _inflated(start) if kind == _COMPRESSED else tag + start
                    words = np.frombuffer(plain, word, len(plain) // 4).tolist()
                    headers[name] = Header(shape, _dtype(words))
            file.seek(end)
        if file.tell() > path.stat().st_size:
            raise EOFError("it ends within a variable")
    return {name: header for name, header in headers.items() if not name.startswith("__")}


def _inflated(start: bytes) -> bytes:
    return zlib.decompressobj().decompress(start, _VARIABLE_HEADER_BYTES)


def _dtype(words: list[int]) -> np.dtype[Any] | None:
    """An array's tag is followed by its flags, its shape, its name and its real values."""
    flags, at = words[4], 6
    if flags & 0xFF not in _NUMERIC_CLASSES:
        return None
    for _ in "shape", "name":  # An element of up to 4 bytes has its size in the tag's upper half.
        at += 2 if words[at] >> 16 else 2 + 2 * -(-words[at + 1] // 8)
    if stored := _TYPES.get(words[at] & 0xFFFF):
        return np.result_type(stored, np.complex64 if flags & _COMPLEX_FLAG else stored)
    return None
