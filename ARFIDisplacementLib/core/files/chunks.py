"""HDF5 chunks, packed and unpacked outside HDF5.

The bytes are those of HDF5's standard filters, shuffle and deflate, so every HDF5 program reads
them. ISA-L does the work several times as fast as HDF5's zlib, and lets other threads run.
"""

from itertools import product
from typing import Any, NamedTuple

import h5py
import numpy as np

# HDF5 is not thread-safe, and h5py leaves this lock out of its calls for single chunks.
from h5py._objects import phil as hdf5_lock
from isal import isal_zlib
from numpy.typing import NDArray

Filters = tuple[int, ...]
Corner = tuple[int, ...]
"""The index of a chunk's first value."""

SHUFFLE, DEFLATE = h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE
PACKED: dict[str, Any] = {"shuffle": True, "compression": "gzip", "compression_opts": 1}
"""The options of a dataset for `write_chunk`."""


def known_filters(dataset: h5py.Dataset) -> Filters | None:
    """The dataset's filters in the order of writing, or None if only HDF5 can read it."""
    if not dataset.chunks or dataset.dtype.hasobject:
        return None
    properties = dataset.id.get_create_plist()
    filters = tuple(properties.get_filter(n)[0] for n in range(properties.get_nfilters()))
    is_known = filters in ((), (SHUFFLE,), (DEFLATE,), (SHUFFLE, DEFLATE))
    is_as_in_memory = dataset.id.get_type() == h5py.h5t.py_create(dataset.dtype)
    return filters if is_known and is_as_in_memory else None


class Piece(NamedTuple):
    """The part of one chunk that an index picks, and its place among all that are picked."""

    corner: Corner
    in_chunk: tuple[slice, ...]
    in_picked: tuple[slice, ...]


def picked_ranges(shape: tuple[int, ...], index: Any) -> tuple[list[range], list[int]] | None:
    """What an index picks along each axis, and the shape that it gives.

    None unless it is made of whole numbers and ascending slices.
    """
    index = index if isinstance(index, tuple) else (index,)
    if len(index) > len(shape) or not all(isinstance(i, int | np.integer | slice) for i in index):
        return None
    picked = [*(range(n)[i] for n, i in zip(shape, index, strict=False))]
    picked += map(range, shape[len(index) :])
    ranges = [each if isinstance(each, range) else range(each, each + 1) for each in picked]
    lengths = [len(each) for each in picked if isinstance(each, range)]
    return (ranges, lengths) if all(each.step > 0 for each in ranges) else None


def pieces(ranges: list[range], chunk_shape: tuple[int, ...]) -> list[Piece]:
    """A piece for each chunk that the ranges touch."""
    along_axes = map(_pieces_along_axis, ranges, chunk_shape)
    return [Piece(*zip(*each, strict=True)) for each in product(*along_axes)]


def _pieces_along_axis(picked: range, length: int) -> list[tuple[int, slice, slice]]:
    found, done = [], 0
    while done < len(picked):
        corner = picked[done] // length * length
        inside = range(picked[done] - corner, min(length, picked.stop - corner), picked.step)
        in_chunk = slice(inside.start, inside.stop, inside.step)
        found.append((corner, in_chunk, slice(done, done + len(inside))))
        done += len(inside)
    return found


def pack(values: NDArray[Any]) -> bytes:
    """The values' first bytes, then their second bytes and so on, compressed."""
    by_value = np.ascontiguousarray(values).view(np.uint8).reshape(-1, values.itemsize)
    return isal_zlib.compress(by_value.T.copy().data, 1)


def unpack(stored: bytes, out: NDArray[Any], filters: Filters = (SHUFFLE, DEFLATE)) -> None:
    """Fill `out`, which is contiguous, from bytes that went through these filters."""
    by_value = np.frombuffer(out, np.uint8).reshape(-1, out.itemsize)
    if DEFLATE in filters:
        stored = _inflated(stored, out.nbytes)
    if len(stored) != out.nbytes:
        raise ValueError("it has the wrong size")
    if SHUFFLE in filters:
        for byte, values in enumerate(np.frombuffer(stored, np.uint8).reshape(out.itemsize, -1)):
            by_value[:, byte] = values
    else:
        by_value.ravel()[:] = np.frombuffer(stored, np.uint8)


def write_chunk(dataset: h5py.Dataset, corner: Corner, stored: bytes) -> None:
    """`stored` is from `pack`."""
    with hdf5_lock:
        dataset.id.write_direct_chunk(corner, stored)


def read_chunk(dataset: h5py.Dataset, filters: Filters, corner: Corner, out: NDArray[Any]) -> None:
    """Fill `out`, which is contiguous. `filters` are the dataset's `known_filters`."""
    try:
        with hdf5_lock:
            skipped, stored = dataset.id.read_direct_chunk(corner)
        applied = tuple(each for bit, each in enumerate(filters) if not skipped >> bit & 1)
        unpack(stored, out, applied)
    except (RuntimeError, ValueError, isal_zlib.error) as error:  # type: ignore[misc]
        raise OSError(f"a chunk of {dataset.name} is damaged: {error}") from error


def _inflated(stored: bytes, size: int) -> bytes:
    """At most one byte more than `size`, so that a bad file cannot fill the memory."""
    inflater = isal_zlib.decompressobj()
    values = inflater.decompress(stored, size + 1)
    if not inflater.eof:
        raise ValueError("it does not end where it should")
    return values
