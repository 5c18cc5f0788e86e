"""The result file, carried inside the scene.

Time steps, plots and reports need the result in the fan's own coordinates. MRML has no node for
a file, so its bytes are the voxels of a hidden volume, which any way of saving a scene keeps.
They are mapped from disk, and so take no memory.
"""

import os
import shutil
import weakref
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkImageData

from ...result import RESULT_FILE
from . import bridge

_PAGE = (256, 256)
# Windows deletes a file that is open or mapped only if it was opened with this flag, and then
# does so when its last user has gone, even after a crash.
_DELETE_ON_CLOSE = getattr(os, "O_TEMPORARY", 0)
_folders_to_remove: set[str] = set()


class Archive:
    """A temporary `result.h5`, which is deleted with this object and its image."""

    def __init__(self) -> None:
        folder = mkdtemp(prefix="arfi-result-")
        weakref.finalize(self, _remove, folder)  # Slicer calls `__del__` after `os` has gone.
        self.path = Path(folder, RESULT_FILE)

    @classmethod
    def from_image(cls, image: vtkImageData) -> "Archive":
        archive = cls()
        bridge.from_image(image).tofile(archive.path)
        return archive

    def to_image(self) -> vtkImageData:
        """Call this once the file is complete. From then on, only `Result.load` may open it."""
        with open(self.path, "r+b", opener=_open_temporary) as file:
            # HDF5 ignores the zeros that fill the last page.
            size = file.seek(0, os.SEEK_END)
            file.write(bytes(-size % int(np.prod(_PAGE))))
            file.flush()
            weakref.finalize(self, os.close, os.dup(file.fileno()))
            return bridge.to_image(np.memmap(file, np.uint8, "c").reshape(-1, *_PAGE))


def _open_temporary(path: str, flags: int) -> int:
    return os.open(path, flags | _DELETE_ON_CLOSE)


def _remove(folder: str) -> None:
    """On Windows a folder stays until its file has gone, so the earlier ones are tried again."""
    _folders_to_remove.add(folder)
    for each in list(_folders_to_remove):
        shutil.rmtree(each, ignore_errors=True)
        if not Path(each).exists():
            _folders_to_remove.discard(each)
