"""A regular 3-D image in patient coordinates."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .arrays import Floats, Mask
from .errors import ArfiError
from .files.image import read_image, write_image

_NOTE_PREFIX = "arfi_"


@dataclass(frozen=True, eq=False)
class Volume:
    """Values on a regular grid. NaN means no value.

    Attributes
    ----------
    array
        Indexed [k, j, i]. `np.asarray(volume)` gives it too.
    ijk_to_ras
        4 x 4. `array[k, j, i]` lies at `ijk_to_ras @ (i, j, k, 1)`, in mm.
    unit
        Of the values, such as "µm".
    notes
        How it was made. They travel in its file's header.

    Examples
    --------
    >>> Volume(np.zeros((30, 20, 10), np.float32), np.diag([0.2, 0.2, 0.5, 1]), "ms")
    <Volume: 10 x 20 x 30 voxels of 0.2 x 0.2 x 0.5 mm, float32, in ms>
    """

    array: NDArray[Any]
    ijk_to_ras: Floats
    unit: str = ""
    notes: Mapping[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        size = " x ".join(map(str, self.array.shape[::-1]))
        spacing = " x ".join(f"{each:.4g}" for each in self.spacing_mm)
        unit = f", in {self.unit}" if self.unit else ""
        return f"<Volume: {size} voxels of {spacing} mm, {self.array.dtype}{unit}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.array, dtype=dtype, copy=copy)

    @property
    def spacing_mm(self) -> Floats:
        """The voxel's size along i, j and k."""
        return np.linalg.norm(self.ijk_to_ras[:3, :3], axis=0)

    def points_ras(self, mask: Mask) -> Floats:
        """The centres of the voxels in `mask`, as (voxel, 3)."""
        ijk = np.column_stack(np.unravel_index(np.flatnonzero(mask), mask.shape)[::-1])
        return ijk @ self.ijk_to_ras[:3, :3].T + self.ijk_to_ras[:3, 3]

    def write(self, path: Path | str, *, compressed: bool = False) -> None:
        """Write NRRD (.nrrd), NIfTI (.nii, .nii.gz) or MetaImage (.mha, .mhd), by the suffix.

        `compressed` is for NRRD and MetaImage, and loses nothing. For NIfTI, the suffix decides.
        """
        fields = {_NOTE_PREFIX + key: text for key, text in self.notes.items()}
        if self.unit:
            fields["unit"] = self.unit.replace("µ", "u")  # Many readers take ASCII only.
        write_image(Path(path), self.array, self.ijk_to_ras, fields, compressed=compressed)

    @classmethod
    def read(cls, path: Path | str) -> "Volume":
        """Read a NRRD, NIfTI or MetaImage file, from any program."""
        array, ijk_to_ras, header = read_image(Path(path))
        if array.ndim != 3:
            raise ArfiError(f"{path}: this file has several layers. Give a volume with one.")
        notes = {
            key.removeprefix(_NOTE_PREFIX): text
            for key, text in header.items()
            if key.startswith(_NOTE_PREFIX)
        }
        return cls(array, ijk_to_ras, header.get("unit", "").replace("um", "µm"), notes)
