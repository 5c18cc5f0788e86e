"""NRRD, which is Slicer's own format (https://teem.sourceforge.net/nrrd/format.html)."""

import re
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

import nrrd
import numpy as np
from isal import igzip
from numpy.typing import NDArray

from ..arrays import Floats
from ..errors import ArfiError
from .compression import gzip_writer
from .geometry import LPS_TO_RAS, UNPLACED, check_size

NAME = "NRRD"
_FLOAT_TYPES = {"float32": "float", "float64": "double"}
_OTHER_PLACES = {"data file", "datafile", "line skip", "lineskip", "byte skip", "byteskip"}
_SIGNS_TO_RAS = {
    "right-anterior-superior": (1, 1, 1),
    "ras": (1, 1, 1),
    "left-anterior-superior": (-1, 1, 1),
    "las": (-1, 1, 1),
    "left-posterior-superior": (-1, -1, 1),
    "lps": (-1, -1, 1),
}


def read(path: Path) -> tuple[NDArray[Any], Floats, dict[str, str]]:
    with path.open("rb") as file:
        header, fields = _read_header(file)
        is_slicer_4_5 = header.get("space dimension") == 4 and "Segmentation_Extent" in fields
        spatial_axes, ijk_to_ras = _geometry(
            _from_slicer_4_5(header, fields) if is_slicer_4_5 else header
        )
        check_size(header["sizes"])
        array = _read_voxels(header, file, path)
    return np.moveaxis(array, spatial_axes, (2, 1, 0)), ijk_to_ras, fields


def write(
    path: Path, array: NDArray[Any], ijk_to_ras: Floats, fields: Mapping[str, str], compressed: bool
) -> None:
    """In LPS, as Slicer does."""
    layers = array.ndim - 3
    ijk_to_lps = (LPS_TO_RAS @ ijk_to_ras)[:3] + 0.0
    header = {
        "type": _FLOAT_TYPES.get(array.dtype.name, array.dtype.name),
        "dimension": array.ndim,
        "space": "left-posterior-superior",
        "sizes": nrrd.format_number_list(array.shape[::-1]),
        "space directions": "none " * layers + nrrd.format_matrix(ijk_to_lps[:, :3].T),
        "kinds": " ".join(["list"] * layers + ["domain"] * 3),
        "endian": "little",
        "encoding": "gzip" if compressed else "raw",
        "space origin": nrrd.format_vector(ijk_to_lps[:, 3]),
    }
    # pynrrd would write ASCII only, copy the array, and compress five times as slowly.
    lines = [f"{name}: {value}" for name, value in header.items()]
    lines += [f"{key}:={_escape(text)}" for key, text in fields.items()]
    with path.open("wb") as file:
        file.write("\n".join(["NRRD0005", *lines, "\n"]).encode())
        with gzip_writer(file) if compressed else nullcontext(file) as voxels:
            for image in array:
                voxels.write(np.ascontiguousarray(image, array.dtype.newbyteorder("<")).data)


def _read_voxels(header: dict[str, Any], file: IO[bytes], path: Path) -> NDArray[Any]:
    """Indexed [i, j, k]. Compressed floats, as in a result folder, take a faster way."""
    layout = [header.get(name) for name in ("type", "endian", "encoding")]
    if layout != ["float", "little", "gzip"] or header.keys() & _OTHER_PLACES:
        return nrrd.read_data(header, file, str(path))
    array = np.empty(header["sizes"][::-1], "<f4")
    with igzip.GzipFile(fileobj=file, mode="rb") as voxels:
        if voxels.readinto(array.data.cast("B")) < array.nbytes or voxels.read(1):
            raise ValueError("its voxels do not match its sizes")
    return array.T


def _read_header(file: IO[bytes]) -> tuple[dict[str, Any], dict[str, str]]:
    """The format's own fields, and the key-value lines.

    pynrrd would drop the non-ASCII letters of names, take a key for the field of the same name,
    and refuse a line that is given twice. Slicer writes all three.
    """
    lines: list[str] = []
    fields = {}
    for raw in file:
        line = raw.decode(errors="replace").rstrip()
        if not lines and not line.startswith("NRRD"):
            raise ValueError("it does not start with NRRD")
        if not line:
            break
        if pair := re.fullmatch(r"((?!#)(?:(?!: ).)+?):=(.*)", line):
            fields[pair[1]] = _unescape(pair[2].strip())
        elif line not in lines:
            lines.append(line)
    return nrrd.read_header(lines), fields


def _from_slicer_4_5(header: Mapping[str, Any], fields: Mapping[str, str]) -> dict[str, Any]:
    """Its segments lie on a fourth spatial axis, in RAS, and its indices do not start at 0.

    See ReadBinaryLabelmapRepresentation4DSpatial in Slicer's vtkMRMLSegmentationStorageNode.
    """
    directions = np.array(header["space directions"], float)[:, :3]
    directions[3] = np.nan
    first_ijk = np.array(fields["Segmentation_Extent"].split()[::2], int)
    origin = header["space origin"][:3] + first_ijk @ directions[:3]
    return {**header, "space": "ras", "space directions": directions, "space origin": origin}


def _geometry(header: Mapping[str, Any]) -> tuple[list[int], Floats]:
    signs = _SIGNS_TO_RAS.get(header.get("space", "").lower())
    if signs is None or "space directions" not in header:
        raise ArfiError(UNPLACED)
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
    return spatial_axes, ijk_to_ras


def _unescape(text: str) -> str:
    return re.sub(r"\\([n\\])", lambda match: match[1].replace("n", "\n"), text)


def _escape(text: str) -> str:
    """NRRD has no escape for a carriage return, at which readers would end the line."""
    return re.sub(r"\r\n?|\n", r"\\n", text.replace("\\", "\\\\"))
