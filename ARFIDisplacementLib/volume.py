"""A regular 3-D image in patient coordinates, and its NRRD file."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nrrd
import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Mask
from .atomic import atomic_file
from .errors import ArfiError

_SIGNS_TO_RAS = {
    "right-anterior-superior": (1, 1, 1),
    "left-anterior-superior": (-1, 1, 1),
    "left-posterior-superior": (-1, -1, 1),
    "ras": (1, 1, 1),
    "las": (-1, 1, 1),
    "lps": (-1, -1, 1),
}


@dataclass(frozen=True, eq=False)
class Volume:
    """`array[k, j, i]` lies at `ijk_to_ras @ (i, j, k, 1)`, in mm. NaN means no value."""

    array: NDArray[Any]
    ijk_to_ras: Floats
    unit: str = ""

    @property
    def spacing_mm(self) -> Floats:
        """The voxel's size along i, j and k."""
        return np.linalg.norm(self.ijk_to_ras[:3, :3], axis=0)

    def points_ras(self, mask: Mask) -> Floats:
        """The centres of the voxels in `mask`, as (voxel, 3)."""
        ijk = np.column_stack(np.unravel_index(np.flatnonzero(mask), mask.shape)[::-1])
        return ijk @ self.ijk_to_ras[:3, :3].T + self.ijk_to_ras[:3, 3]

    def write(self, path: Path | str) -> None:
        header = {
            "space": "right-anterior-superior",
            "space directions": self.ijk_to_ras[:3, :3].T,
            "space origin": self.ijk_to_ras[:3, 3],
            "kinds": ["domain"] * 3,
            "encoding": "raw",  # Compression would take longer than all of the processing.
        }
        if self.unit:
            header["unit"] = self.unit.replace("µ", "u")  # NRRD headers are ASCII.
        with atomic_file(Path(path)) as draft, draft.open("wb") as file:
            nrrd.write(file, self.array, header, index_order="C")

    @classmethod
    def read(cls, path: Path | str) -> "Volume":
        array, header = read_nrrd(path)
        if array.ndim != 3:
            raise ArfiError(f"{path}: a volume has 3 axes, and this file has {array.ndim}.")
        return cls(array, ijk_to_ras_of(header, path), header.get("unit", "").replace("um", "µm"))


def read_nrrd(path: Path | str) -> tuple[NDArray[Any], dict[str, Any]]:
    """The array, slowest axis first, and the header."""
    try:
        return nrrd.read(str(path), index_order="C")
    except OSError as error:
        raise ArfiError(f"{path}: cannot be read ({error.strerror or error}).") from error
    except (nrrd.NRRDError, ValueError, StopIteration, zlib.error) as error:
        raise ArfiError(
            f"{path}: not a complete NRRD file ({str(error) or 'it is empty'}). Save it again."
        ) from error


def ijk_to_ras_of(header: Mapping[str, Any], path: Path | str) -> Floats:
    """Where a NRRD header puts its three spatial axes."""
    signs = _SIGNS_TO_RAS.get(header.get("space", "").lower())
    directions = np.reshape(header.get("space directions", []), (-1, 3))
    directions = directions[np.isfinite(directions).all(axis=1)]
    if signs is None or len(directions) != 3 or not np.linalg.det(directions):
        raise ArfiError(
            f"{path}: the header does not place the voxels in the patient. It needs a RAS or "
            "LPS 'space' and three 'space directions', as 3D Slicer writes them."
        )
    ijk_to_space = np.eye(4)
    ijk_to_space[:3, :3] = directions.T
    ijk_to_space[:3, 3] = header.get("space origin", 0)
    return np.diag([*signs, 1]) @ ijk_to_space
