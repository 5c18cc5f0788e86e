"""Named arrays in an HDF5, MAT or NumPy file, behind one interface."""

import threading
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ...core.errors import ArfiError
from .. import validation
from . import hdf5
from .matlab import Mat5, Mat73, matching
from .stored import RawFile, Stored

if TYPE_CHECKING:
    import h5py

MAX_NPZ_ARRAY_BYTES = 2**31
# NumPy parses headers with `ast`, which can fail when two threads use it.
_NUMPY_HEADERS = threading.Lock()


class _Container(Protocol):
    names: list[str]

    def get(self, name: str) -> Stored | None: ...


@dataclass(frozen=True, eq=False)
class Variables:
    """Names match in any letter case. `file` is set where the container is HDF5."""

    container: _Container
    file: "h5py.File | None" = None

    @property
    def from_matlab(self) -> bool:
        return isinstance(self.container, Mat5 | Mat73)

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of every array, those that are fields of a MATLAB struct included."""
        names = self.container.names
        if isinstance(mat := self.container, Mat5 | Mat73):
            names = [
                n for root in names for n in [f"{root}.{f}" for f in mat.fields(root)] or [root]
            ]
        arrays = ((name, self.container.get(name)) for name in names)
        return {name: array.shape for name, array in arrays if array is not None}

    def close(self) -> None:
        if self.file:
            self.file.close()

    def has(self, name: str) -> bool:
        return self.container.get(name) is not None

    def array(self, name: str) -> Stored:
        """A large array, which stays on disk where the container allows it."""
        array = self.container.get(name)
        if array is None:
            raise ArfiError(f"the field {name} is missing.")
        return array

    def values(self, name: str) -> NDArray[Any]:
        return hdf5.small(name, self.array(name))

    def numbers(self, name: str) -> NDArray[np.float64]:
        values = self.values(name)
        return validation.vector(name, values.ravel(), values.size).astype(np.float64)

    def number(self, name: str, default: float | None = None) -> float:
        if default is not None and not self.has(name):
            return default
        return float(validation.vector(name, self.values(name), 1)[0])


def open_variables(path: Path) -> Variables:
    with path.open("rb") as stream:
        start = stream.read(128)
    if start.startswith(b"\x93NUMPY"):
        return Variables(_Npy(path))
    if start.startswith(b"PK"):
        return Variables(_Npz(path))
    if hdf5.is_hdf5(path):
        file = hdf5.open_file(path)
        from_matlab = start.startswith(b"MATLAB") or path.suffix.casefold() == ".mat"
        return Variables(Mat73(file) if from_matlab else _Hdf5(file), file)
    if start[126:] in (b"IM", b"MI") and not start.startswith(b"MATLAB 7.3"):
        return Variables(Mat5(path))
    raise ArfiError(
        "this is not an HDF5, MAT, NumPy, UFF, SWIF or QIBA file, or it is truncated or damaged."
    )


class _Hdf5:
    def __init__(self, file: "h5py.File") -> None:
        self._file = file
        self.names: list[str] = []
        file.visit(self.names.append)

    def get(self, name: str) -> Stored | None:
        member = hdf5.find(self._file, name)
        is_array = hdf5.is_dataset(member) and member.shape is not None
        return hdf5.stored(member) if is_array else None


class _Npy:
    def __init__(self, path: Path) -> None:
        # Only the header: on Windows, mapping a truncated file fails as if memory had run out.
        with _NUMPY_HEADERS, path.open("rb") as file:
            major, _ = npy.read_magic(file)
            read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
            shape, is_fortran, dtype = read_header(file)
            if dtype.hasobject:
                raise ArfiError("it holds Python objects. Save an array of numbers.")
            self._array = RawFile(path, dtype, shape, "F" if is_fortran else "C", file.tell())
        self.names = [path.stem]

    def get(self, name: str) -> Stored | None:
        return self._array if matching(name, self.names) else None


class _Npz:
    def __init__(self, path: Path) -> None:
        with zipfile.ZipFile(path) as archive:
            self._sizes = {m.filename.removesuffix(".npy"): m.file_size for m in archive.infolist()}
        self._path, self.names = path, list(self._sizes)
        self._loaded: dict[str, NDArray[Any]] = {}

    def get(self, name: str) -> Stored | None:
        if (key := matching(name, self.names)) is None:
            return None
        if self._sizes[key] > MAX_NPZ_ARRAY_BYTES:
            raise ArfiError(
                f"{key} is past the limit of 2 GB for an .npz file, which must be loaded whole. "
                "Save it as .npy or HDF5."
            )
        if key not in self._loaded:
            with _NUMPY_HEADERS, np.load(self._path, allow_pickle=False) as archive:
                self._loaded[key] = np.asarray(archive[key])
        return self._loaded[key]
