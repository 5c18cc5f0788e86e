"""Reading an HDF5 file for a long time, while others are free to replace or delete it.

HDF5's own driver would lock the file, and on Windows also keep it from being renamed.
"""

import weakref
from io import BytesIO
from pathlib import Path

import h5py

from ..errors import file_error
from .windows import open_shared


class SharedHdf5:
    """The file as it was when it was opened. It is closed with this object."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._stream = open_shared(path)
        except OSError as error:
            raise file_error(path, error) from error
        weakref.finalize(self, self._stream.close)

    def keep_in_memory(self) -> None:
        """Let go of the file, and read from a copy of its bytes from now on."""
        with self._stream as file:
            file.seek(0)
            self._stream = BytesIO(file.read())

    def open(self) -> h5py.File:
        """Close it soon: HDF5 crashes at exit if it still holds a Python file."""
        return h5py.File(self._stream, "r")
