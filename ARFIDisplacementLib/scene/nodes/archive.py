"""The result file, carried inside the scene.

Time steps, plots and reports need the result in the fan's own coordinates. MRML has no node for
a file, so its bytes are the voxels of a hidden volume, which any way of saving a scene keeps.
They are mapped from disk, and so take no memory.
"""

import os
import weakref
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkImageData

from ...result import RESULT_FILE
from . import bridge

_PAGE = (256, 256)


class Archive:
    """A temporary `result.h5`, which is deleted with this object."""

    def __init__(self) -> None:
        folder = TemporaryDirectory(prefix="arfi-result-", ignore_cleanup_errors=True)
        weakref.finalize(self, folder.cleanup)  # Slicer calls `__del__` after `os` has gone.
        self.path = Path(folder.name, RESULT_FILE)

    @classmethod
    def from_image(cls, image: vtkImageData) -> "Archive":
        archive = cls()
        bridge.from_image(image).tofile(archive.path)
        return archive

    def to_image(self) -> vtkImageData:
        # HDF5 ignores the zeros that fill the last page.
        size, page_size = self.path.stat().st_size, int(np.prod(_PAGE))
        if size % page_size:
            os.truncate(self.path, size + -size % page_size)
        return bridge.to_image(np.memmap(self.path, np.uint8, "c").reshape(-1, *_PAGE))
