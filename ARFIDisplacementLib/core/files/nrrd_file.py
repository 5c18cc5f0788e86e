"""NRRD files as arrays indexed [k, j, i], or [k, j, i, layer], with their place in RAS."""

import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nrrd
import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..errors import ArfiError
from .atomic import atomic_file

MAX_VOXELS = 2**31
_SIGNS_TO_RAS = {
    "right-anterior-superior": (1, 1, 1),
    "ras": (1, 1, 1),
    "left-anterior-superior": (-1, 1, 1),
    "las": (-1, 1, 1),
    "left-posterior-superior": (-1, -1, 1),
    "lps": (-1, -1, 1),
}


def read_nrrd(path: Path) -> tuple[NDArray[Any], Floats, dict[str, Any]]:
    """The voxels, the 4 x 4 matrix from (i, j, k) to RAS in mm, and the header."""
    try:
        with path.open("rb") as file:
            # pynrrd would drop every non-ASCII byte, and Slicer writes names as UTF-8.
            header = nrrd.read_header(line.decode(errors="replace") for line in file)
            spatial_axes, ijk_to_ras = _geometry(header)
            if np.prod(header["sizes"], dtype=float) > MAX_VOXELS:
                raise ArfiError(f"it has more than {MAX_VOXELS:,} voxels. Crop it")
            array = nrrd.read_data(header, file, str(path))
    except OSError as error:
        raise ArfiError(f"{path}: {error.strerror or error}. Check the path.") from error
    except ArfiError as error:
        raise ArfiError(f"{path}: {error}.") from error
    except (nrrd.NRRDError, ValueError, KeyError, StopIteration, zlib.error) as error:
        raise ArfiError(
            f"{path}: not a complete NRRD file ({str(error) or 'it is empty'}). "
            "Save it again as .nrrd or .seg.nrrd."
        ) from error
    return np.moveaxis(array, spatial_axes, (2, 1, 0)), ijk_to_ras, dict(header)


def write_nrrd(
    path: Path,
    array: NDArray[Any],
    ijk_to_ras: Floats,
    fields: Mapping[str, str] | None = None,
    *,
    compressed: bool = False,
) -> None:
    """Write in LPS, as Slicer does. `fields` become key-value lines, and may hold any text."""
    layers = array.ndim - 3
    ijk_to_lps = np.array(_SIGNS_TO_RAS["lps"])[:, None] * ijk_to_ras[:3] + 0.0
    header = {
        "space": "left-posterior-superior",
        "space directions": np.vstack([np.full((layers, 3), np.nan), ijk_to_lps[:, :3].T]),
        "space origin": ijk_to_lps[:, 3],
        "kinds": ["list"] * layers + ["domain"] * 3,
        "encoding": "gzip" if compressed else "raw",
    }
    with atomic_file(path) as draft, draft.open("wb") as file:
        if fields:
            # pynrrd writes ASCII only. These lines go first; "#" hides its own magic line.
            lines = "".join(f"{key}:={_escape(text)}\n" for key, text in fields.items())
            file.write(f"NRRD0005\n{lines}#".encode())
        nrrd.write(file, array, header, compression_level=1, index_order="C")


def unescape(text: str) -> str:
    """The text of a key-value line."""
    return re.sub(r"\\([n\\])", lambda match: match[1].replace("n", "\n"), text)


def _escape(text: str) -> str:
    """NRRD has no escape for a carriage return, at which readers would end the line."""
    return re.sub(r"\r\n?|\n", r"\\n", text.replace("\\", "\\\\"))


def _geometry(header: Mapping[str, Any]) -> tuple[list[int], Floats]:
    signs = _SIGNS_TO_RAS.get(header.get("space", "").lower())
    if signs is None or "space directions" not in header:
        raise ArfiError("it does not say where its voxels lie. Save it from Slicer, in LPS or RAS")
    if set(header.get("space units", [])) - {"mm", ""}:
        raise ArfiError(f"its lengths are in {header['space units'][0]}. Save it in mm")
    directions = np.asarray(header["space directions"], dtype=float)
    spatial_axes = np.flatnonzero(np.isfinite(directions).all(axis=1)).tolist()
    if len(spatial_axes) != 3 or len(directions) > 4:
        raise ArfiError("it is not a 3-D volume. Save it from Slicer")
    ijk_to_ras = np.eye(4)
    ijk_to_ras[:3, :3] = directions[spatial_axes].T
    ijk_to_ras[:3, 3] = header.get("space origin", 0.0)
    ijk_to_ras[:3] *= np.array(signs)[:, None]
    if not np.isfinite(ijk_to_ras).all() or np.linalg.matrix_rank(ijk_to_ras[:3, :3]) < 3:
        raise ArfiError("its voxels have no size or no place. Save it again from Slicer")
    return spatial_axes, ijk_to_ras
