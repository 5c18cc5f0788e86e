"""The maps in `result.h5`: float32, rounded so that they compress, in chunks of a few lines."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import h5py
import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..core.arrays import Floats
from ..core.errors import ArfiError
from ..core.files import chunks
from ..core.files.shared_hdf5 import SharedHdf5
from ..core.progress import Progress
from ..core.quantities import QUANTITIES, MapKey, Quantity
from ..executors.threads import for_each

_CHUNK_LINES = 84  # At most. A curve or a profile then unpacks only a part of each plane.


class Sliceable(Protocol):
    """A NumPy array, or one that is read from a file as it is sliced."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    def __getitem__(self, index: Any, /) -> Any: ...


def write_map(
    group: h5py.Group, key: MapKey, values: Sliceable, progress: Progress, threads: int | None
) -> None:
    """`values` are ([time,] plane, line, sample)."""
    quantity, (*_, lines, samples) = QUANTITIES[key.quantity], values.shape
    chunk_lines = math.ceil(lines / math.ceil(lines / _CHUNK_LINES))
    chunk_shape = (*[1] * (len(values.shape) - 2), chunk_lines, samples)
    dataset = group.create_dataset(
        key.name, values.shape, "<f4", chunks=chunk_shape, **chunks.PACKED
    )
    dataset.attrs.update(key._asdict(), unit=quantity.unit)

    def write_plane(place: tuple[int, ...]) -> None:
        plane = np.zeros((lines + -lines % chunk_lines, samples), np.float32)
        plane[:lines] = values[place]
        quantity.round_in_place(plane)
        for first in range(0, lines, chunk_lines):
            chunks.write_chunk(dataset, (*place, first, 0), plane[first : first + chunk_lines])

    times = list(np.ndindex(values.shape[:-3]))
    for done, time in enumerate(times):
        progress(done / len(times), "Writing the result")
        for_each(write_plane, [(*time, plane) for plane in range(values.shape[-3])], threads)


def read_map(dataset: h5py.Dataset, index: Any = ()) -> Floats:
    """`dataset[index]`, unpacked on all cores."""
    filters, picked = chunks.known_filters(dataset), chunks.picked_ranges(dataset.shape, index)
    if filters is None or picked is None:  # Releases up to 0.2 wrote no chunks.
        return dataset[index]
    (ranges, shape), chunk_shape = picked, dataset.chunks
    values = np.empty([len(each) for each in ranges], dataset.dtype)

    def read_piece(piece: chunks.Piece) -> None:
        chunks.read_chunk(
            dataset, filters, piece.corner, chunk := np.empty(chunk_shape, values.dtype)
        )
        values[piece.in_picked] = chunk[piece.in_chunk]

    for_each(read_piece, chunks.pieces(ranges, chunk_shape))
    return values.reshape(shape)[()]


@dataclass(frozen=True, eq=False)
class StoredMap:
    """Reads the part that is indexed. A map of one time is unpacked once, and kept."""

    file: SharedHdf5
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        return self._whole[index] if math.prod(self.shape[:-3]) == 1 else self._read(index)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[()], dtype)

    @cached_property
    def _whole(self) -> Floats:
        return self._read(())

    def _read(self, index: Any) -> Floats:
        try:
            with self.file.open() as file:
                return read_map(file[self.name], index)
        except OSError as error:
            raise damaged(self.file.path, error) from error


@dataclass(frozen=True, eq=False)
class RoundedMap:
    """A map as it will be in the file."""

    values: Sliceable
    quantity: Quantity

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __getitem__(self, index: Any) -> Any:
        part = np.array(self.values[index], np.float32)
        self.quantity.round_in_place(part)
        return part


def damaged(path: object, cause: Exception) -> ArfiError:
    return ArfiError(f"{path}: not a complete result file ({cause}). Process the case again.")
