"""Linear transforms as Slicer saves them, in ITK's text and HDF5 files."""

import re
from os import PathLike
from pathlib import Path

import h5py
import numpy as np

from ..core.arrays import Floats
from ..core.errors import ArfiError, file_error

_AFFINE = re.compile("(AffineTransform|MatrixOffsetTransformBase)_(double|float)_3_3")
_LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
_CURE = (
    "Save a linear transform from Slicer as .h5 or .tfm. Or harden the transform there, and save "
    "the volume."
)


def onto_case(own_file: Path | None, case_file: Path | None) -> Floats:
    """What moves a volume onto a case, from the transforms that each lies under, if any."""
    own, of_case = (read_transform(each) if each else np.eye(4) for each in (own_file, case_file))
    return np.linalg.solve(of_case, own)


def read_transform(path: str | PathLike[str]) -> Floats:
    """The 4 x 4 RAS matrix that Slicer shows for this file: it moves what lies under it."""
    path = Path(path)
    try:
        path.open("rb").close()
    except OSError as error:
        raise file_error(path, error) from error
    try:
        kind, parameters, centre = _from_hdf5(path) if h5py.is_hdf5(path) else _from_text(path)
        if not _AFFINE.fullmatch(kind):
            raise ArfiError(f"{path}: a {kind.partition('_')[0]} cannot be applied here. {_CURE}")
        matrix = np.eye(4)
        matrix[:3, :3] = parameters[:9].reshape(3, 3)
        matrix[:3, 3] = parameters[9:].reshape(3) + centre - matrix[:3, :3] @ centre
        # ITK stores the way back, from the fixed image to the moving one, in LPS.
        return np.linalg.inv(np.asarray_chkfinite(_LPS_TO_RAS @ matrix @ _LPS_TO_RAS))
    except ArfiError:
        raise
    except (OSError, KeyError, ValueError) as error:
        raise ArfiError(f"{path}: this does not hold one whole transform. {_CURE}") from error


def _from_text(path: Path) -> tuple[str, Floats, Floats]:
    text = path.read_text("ascii")
    (kind,), (parameters,), (centre,) = (
        re.findall(rf"(?m)^{key}:(.*)$", text)
        for key in ("Transform", "Parameters", "FixedParameters")
    )
    return kind.strip(), np.array(parameters.split(), float), np.array(centre.split(), float)


def _from_hdf5(path: Path) -> tuple[str, Floats, Floats]:
    with h5py.File(path) as file:
        (group,) = file["TransformGroup"].values()
        parameters, centre = (group[f"Transform{key}Parameters"][()] for key in ("", "Fixed"))
        return group["TransformType"][0].decode(), parameters, centre
