"""NIfTI, through nibabel. ITK's reader would turn NaN, which means no estimate, into 0."""

import json
from collections.abc import Mapping
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..errors import ArfiError
from .compression import gzip_writer
from .geometry import UNPLACED, check_size

NAME = "NIfTI"
# Most Python tools leave the unit unset. Slicer and ITK then read mm, as they do in NRRD.
_MM_PER_UNIT = {"meter": 1000.0, "mm": 1.0, "micron": 0.001, "unknown": 1.0}
_FIELDS_START = b"ARFIDisplacement "
# A qform's quaternion is single precision, so near a half turn it is only this exact.
_QFORM_ERROR_RAD = 2e-3


def read(path: Path) -> tuple[NDArray[Any], Floats, dict[str, str]]:
    image: Any = nibabel.load(path, mmap=False)
    header = image.header
    check_size(image.shape)
    if len(image.shape) < 3:
        raise ArfiError("it is not a 3-D volume. Save it from Slicer")
    placements = [
        matrix
        for matrix, code in (header.get_sform(coded=True), header.get_qform(coded=True))
        if code
    ]
    if not placements:
        raise ArfiError(UNPLACED)
    if not _agree(placements[0], placements[-1], image.shape):
        raise ArfiError(
            "its sform and qform put its voxels in different places, and programs differ on which "
            "counts. Open it in Slicer, check where it lies, and save it again"
        )
    scale = _MM_PER_UNIT[header.get_xyzt_units()[0]]
    array = np.asarray(image.dataobj).reshape(*image.shape[:3], -1).transpose(2, 1, 0, 3)
    fields = {}
    for extension in header.extensions:
        if extension.get_code() == 6 and extension.content.startswith(_FIELDS_START):  # A comment.
            fields = json.loads(extension.content.removeprefix(_FIELDS_START))
    ijk_to_ras = np.diag([scale, scale, scale, 1.0]) @ placements[0]
    return array[..., 0] if array.shape[3] == 1 else array, ijk_to_ras, fields


def write(
    path: Path, array: NDArray[Any], ijk_to_ras: Floats, fields: Mapping[str, str], compressed: bool
) -> None:
    """`.nii.gz` is compressed, and `.nii` is not."""
    image = nibabel.Nifti1Image(array.swapaxes(0, 2), ijk_to_ras, dtype=array.dtype)
    image.set_sform(ijk_to_ras, "scanner")
    image.set_qform(ijk_to_ras, "scanner")
    if not _agree(ijk_to_ras, image.get_qform(), image.shape):  # A qform cannot hold a shear.
        image.set_qform(None)
    image.header.set_xyzt_units("mm")
    if fields:
        text = _FIELDS_START + json.dumps(dict(fields)).encode()
        image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", text))
    with path.open("wb") as file:
        is_gzip = path.suffix.lower() == ".gz"
        with gzip_writer(file) if is_gzip else nullcontext(file) as stream:
            image.to_stream(stream)


def _agree(one: Floats, other: Floats, shape: tuple[int, ...]) -> bool:
    """Whether two matrices put the grid's corners in the same places."""
    corners = np.array(list(product(*[(0, size) for size in shape[:3]], [1]))).T
    diagonal = np.linalg.norm(one[:3, :3] @ shape[:3])
    return bool(np.abs((one - other) @ corners).max() <= 2 * _QFORM_ERROR_RAD * diagonal)
