"""Large arrays that stay on disk, and reading planes from them in any axis order."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from ...core.errors import ArfiError

Index = tuple[int | slice, ...]
Lines = slice | NDArray[np.integer[Any]]
ORDER = ("plane", "frame", "line", "sample")


class Stored(Protocol):
    """An array that reads only the part that is asked for."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, index: Index, /) -> Any: ...


@dataclass(frozen=True)
class RawFile:
    """Mapped afresh for each read, so that pages already used do not stay in memory."""

    path: Path
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    order: Literal["C", "F"] = "C"
    offset: int = 0

    def __post_init__(self) -> None:
        size, needed = self.path.stat().st_size, math.prod(self.shape) * self.dtype.itemsize
        if size - self.offset < needed:
            raise ArfiError(
                f"{self.path.name} is truncated: it has {size:,} bytes, but "
                f"{shape_text(self.shape)} values need {needed + self.offset:,}."
            )

    def __getitem__(self, index: Index) -> Any:
        return np.memmap(self.path, self.dtype, "r", self.offset, self.shape, self.order)[index]


@dataclass(frozen=True)
class Planes:
    """One stored array, or two that hold I and Q, seen as (plane, frame, line, sample).

    `axes` names each stored axis. An axis left out has length 1, and "" skips one. With
    "push" and "beam" in place of "line", the lines run over the beams of each push in turn.
    """

    parts: Sequence[Stored]
    axes: Sequence[str]

    @property
    def shape(self) -> tuple[int, int, int, int]:
        planes, frames, lines, samples = map(self._length, ORDER)
        return planes, frames, lines * self._length("push") * self._length("beam"), samples

    @property
    def beams_per_push(self) -> int | None:
        return self._length("beam") if {"push", "beam"} & {*self.axes} else None

    @property
    def is_complex(self) -> bool:
        return _working_type(self._channels(0, slice(0, 0))).kind == "c"

    def read(self, plane: int, frames: Sequence[int], lines: Lines = slice(None)) -> NDArray[Any]:
        """(frame, line, sample), real or complex, in single precision unless stored in double."""
        block = None
        for position, run in _runs(frames):
            channels = self._channels(plane, run, lines)
            if block is None:
                shape = (len(frames), *channels[0].shape[1:3])
                block = np.empty(shape, _working_type(channels))
            target = block[position]
            if channels[0].ndim == 4:
                target[..., None].view(target.real.dtype)[...] = channels[0]
            elif len(channels) == 2:
                target.real, target.imag = channels
            else:
                target[...] = channels[0]
        return np.empty((0, *self.shape[2:]), np.complex64)[:, lines] if block is None else block

    @cached_property
    def is_unsigned(self) -> bool:
        return self._channels(0, slice(0, 0))[0].dtype.kind == "u"

    def _length(self, axis: str) -> int:
        return self.parts[0].shape[self.axes.index(axis)] if axis in self.axes else 1

    def _channels(
        self, plane: int, frames: slice, lines: Lines = slice(None)
    ) -> list[NDArray[Any]]:
        """One array (with I and Q on a fourth axis, if it has one), or I and Q apart."""
        picked: dict[str, int | slice] = {"plane": plane, "frame": frames, "": 0}
        if frames.start == frames.stop:  # Only the type is wanted.
            picked["sample"] = frames
        index = tuple(picked.get(axis, slice(None)) for axis in self.axes)
        kept = [axis for axis in self.axes if axis not in ("plane", "")]
        wanted = ("frame", "push", "beam", "sample") if self.beams_per_push else ORDER[1:]
        absent = [axis for axis in wanted if axis not in kept]
        order = [(kept + absent).index(a) for a in (*wanted, "iq") if a in kept + absent]
        arrays = [np.asarray(part[index])[(..., *[None] * len(absent))] for part in self.parts]
        chosen: tuple[Lines, ...] = (lines,)
        if self.beams_per_push:
            chosen = np.divmod(np.arange(self.shape[2])[lines], self.beams_per_push)
        arrays = [array.transpose(order)[(slice(None), *chosen)] for array in arrays]
        if fields := arrays[0].dtype.names:  # MATLAB stores complex numbers as records.
            arrays = [arrays[0][name] for name in sorted(fields, key=_rank_as_imaginary)]
        if len(arrays) > 2 or any(array.dtype.kind not in "iufc" for array in arrays):
            raise ArfiError("the data must hold numbers.")
        if (len(arrays) == 2) + ("iq" in kept) + np.iscomplexobj(arrays[0]) > 1:
            raise ArfiError("the data is complex already, so it cannot also hold I and Q apart.")
        return arrays


def shape_text(shape: Sequence[int]) -> str:
    return " x ".join(map(str, shape))


def _rank_as_imaginary(field: str) -> int:
    """The name "i" comes after "r", but before "q"."""
    return {"r": 0, "i": 1, "q": 2}.get(field[0].lower(), 1)


def _runs(frames: Sequence[int]) -> Iterator[tuple[slice, slice]]:
    """Consecutive frames as slices (of the result, of the file): HDF5 is slow with lists."""
    start = 0
    for stop in range(1, len(frames) + 1):
        if stop == len(frames) or frames[stop] != frames[stop - 1] + 1:
            yield slice(start, stop), slice(int(frames[start]), int(frames[stop - 1]) + 1)
            start = stop


def _working_type(channels: list[NDArray[Any]]) -> np.dtype[Any]:
    first = channels[0]
    real = np.float32 if first.dtype.itemsize <= 4 and first.dtype.kind != "u" else first.dtype
    paired = first.ndim == 4 or len(channels) == 2
    return np.result_type(real, np.complex64 if paired else np.float32)
