"""Chunked HDF5 datasets, read without HDF5's own copying.

h5py's choice of chunks spans several planes, and parts I from Q. HDF5 then copies value by value,
on one core. Here NumPy joins the parts of a whole slab: all the chunks along the axes that are
read whole, such as lines and samples.
"""

import math
import threading
from collections.abc import Callable
from functools import cache, cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from ...core.files import chunks
from .stored import Index

Shape = tuple[int, ...]
_SHORTEST_RUN = 8  # NumPy copies slowly along a shorter last axis.


class _Slab(NamedTuple):
    corner: chunks.Corner
    counts: Shape  # of chunks along each axis


class Chunked:
    """A dataset whose `known_filters` are given. It keeps `cache_bytes` of unpacked chunks."""

    def __init__(self, dataset: h5py.Dataset, filters: chunks.Filters, cache_bytes: int) -> None:
        self.shape: Shape = dataset.shape
        self._dataset, self._cache_bytes = dataset, cache_bytes
        self._counts = _chunk_counts(dataset)
        # After a user's block, such as MATLAB's header, releases of HDF5 differ on addresses.
        is_plain = not filters and not dataset.file.userblock_size
        self._parts = _PlainParts(dataset) if is_plain else _Unpacked(dataset, filters, cache_bytes)

    def __getitem__(self, index: Index) -> Any:
        picked = chunks.picked_ranges(self.shape, index)
        if picked is None or 0 in picked[1] or not self._is_all_written:
            return self._dataset[index]
        (ranges, shape), dtype = picked, self._dataset.dtype
        axes = zip(ranges, self.shape, self._counts, strict=True)
        counts = tuple(count if len(each) == size else 1 for each, size, count in axes)
        slab_shape = tuple(np.multiply(counts, self._dataset.chunks).tolist())
        if 4 * math.prod(slab_shape) * dtype.itemsize > self._cache_bytes:
            return self._dataset[index]

        def with_whole_chunks(slices: tuple[slice, ...]) -> tuple[slice, ...]:
            return tuple(
                at if n == 1 else slice(None) for n, at in zip(counts, slices, strict=True)
            )

        lengths = [len(each) for each in ranges]
        values = np.empty(np.where(np.equal(counts, 1), lengths, slab_shape), dtype)
        for corner, in_chunk, in_picked in chunks.pieces(ranges, slab_shape):
            parts = self._parts.read(_Slab(corner, counts), with_whole_chunks(in_chunk))
            _join(parts, values[with_whole_chunks(in_picked)])
        return values[tuple(map(slice, lengths))].reshape(shape)

    @cached_property
    def _is_all_written(self) -> bool:
        with chunks.hdf5_lock:
            return bool(self._dataset.id.get_num_chunks() == math.prod(self._counts))


class _PlainParts:
    """Of chunks that are not compressed, only the bytes that are needed are read."""

    def __init__(self, dataset: h5py.Dataset) -> None:
        self._dataset, self._path = dataset, Path(dataset.file.filename).absolute()
        self._lock = threading.Lock()  # Two threads with short reads would fight over Python.

    def read(self, slab: _Slab, in_chunk: tuple[slice, ...]) -> NDArray[Any]:
        """Shaped (*slab.counts, *the part's shape)."""
        chunk = np.empty(self._dataset.chunks, self._dataset.dtype)
        part, first = chunk[in_chunk], np.floor_divide(slab.corner, chunk.shape)
        start, stop = np.subtract(byte_bounds(part), byte_bounds(chunk)[0])
        spans = np.empty((math.prod(slab.counts), stop - start), np.uint8)
        with self._lock, self._path.open("rb", buffering=0) as file:
            addresses = self._addresses[tuple(map(slice, first, first + slab.counts))] + start
            for address, span in zip(addresses.ravel().tolist(), spans, strict=True):
                file.seek(address)
                if file.readinto(span) < len(span):
                    raise OSError(f"a chunk of {self._dataset.name} is damaged: it ends early")
        spans = spans.view(chunk.dtype).reshape(*slab.counts, -1)
        return as_strided(spans, (*slab.counts, *part.shape), (*spans.strides[:-1], *part.strides))

    @cached_property
    def _addresses(self) -> NDArray[np.int64]:
        found: list[Any] = []
        with chunks.hdf5_lock:
            self._dataset.id.chunk_iter(found.append)
        corners, _, offsets, _ = zip(*found, strict=True)
        addresses = np.full(_chunk_counts(self._dataset), -1)
        addresses[tuple(np.floor_divide(corners, self._dataset.chunks).T)] = offsets
        return addresses


class _Unpacked:
    """The last slabs that were unpacked are kept, as the next planes lie in them too."""

    def __init__(self, dataset: h5py.Dataset, filters: chunks.Filters, cache_bytes: int) -> None:
        self._dataset, self._filters = dataset, filters
        self._most_chunks = cache_bytes // (math.prod(dataset.chunks) * dataset.dtype.itemsize)
        self._kept: dict[_Slab, tuple[threading.Lock, Callable[[], NDArray[Any]]]] = {}
        self._lock = threading.Lock()

    def read(self, slab: _Slab, in_chunk: tuple[slice, ...]) -> NDArray[Any]:
        """Shaped (*slab.counts, *the part's shape)."""
        with self._lock:
            new = threading.Lock(), cache(partial(_unpack, self._dataset, self._filters, slab))
            lock, unpacked = self._kept[slab] = self._kept.pop(slab, new)
            while sum(math.prod(each.counts) for each in self._kept) > self._most_chunks:
                del self._kept[next(iter(self._kept))]
        with lock:  # One thread unpacks it, and those that need it too wait.
            return unpacked()[(slice(None),) * len(in_chunk) + in_chunk]


def _unpack(dataset: h5py.Dataset, filters: chunks.Filters, slab: _Slab) -> NDArray[Any]:
    values = np.empty((*slab.counts, *dataset.chunks), dataset.dtype)
    axes = zip(slab.corner, slab.counts, dataset.chunks, strict=True)
    corners = product(*(range(first, first + count * step, step) for first, count, step in axes))
    for corner, chunk in zip(corners, values.reshape(-1, *dataset.chunks), strict=True):
        chunks.read_chunk(dataset, filters, corner, chunk)
    return values


def _chunk_counts(dataset: h5py.Dataset) -> Shape:
    return tuple(math.ceil(n / step) for n, step in zip(dataset.shape, dataset.chunks, strict=True))


def _join(parts: NDArray[Any], out: NDArray[Any]) -> None:
    """Lay the parts of a slab's chunks side by side."""
    source = parts.transpose([axis + side for axis in range(out.ndim) for side in (0, out.ndim)])
    target = out.reshape(source.shape)  # Parting an axis never makes a copy.
    if out.shape[-1] < _SHORTEST_RUN:
        for last in range(source.shape[-2]):
            target[..., last, :] = source[..., last, :]
    else:
        target[...] = source
