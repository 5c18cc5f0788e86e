"""Image files of any known format. The name's suffix chooses the format."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..errors import ArfiError, file_error
from . import IMAGE_FORMATS, image_suffix
from .atomic import atomic_file
from .outputs import replacing_files


def read_image(path: Path) -> tuple[NDArray[Any], Floats, dict[str, str]]:
    """Read a NRRD, NIfTI or MetaImage file.

    Returns
    -------
    array
        Indexed [k, j, i], or [k, j, i, layer].
    ijk_to_ras
        The 4 x 4 matrix from (i, j, k) to RAS, in mm.
    fields
        The text that the header holds besides, by key.
    """
    file_format = _format_of(path)
    try:
        path.open("rb").close()  # So that a missing or locked file is not called damaged.
        array, ijk_to_ras, fields = file_format.read(path)
        if array.ndim not in (3, 4) or array.dtype.kind not in "iuf":
            raise ArfiError("it is not a 3-D volume of real numbers. Save it from Slicer")
        if not np.isfinite(ijk_to_ras).all() or np.linalg.matrix_rank(ijk_to_ras[:3, :3]) < 3:
            raise ArfiError("its voxels have no size or no place. Save it again from Slicer")
    except ArfiError as error:
        raise ArfiError(f"{path}: {error}.") from error
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # Parsers raise errors of almost any type on a damaged file.
        if isinstance(error, OSError) and error.errno:
            raise file_error(Path(error.filename or path), error) from error
        cause = str(error).strip().rpartition("\n")[2] or "it is empty"
        raise ArfiError(
            f"{path}: not a complete {file_format.NAME} file ({cause}). Copy or save it again."
        ) from error
    return array.astype(array.dtype.newbyteorder("="), copy=False), ijk_to_ras, fields


def write_image(
    path: Path,
    array: NDArray[Any],
    ijk_to_ras: Floats,
    fields: Mapping[str, str],
    *,
    compressed: bool = False,
) -> None:
    """Write what `read_image` reads. `compressed` is for formats whose suffix leaves it open."""
    file_format, suffix = _format_of(path), image_suffix(path)
    if suffix == ".nhdr":
        raise ArfiError(f"{path}: NRRD is written as one file. Give a name that ends in .nrrd.")
    if array.dtype in (np.bool_, np.float16):  # No format has these.
        array = array.astype(np.uint8 if array.dtype == np.bool_ else np.float32)
    if suffix == ".mhd":  # Its voxels go into a second file, which the user did not name.
        with replacing_files(path.parent, named=[path.name]) as folder:
            file_format.write(folder / path.name, array, ijk_to_ras, fields, compressed)
    else:
        with atomic_file(path) as draft:
            file_format.write(draft, array, ijk_to_ras, fields, compressed)


def _format_of(path: Path) -> ModuleType:
    if not (suffix := image_suffix(path)):
        raise ArfiError(
            f"{path}: this is not the name of an image file. It must end in one of "
            f"{', '.join(IMAGE_FORMATS)}."
        )
    return import_module(f".{IMAGE_FORMATS[suffix]}", __package__)
