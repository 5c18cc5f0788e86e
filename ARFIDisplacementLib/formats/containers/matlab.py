"""Variables of MAT files, with MATLAB's names (`PData(2).Size`, `IQ{1}`) and axis order."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.errors import ArfiError
from ...core.text import caseless
from . import hdf5
from .mat5_headers import read_headers
from .stored import Index, Stored

if TYPE_CHECKING:
    import h5py

MAX_LOADED_VALUES = 2**28
_SMALL_VALUES = 2**16
_NOT_ARRAYS = ("MATLAB_empty", "MATLAB_object_decode")


class Mat5:
    """A MAT file up to v7, whose variables can only be loaded whole."""

    def __init__(self, path: Path) -> None:
        self._path, self._headers = path, read_headers(path)
        self.names = list(self._headers)

    def get(self, name: str) -> Stored | None:
        (root, index), *fields = _steps(name)
        key = matching(root, self.names)
        if key is None:
            return None
        if key not in self._small:
            return None if fields else _LoadedOnUse(self._path, key, *self._headers[key])
        node = self._small[key]
        for field, next_index in fields:
            if index >= node.size:
                return None
            element = node.ravel("F")[index]
            element = element.ravel()[0] if node.dtype == object else element
            if (key := matching(field, element.dtype.names or ())) is None:
                return None
            node, index = element[key], next_index
        if node.dtype == object and (index or node.size == 1 or name.endswith("}")):
            return np.asarray(node.ravel("F")[index]) if index < node.size else None
        return np.asarray(node)

    def fields(self, name: str) -> list[str]:
        node = self._small.get(name)
        return list(node.dtype.names or ()) if isinstance(node, np.ndarray) else []

    @cached_property
    def _small(self) -> dict[str, Any]:
        names = [
            name for name in self.names if math.prod(self._headers[name].shape) <= _SMALL_VALUES
        ]
        return _load(self._path, names)


class Mat73:
    """A MAT v7.3 file: HDF5 with the axes reversed and struct arrays as references."""

    def __init__(self, file: "h5py.File") -> None:
        self._file = file
        self.names = [name for name in file if not name.startswith("#")]

    def get(self, name: str) -> Stored | None:
        node: Any = self._file
        index = 0
        for field, next_index in _steps(name):
            node, index = self._element(node, index)  # of a cell array
            node = hdf5.find(node, field) if hdf5.is_group(node) else None
            if hdf5.text_attribute(node, "MATLAB_class") != "cell":
                node, index = self._element(node, index)  # of a struct array
            if node is None or index:
                return None
            index = next_index
        if hdf5.is_dataset(node) and (index or node.size == 1 or name.endswith("}")):
            node, index = self._element(node, index)
        if not hdf5.is_dataset(node) or any(map(node.attrs.get, _NOT_ARRAYS)):
            return None
        stored = _Transposed(hdf5.stored(node))
        if hdf5.text_attribute(node, "MATLAB_class") == "char":
            return np.array(["".join(map(chr, hdf5.small(name, stored).ravel()))])
        return stored

    def fields(self, name: str) -> list[str]:
        node = self._file[name]
        return list(node) if hdf5.is_group(node) else []

    def _element(self, node: Any, index: int) -> tuple[Any, int]:
        """Follow a reference, if `node` holds references. Returns the index still to apply."""
        if not hdf5.is_dataset(node) or node.dtype != object:
            return node, index
        references = hdf5.small(node.name, hdf5.stored(node)).ravel()
        return (self._file[references[index]] if index < len(references) else None), 0


@dataclass(frozen=True)
class _Transposed:
    dataset: Stored

    @property
    def shape(self) -> tuple[int, ...]:
        return self.dataset.shape[::-1]

    def __getitem__(self, index: Index) -> Any:
        return self.dataset[index[::-1]].T


@dataclass(frozen=True)
class _LoadedOnUse:
    path: Path
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any] | None

    def __getitem__(self, index: Index) -> Any:
        if math.prod(self.shape) > MAX_LOADED_VALUES:
            raise ArfiError(
                f"{self.name} is past the limit of {MAX_LOADED_VALUES:,} values for this MAT "
                "version, which must be loaded whole. Save it with -v7.3."
            )
        if self.dtype is not None:  # A reader learns the type by asking for no values.
            nothing = np.broadcast_to(np.zeros((), self.dtype), self.shape)[index]
            if not nothing.size:
                return nothing
        return self._array[index]

    @cached_property
    def _array(self) -> Any:
        return _load(self.path, [self.name])[self.name]


def matching(name: str, names: Any) -> str | None:
    """`name` if it is among `names`, or else the one that differs only in letter case."""
    return (
        name if name in names else next((n for n in names if caseless(n) == caseless(name)), None)
    )


def _load(path: Path, names: list[str]) -> dict[str, Any]:
    from scipy.io import loadmat

    with path.open("rb") as file:
        return dict(loadmat(file, variable_names=names))


def _steps(name: str) -> Iterator[tuple[str, int]]:
    for field, number in re.findall(r"([^.({]+)(?:[({](\d+)[)}])?\.?", name):
        yield field, int(number or 1) - 1
