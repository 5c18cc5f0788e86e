"""Duke's rotational B-mode HDF5 file."""

from pathlib import Path

from ...core.errors import ArfiError
from ..containers.stored import Planes, shape_text
from ..containers.variables import Variables
from ..recording import Reader, Recording
from ..sidecar.description import Description


def _read(path: Path, variables: Variables, description: Description) -> Recording:
    image = variables.array("bimg")
    if len(image.shape) != 3:
        raise ArfiError(f"bimg is {shape_text(image.shape)}, but must be angle x lateral x axial.")
    planes = Planes([image], ("plane", "line", "sample")[:: -1 if variables.from_matlab else 1])
    return recording(planes, variables, angle_deg="eleAngle", lateral_mm="lat", depth_mm="axial")


def recording(planes: Planes, variables: Variables, **axis_names: str) -> Recording:
    stated = {key: variables.values(name) for key, name in axis_names.items()}
    return Recording("Duke B-mode", "bmode", planes.shape, planes.read, stated)


READER = Reader(
    _read,
    (".h5", ".hdf5", ".hdf", ".mat"),
    recognises=lambda names: bool(names & {"eleangle", "bimg"}),
    may_hold_arrays=True,
)
