"""Room for maps. All times of a full case are gigabytes, which go to a temporary file."""

import math
import os
import shutil
import threading
import weakref
from io import BytesIO
from tempfile import TemporaryFile, gettempdir
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import ArfiError
from ..core.files.chunks import picked_ranges
from ..core.quantities import QUANTITIES, MapKey, Quantity
from ..result.stored_maps import pack_plane, unpack_plane

MAX_MAP_BYTES = 64 * 2**30
_MAX_BYTES_IN_MEMORY = 2**27
_PACKED_SHARE = 0.5  # More than noisy displacement needs.


class FileMap:
    """A float32 array of (..., line, sample) in a temporary file. It is set by whole planes.

    They are packed as `result.h5` has them, so saving only copies their bytes. Given a quantity,
    they are rounded to its step. Planes that were never set are NaN.
    """

    def __init__(self, shape: tuple[int, ...], quantity: Quantity | None = None) -> None:
        self.shape, self.quantity = shape, quantity
        self._numbers = np.arange(math.prod(shape[:-2])).reshape(shape[:-2])
        self._offsets_and_sizes: dict[int, tuple[int, list[int]]] = {}
        self._lock = threading.Lock()
        try:
            self._file = TemporaryFile(buffering=0)  # noqa: SIM115 (it lives as long as the map)
        except OSError as error:
            raise self._no_room(error.strerror) from error
        weakref.finalize(self, self._file.close)
        if shutil.disk_usage(gettempdir()).free < _PACKED_SHARE * 4 * math.prod(shape):
            raise self._no_room("too little space is free")

    def __getitem__(self, index: Any) -> Floats:
        if picked_ranges(self.shape, index) is None:
            return self[()][index]
        index, leading = np.index_exp[index], self._numbers.ndim
        numbers, in_plane = self._numbers[index[:leading]], (*index[leading:], ...)
        part_shape = np.broadcast_to(0, self.shape[-2:])[in_plane].shape
        values = np.empty((*numbers.shape, *part_shape), np.float32)
        for place, number in np.ndenumerate(numbers):
            values[place] = unpack_plane(self._read(number), *self.shape[-2:])[in_plane]
        return values

    def __setitem__(self, index: Any, values: Floats) -> None:
        numbers = self._numbers[index]
        planes = np.broadcast_to(values, (*numbers.shape, *self.shape[-2:]))
        for place, number in np.ndenumerate(numbers):
            self._write(number, pack_plane(planes[place], self.quantity))

    def packed(self, place: tuple[int, ...]) -> list[bytes]:
        return self._read(self._numbers[place])

    def _read(self, number: int) -> list[bytes]:
        if number not in self._offsets_and_sizes:
            return pack_plane(np.full(self.shape[-2:], np.nan, np.float32), None)
        offset, sizes = self._offsets_and_sizes[number]
        with self._lock:
            self._file.seek(offset)
            stored = BytesIO(self._file.read(sum(sizes)))
        return [stored.read(size) for size in sizes]

    def _write(self, number: int, packed: list[bytes]) -> None:
        left = memoryview(b"".join(packed))
        try:
            with self._lock:
                offset = self._file.seek(0, os.SEEK_END)
                while left:
                    left = left[self._file.write(left) :]
        except OSError as error:
            raise self._no_room(error.strerror) from error
        self._offsets_and_sizes[number] = offset, [len(each) for each in packed]

    def _no_room(self, cause: str | None) -> ArfiError:
        return ArfiError(
            f"The temporary folder {gettempdir()} cannot hold a map of "
            f"{4 * math.prod(self.shape) / 2**30:.1f} GiB ({cause}). "
            "Free some space there, or set TMPDIR to another folder."
        )


Map = Floats | FileMap


def empty_map(shape: tuple[int, ...], key: MapKey | None = None) -> Map:
    """Float32, and NaN throughout. Given its key, one too large for memory may be rounded."""
    size = 4 * math.prod(shape)
    if size > MAX_MAP_BYTES:
        raise ArfiError(
            f"A map of shape {shape} is past the limit of {MAX_MAP_BYTES // 2**30} GiB. "
            "Keep one time in place of all."
        )
    if size <= _MAX_BYTES_IN_MEMORY:
        return np.full(shape, np.nan, np.float32)
    return FileMap(shape, QUANTITIES[key.quantity] if key else None)
