"""MetaImage, through SimpleITK."""

import json
import re
from collections.abc import Mapping
from itertools import count, takewhile
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
import SimpleITK
from numpy.typing import NDArray

from ..arrays import Floats
from ..errors import ArfiError
from .geometry import LPS_TO_RAS, UNPLACED, check_size
from .windows import utf8_file_names

NAME = "MetaImage"
# A header line holds a limited length of plain text, so our fields are split over several.
_FIELDS_KEY = "ARFIDisplacement{}"
_LINE_CHARACTERS = 200
_MAX_HEADER_BYTES = 2**20


@utf8_file_names()
def read(path: Path) -> tuple[NDArray[Any], Floats, dict[str, str]]:
    reader = SimpleITK.ImageFileReader()
    reader.SetImageIO("MetaImageIO")
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    _check_header(path)
    check_size([*reader.GetSize(), reader.GetNumberOfComponents()])
    if reader.GetDimension() != 3:
        raise ArfiError("it is not a 3-D volume. Save it from Slicer")
    image = reader.Execute()
    ijk_to_lps = np.eye(4)
    ijk_to_lps[:3, :3] = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    ijk_to_lps[:3, 3] = image.GetOrigin()
    keys = takewhile(image.HasMetaDataKey, map(_FIELDS_KEY.format, count()))
    fields = json.loads(unquote("".join(map(image.GetMetaData, keys))) or "{}")
    return SimpleITK.GetArrayFromImage(image), LPS_TO_RAS @ ijk_to_lps, fields


@utf8_file_names()
def write(
    path: Path, array: NDArray[Any], ijk_to_ras: Floats, fields: Mapping[str, str], compressed: bool
) -> None:
    ijk_to_lps = LPS_TO_RAS @ ijk_to_ras
    spacing_mm = np.linalg.norm(ijk_to_lps[:3, :3], axis=0)
    image = SimpleITK.GetImageFromArray(array, isVector=array.ndim == 4)
    image.SetSpacing(spacing_mm.tolist())
    image.SetDirection((ijk_to_lps[:3, :3] / spacing_mm).ravel().tolist())
    image.SetOrigin(ijk_to_lps[:3, 3].tolist())
    text = quote(json.dumps(dict(fields))) if fields else ""
    for number, start in enumerate(range(0, len(text), _LINE_CHARACTERS)):
        image.SetMetaData(_FIELDS_KEY.format(number), text[start : start + _LINE_CHARACTERS])
    lower = path.with_suffix(path.suffix.lower())  # ITK would change any other suffix.
    try:
        SimpleITK.WriteImage(image, str(lower), compressed)
    except RuntimeError as error:
        raise OSError(str(error).strip().rpartition("\n")[2]) from error
    lower.replace(path)


def _check_header(path: Path) -> None:
    """ITK assumes a size and a direction where the header has none, and ignores its unit."""
    with path.open("rb") as file:
        text = file.read(_MAX_HEADER_BYTES).partition(b"ElementDataFile")[0].decode("latin-1")
    header = dict(re.findall(r"(?m)^\s*(\w+)\s*[=:]\s*(\S+)", text))
    has_size = header.keys() & {"ElementSpacing", "ElementSize"}
    has_direction = header.keys() & {"TransformMatrix", "Rotation", "Orientation"}
    # MetaImage names the side that each axis starts from, so its RAI is LPS.
    if not has_size or not (has_direction or header.get("AnatomicalOrientation") == "RAI"):
        raise ArfiError(UNPLACED)
    if (unit := header.get("DistanceUnits", "mm")) not in ("mm", "?"):
        raise ArfiError(f"its lengths are in {unit}. Save it in mm")
