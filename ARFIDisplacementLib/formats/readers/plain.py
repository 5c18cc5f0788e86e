"""A plain I/Q or RF array in a MAT, NumPy or HDF5 file, which a TOML file describes."""

import math
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import ArfiError
from .. import validation
from ..containers.stored import Planes, Stored, shape_text
from ..containers.variables import Variables, open_variables
from ..recording import Recording
from ..sidecar.description import Description
from ..sidecar.keys import as_list

_GEOMETRY = ("lateral_mm", "depth_mm", "time_ms", "demodulation_frequency_hz", "sound_speed_m_s")
_MAY_BE_VARIABLES = (*_GEOMETRY, "angle_deg", "probe_radius_mm")


def read(path: Path, description: Description) -> Recording:
    variables, settings = open_variables(path), description.settings
    stated = {
        key: variables.values(key)
        for key in _MAY_BE_VARIABLES
        if key not in settings and variables.has(key)
    }
    names = as_list(settings.get("variable") or _sole_array(variables))
    if not names or "axes" not in settings:
        keys = ["axes", *_GEOMETRY] if names else ["variable", "axes", *_GEOMETRY]
        keys = [key for key in keys if key not in settings | stated]
        raise description.missing(keys, f"it holds {_inventory(variables)}, and ")
    if absent := [name for name in names if not variables.has(name)]:
        raise ArfiError(f"the variable {absent[0]} is missing. It holds {_inventory(variables)}.")
    parts = [variables.array(name) for name in names]
    planes = labelled(" and ".join(names), parts, as_list(settings["axes"]))
    is_complex = planes.is_complex
    if is_complex == settings.get("rf", False):
        raise ArfiError(
            "rf = true, but the data is complex. Remove that line."
            if is_complex
            else 'the data is real. For RF, set rf = true. For I/Q, name an "iq" axis in axes, '
            'or two arrays: variable = ["I", "Q"].'
        )
    return Recording(
        "plain I/Q array" if is_complex else "plain RF array",
        "echoes",
        planes.shape,
        planes.read,
        stated,
        unsigned=planes.is_unsigned,
        variables=variables,
    )


def labelled(name: str, parts: Sequence[Stored], axes: Sequence[str]) -> Planes:
    """Check the axis names that a user gave against the array."""
    shape = parts[0].shape
    if any(part.shape != shape for part in parts):
        raise ArfiError(f"{name} differ in shape.")
    if len(axes) > len(shape) and axes[len(shape) :] == ["plane"]:
        axes = axes[:-1]  # MATLAB drops a last axis of length 1.
    named = [axis for axis in axes if axis]
    if len(axes) == sum(length != 1 for length in shape):  # Axes of length 1 need no name.
        names = iter(axes)
        axes = [next(names) if length != 1 else "" for length in shape]
    if len(axes) != len(shape) or len(set(named)) < len(named) or "sample" not in axes:
        raise ArfiError(
            f"{name} is {shape_text(shape)}, so axes needs {len(shape)} different names, "
            f'"sample" among them, but it is {named}.'
        )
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
