"""A regular 3-D image in patient coordinates."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Mask
from .errors import ArfiError
from .files.nrrd_file import read_nrrd, unescape, write_nrrd

_NOTE_PREFIX = "arfi_"


@dataclass(frozen=True, eq=False)
class Volume:
    """`array[k, j, i]` lies at `ijk_to_ras @ (i, j, k, 1)`, in mm. NaN means no value.

    `notes` say how it was made, and travel in its file's header.
    """

    array: NDArray[Any]
    ijk_to_ras: Floats
    unit: str = ""
    notes: Mapping[str, str] = field(default_factory=dict)

    @property
    def spacing_mm(self) -> Floats:
        """The voxel's size along i, j and k."""
        return np.linalg.norm(self.ijk_to_ras[:3, :3], axis=0)

    def points_ras(self, mask: Mask) -> Floats:
        """The centres of the voxels in `mask`, as (voxel, 3)."""
        ijk = np.column_stack(np.unravel_index(np.flatnonzero(mask), mask.shape)[::-1])
        return ijk @ self.ijk_to_ras[:3, :3].T + self.ijk_to_ras[:3, 3]

    def write(self, path: Path | str) -> None:
        """Write NRRD. It is raw, as compression would take longer than all the processing."""
        fields = {_NOTE_PREFIX + key: text for key, text in self.notes.items()}
        if self.unit:
            fields["unit"] = self.unit.replace("µ", "u")  # Many readers take ASCII only.
        write_nrrd(Path(path), self.array, self.ijk_to_ras, fields)

    @classmethod
    def read(cls, path: Path | str) -> "Volume":
        array, ijk_to_ras, header = read_nrrd(Path(path))
        if array.ndim != 3:
            raise ArfiError(f"{path}: this file has several layers. Give a volume with one.")
        notes = {
            key.removeprefix(_NOTE_PREFIX): unescape(text)
            for key, text in header.items()
            if key.startswith(_NOTE_PREFIX)
        }
        return cls(array, ijk_to_ras, header.get("unit", "").replace("um", "µm"), notes)
