"""Reading an HDF5 file for a long time, while others are free to replace or delete it.

HDF5's own driver would lock the file, and on Windows also keep it from being renamed.
"""

import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..errors import file_error
from .windows import open_shared


class SharedHdf5:
    """The file as it was when it was opened. It is closed with the last of its arrays."""

    def __init__(self, path: Path) -> None:
        try:
            self._stream = open_shared(path)
        except OSError as error:
            raise file_error(path, error) from error
        weakref.finalize(self, self._stream.close)

    def open(self) -> h5py.File:
        """Close it soon: HDF5 crashes at exit if it still holds a Python file."""
        return h5py.File(self._stream, "r")

    def array(self, dataset: h5py.Dataset) -> "StoredArray":
        """A dataset of `open()`, in a form that outlasts that."""
        return StoredArray(self, dataset.name, dataset.shape, dataset.dtype)


@dataclass(frozen=True, eq=False)
class StoredArray:
    """Reads the part that is indexed."""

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
        with self.file.open() as file:
            return file[self.name][index]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[()], dtype)
