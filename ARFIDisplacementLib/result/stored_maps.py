"""The maps in `result.h5`: float32, rounded so that they compress, in chunks of a few lines."""

import math
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from typing import Any, Protocol, runtime_checkable

import h5py
import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..core.arrays import Floats
from ..core.errors import ArfiError
from ..core.files import chunks
from ..core.files.shared_hdf5 import SharedHdf5
from ..core.progress import Progress
from ..core.quantities import QUANTITIES, MapKey, Quantity
from ..executors.threads import for_each, in_order

_CHUNK_LINES = 84  # At most. A curve or a profile then unpacks only a part of each plane.
_PLANES_PER_RUN = 16


class Sliceable(Protocol):
    """A NumPy array, or one that is read from a file as it is sliced."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    def __getitem__(self, index: Any, /) -> Any: ...


@runtime_checkable
class PackedMap(Protocol):
    """A map that holds its planes as `pack_plane` gives them, for its `quantity`."""

    quantity: Quantity | None

    def packed(self, place: tuple[int, ...]) -> list[bytes]: ...


def pack_plane(values: Floats, quantity: Quantity | None) -> list[bytes]:
    """The chunks of (line, sample). Without a quantity, the values are not rounded."""
    by_chunk = _zero_chunks(*values.shape)
    by_chunk.reshape(-1, values.shape[1])[: len(values)] = values
    if quantity:
        quantity.round_in_place(by_chunk)
    return [chunks.pack(chunk) for chunk in by_chunk]


def unpack_plane(packed: list[bytes], lines: int, samples: int) -> Floats:
    by_chunk = _zero_chunks(lines, samples)
    for stored, chunk in zip(packed, by_chunk, strict=True):
        chunks.unpack(stored, chunk)
    return by_chunk.reshape(-1, samples)[:lines]


def _chunk_lines(lines: int) -> int:
    return math.ceil(lines / math.ceil(lines / _CHUNK_LINES))


def _zero_chunks(lines: int, samples: int) -> Floats:
    """Room for a plane, as (chunk, line, sample)."""
    chunk_lines = _chunk_lines(lines)
    return np.zeros((math.ceil(lines / chunk_lines), chunk_lines, samples), np.float32)


def write_map(
    group: h5py.Group, key: MapKey, values: Sliceable, progress: Progress, threads: int | None
) -> None:
    """`values` are ([time,] plane, line, sample)."""
    quantity, (*_, lines, samples) = QUANTITIES[key.quantity], values.shape
    chunk_lines = _chunk_lines(lines)
    chunk_shape = (*[1] * (len(values.shape) - 2), chunk_lines, samples)
    dataset = group.create_dataset(
        key.name, values.shape, "<f4", chunks=chunk_shape, **chunks.PACKED
    )
    dataset.attrs.update(key._asdict(), unit=quantity.unit)
    ready = values if isinstance(values, PackedMap) and values.quantity is quantity else None

    def packed(place: tuple[int, ...]) -> list[bytes]:
        return ready.packed(place) if ready else pack_plane(values[place], quantity)

    # One thread writes. HDF5 takes one at a time, and handing its lock over is slow.
    runs = list(batched(np.ndindex(values.shape[:-2]), _PLANES_PER_RUN))
    with closing(in_order(lambda run: [*map(packed, run)], runs, threads)) as packed_runs:
        for done, (run, planes) in enumerate(zip(runs, packed_runs, strict=True)):
            progress(done / len(runs), "Writing the result")
            for place, plane in zip(run, planes, strict=True):
                for first, stored in zip(range(0, lines, chunk_lines), plane, strict=True):
                    chunks.write_chunk(dataset, (*place, first, 0), stored)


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
