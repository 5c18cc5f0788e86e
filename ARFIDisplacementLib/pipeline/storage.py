"""Room for maps. All times of a full case are gigabytes, which go to a temporary file."""

import math
import shutil
import threading
import weakref
from tempfile import TemporaryFile, gettempdir
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import ArfiError
from ..core.files.chunks import picked_ranges

MAX_MAP_BYTES = 64 * 2**30
_MAX_BYTES_IN_MEMORY = 2**27


class FileMap:
    """A float32 array of (..., line, sample) in a temporary file. It is set by whole planes.

    Planes lie in the file in the order in which they were first set. The others are NaN.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape, self._lock = shape, threading.Lock()
        self._numbers = np.arange(math.prod(shape[:-2])).reshape(shape[:-2])
        self._offsets: dict[int, int] = {}
        try:
            self._file = TemporaryFile(buffering=0)  # noqa: SIM115 (it lives as long as the map)
        except OSError as error:
            raise self._no_room(error.strerror) from error
        weakref.finalize(self, self._file.close)
        if shutil.disk_usage(gettempdir()).free < 4 * math.prod(shape):
            raise self._no_room("too little space is free")

    def __getitem__(self, index: Any) -> Floats:
        if picked_ranges(self.shape, index) is None:
            return self[()][index]
        index, leading = np.index_exp[index], self._numbers.ndim
        numbers = self._numbers[index[:leading]]
        plane = np.empty(self.shape[-2:], np.float32)
        part = plane[(*index[leading:], ...)]
        values = np.empty((*numbers.shape, *part.shape), np.float32)
        for place, number in np.ndenumerate(numbers):
            self._read(number, plane)
            values[place] = part
        return values

    def __setitem__(self, index: Any, values: Floats) -> None:
        numbers = self._numbers[index]
        planes = np.broadcast_to(values, (*numbers.shape, *self.shape[-2:]))
        for place, number in np.ndenumerate(numbers):
            self._write(number, np.ascontiguousarray(planes[place], np.float32))

    def _read(self, number: int, plane: Floats) -> None:
        with self._lock:
            if number in self._offsets:
                self._file.seek(self._offsets[number])
                self._file.readinto(plane.data)
            else:
                plane.fill(np.nan)

    def _write(self, number: int, plane: Floats) -> None:
        try:
            with self._lock:
                self._file.seek(self._offsets.setdefault(number, len(self._offsets) * plane.nbytes))
                left = plane.data.cast("B")
                while left:
                    left = left[self._file.write(left) :]
        except OSError as error:
            raise self._no_room(error.strerror) from error

    def _no_room(self, cause: str | None) -> ArfiError:
        return ArfiError(
            f"The temporary folder {gettempdir()} cannot hold a map of "
            f"{4 * math.prod(self.shape) / 2**30:.1f} GiB ({cause}). "
            "Free some space there, or set TMPDIR to another folder."
        )


Map = Floats | FileMap


def empty_map(shape: tuple[int, ...]) -> Map:
    """Float32, and NaN throughout."""
    size = 4 * math.prod(shape)
    if size > MAX_MAP_BYTES:
        raise ArfiError(
            f"A map of shape {shape} is past the limit of {MAX_MAP_BYTES // 2**30} GiB. "
            "Keep one time in place of all."
        )
    return FileMap(shape) if size > _MAX_BYTES_IN_MEMORY else np.full(shape, np.nan, np.float32)
