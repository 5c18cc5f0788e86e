"""Room for maps. All times of a full case are gigabytes, which go to a temporary file."""

import math
import threading
import weakref
from tempfile import TemporaryFile, gettempdir
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import ArfiError

MAX_MAP_BYTES = 64 * 2**30
_MAX_BYTES_IN_MEMORY = 2**27
_BLOCK_VALUES = 2**22


class FileMap:
    """A float32 array in a temporary file. Only the part that is indexed takes memory."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape, self._lock = shape, threading.Lock()
        count = math.prod(shape)
        block = np.full(_BLOCK_VALUES, np.nan, np.float32)
        self._file = TemporaryFile()  # noqa: SIM115 (it lives as long as the map)
        weakref.finalize(self, self._file.close)
        # Filling the file now makes a full disk an error. In a mapping it would be a crash.
        for start in range(0, count, _BLOCK_VALUES):
            self._file.write(block[: count - start].data)
        self._file.flush()

    def __getitem__(self, index: Any) -> Floats:
        return np.array(self._mapping()[index])

    def __setitem__(self, index: Any, values: Floats) -> None:
        self._mapping()[index] = values

    def _mapping(self) -> Floats:
        # Mapping moves the file's position. On Windows, two threads at once would corrupt a value.
        with self._lock:
            return np.memmap(self._file, np.float32, "r+", shape=self.shape)


Map = Floats | FileMap


def empty_map(shape: tuple[int, ...]) -> Map:
    """Float32, and NaN throughout."""
    size = 4 * math.prod(shape)
    if size <= _MAX_BYTES_IN_MEMORY:
        return np.full(shape, np.nan, np.float32)
    if size > MAX_MAP_BYTES:
        raise ArfiError(
            f"A map of shape {shape} is past the limit of {MAX_MAP_BYTES // 2**30} GiB. "
            "Keep one time in place of all."
        )
    try:
        return FileMap(shape)
    except OSError as error:
        raise ArfiError(
            f"The temporary folder {gettempdir()} cannot hold a map of {size / 2**30:.1f} GiB "
            f"({error.strerror}). Free some space there, or set TMPDIR to another folder."
        ) from error
