"""A plain I/Q or RF array in a MAT, NumPy or HDF5 file, which a TOML file describes."""

import math
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import ArfiError
from .. import validation
from ..containers.stored import Planes, Stored, shape_text
from ..containers.variables import Variables
from ..recording import Reader, Recording
from ..sidecar.description import Description
from ..sidecar.keys import as_list

_GEOMETRY = ("lateral_mm", "depth_mm", "time_ms", "demodulation_frequency_hz", "sound_speed_m_s")
_MAY_BE_VARIABLES = (*_GEOMETRY, "angle_deg", "probe_radius_mm")
_BY_PUSH = ("push_lateral_mm", "beam_offset_mm")


def _read(path: Path, variables: Variables, description: Description) -> Recording:
    options = description.options
    by_push = {"push", "beam"} & {*as_list(options.get("axes", []))} and "lateral_mm" not in options
    stated = {
        key: variables.values(key)
        for key in (*_MAY_BE_VARIABLES, *(_BY_PUSH if by_push else ()))
        if key not in options and variables.has(key)
    }
    names = as_list(options.get("variable") or _sole_array(variables))
    if absent := [name for name in names if not variables.has(name)]:
        raise ArfiError(f"the variable {absent[0]} is missing. It holds {_inventory(variables)}.")
    if not names or "axes" not in options:
        keys = ["axes", *_GEOMETRY] if names else ["variable", "axes", *_GEOMETRY]
        keys = [key for key in keys if key not in options | stated]
        raise description.missing(keys, f"it holds {_inventory(variables)}, and ")
    parts = [variables.array(name) for name in names]
    planes = labelled(" and ".join(names), parts, as_list(options["axes"]))
    return Recording(
        "plain I/Q array" if planes.is_complex else "plain RF array",
        "echoes",
        planes.shape,
        planes.read,
        stated,
        beams_per_push=planes.beams_per_push,
        unsigned=planes.is_unsigned,
    )


def labelled(name: str, parts: Sequence[Stored], axes: Sequence[str]) -> Planes:
    """Check the axis names that a user gave against the array."""
    shape = parts[0].shape
    if any(part.shape != shape for part in parts):
        raise ArfiError(f"{name} differ in shape.")
    if len(axes) > len(shape) and {*axes[len(shape) :]} <= {"plane", "push", "beam"}:
        axes = axes[: len(shape)]  # MATLAB drops the last axes if they have length 1.
    named = [axis for axis in axes if axis]
    if len(axes) == sum(length != 1 for length in shape):  # Axes of length 1 need no name.
        names = iter(axes)
        axes = [next(names) if length != 1 else "" for length in shape]
    if len(axes) != len(shape) or len(set(named)) < len(named) or "sample" not in axes:
        raise ArfiError(
            f"{name} is {shape_text(shape)}, so axes needs {len(shape)} different names, "
            f'"sample" among them, but it is {named}.'
        )
    if "line" in axes and {"push", "beam"} & {*axes}:
        raise ArfiError('axes holds "push" and "beam" in place of "line", not beside it.')
    if "iq" in axes and shape[axes.index("iq")] != 2:
        raise ArfiError(f'{name} is {shape_text(shape)}, but its "iq" axis must have length 2.')
    planes = Planes(parts, axes)
    validation.check_size(planes.shape)
    return planes


def _sole_array(variables: Variables) -> list[str]:
    """The one variable that is more than a vector, if there is just one."""
    names = [
        name for name, shape in variables.shapes.items() if math.prod(shape) > max((*shape, 1))
    ]
    return names if len(names) == 1 else []


def _inventory(variables: Variables) -> str:
    shapes = sorted(variables.shapes.items(), key=lambda item: -math.prod(item[1]))[:8]
    return ", ".join(f"{name} ({shape_text(shape) or 1})" for name, shape in shapes) or "no array"


READER = Reader(
    _read,
    (".mat", ".npy", ".npz", ".h5", ".hdf5", ".hdf"),
    layout_keys=("variable", "axes"),
)
