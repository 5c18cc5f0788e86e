"""Displacement that Duke's scripts, QIBA's scripts or a finite-element model have saved."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats
from ...core.errors import ArfiError
from ..containers.stored import Lines, Planes, Stored, shape_text
from ..containers.variables import Variables, open_variables
from ..paths import located, naming, renamed
from ..recording import Reader, ReadFrames, Recording
from ..sidecar.description import Description
from . import duke_bmode, qiba
from .plain import labelled

_AXES, _AXES_BY_PUSH = ["sample", "line", "frame"], ["sample", "beam", "push", "frame"]
_MS_PER_UNIT = {"ms": 1.0, "s": 1e3, "us": 1e-3}
# Tissue responds to a push within some milliseconds, so a record of it lies in these ranges.
_STEP_MS, _DURATION_MS = (0.0009, 2.5), (0.05, 100)


def _companions(path: Path) -> list[Path]:
    """QIBA's parameter file, which lies beside the result or one folder up."""
    if not (beside := renamed(path, "*_fromIQ_arfidata.mat", "*_parameters.mat")):
        return []
    above = located(path.absolute().parent.parent / beside.name)
    return [file for file in (beside, above) if file.is_file()][:1]


def _read(path: Path, variables: Variables, description: Description) -> Recording:
    if variables.has("radial"):
        raise ArfiError("it is from a phased or curved array. Only linear arrays are supported.")
    data, options = variables.array("arfidata"), description.options
    # QIBA's scripts save the same names, but in cm, and count time from the start of the push.
    is_qiba = variables.has("numrefs") and variables.has("push_focus")
    to_mm = 10 if is_qiba else 1
    fields = (("depth_mm", "axial", to_mm), ("lateral_mm", "lat", to_mm), ("time_ms", "t", 1))
    stated: dict[str, Any] = {
        key: variables.values(name).astype(float) * factor
        for key, name, factor in fields
        if key not in options
    }
    axes, needs = options.get("axes"), []
    if axes is None and len(data.shape) == 4 and variables.array("lat").shape == data.shape[2:0:-1]:
        axes, needs = _AXES_BY_PUSH, ["on_axis_beams"]  # `lat` is (push, beam).
    if axes is None and len(data.shape) > 3:
        raise description.missing(["axes"], f"arfidata is {shape_text(data.shape)}, and ")
    planes = labelled("arfidata", [data], axes or _AXES[: len(data.shape)])
    if planes.is_complex:
        raise ArfiError('arfidata is complex. If it is I/Q, set variable = "arfidata".')
    if planes.beams_per_push and np.shape(stated.get("lateral_mm", 0))[1:] == (
        planes.beams_per_push,
    ):
        stated["lateral_mm"] = stated["lateral_mm"].ravel()
    stated |= qiba.push_position(options) if is_qiba else {}
    if "time_ms" in stated and is_qiba:
        stated |= _qiba_push(path, variables, description)
    elif "time_ms" in stated and "time_unit" not in options:
        stated["time_unit"] = _time_unit(variables.numbers("t"), description)
    correlation = variables.array("cc_coef") if variables.has("cc_coef") else None
    return Recording(
        "Duke results",
        "displacement",
        planes.shape,
        planes.read,
        stated,
        needs=tuple(needs),
        beams_per_push=planes.beams_per_push,
        read_correlation=None if correlation is None else _correlation(correlation, planes),
        bmode=_bmode(variables) if planes.shape[0] == 1 else None,
    )


def _time_unit(time: Floats, description: Description) -> str:
    """Scanner files count in ms and models in seconds. Only one unit may fit the times."""
    duration = np.abs(time).max()
    step = np.median(np.abs(np.diff(time))) if len(time) > 1 else None
    fitting = [
        unit
        for unit, ms in _MS_PER_UNIT.items()
        if _DURATION_MS[0] <= duration * ms <= _DURATION_MS[1]
        and (step is None or _STEP_MS[0] <= step * ms <= _STEP_MS[1])
    ]
    if duration and len(fitting) != 1:
        raise description.missing(["time_unit"], f"t runs from {time[0]:g} to {time[-1]:g}, and ")
    return fitting[0] if duration else "ms"


def _qiba_push(path: Path, variables: Variables, description: Description) -> dict[str, float]:
    time_ms = variables.numbers("T")
    if "push_duration_ms" in description.options or (time_ms == 0).any():
        return {}
    for parameters in _companions(path):
        with naming(parameters), closing(open_variables(parameters)) as par:
            return qiba.stated_push(par, time_ms)
    raise description.missing(
        ["push_duration_ms"],
        "T counts from the start of the push, its _parameters.mat is not beside it, and ",
    )


def _correlation(stored: Stored, displacement: Planes) -> ReadFrames:
    planes = labelled("cc_coef", [stored], displacement.axes)
    # The scripts trim a kernel's length from the deep end of arfidata alone.
    samples = displacement.shape[3]
    if planes.shape[:3] != displacement.shape[:3] or planes.shape[3] < samples:
        raise ArfiError(f"cc_coef is {shape_text(stored.shape)}, which does not cover arfidata.")

    def read_correlation(plane: int, frames: Sequence[int], lines: Lines) -> NDArray[Any]:
        values = np.abs(planes.read(plane, frames, lines)[..., :samples])
        return values / 255 if planes.is_unsigned and (values > 1).any() else values

    return read_correlation


def _bmode(variables: Variables) -> Recording | None:
    """The first of the scanner's own pictures."""
    if not all(map(variables.has, ("bimg", "blat", "bax"))):
        return None
    image = variables.array("bimg")
    planes = labelled("bimg", [image], ["sample", "line", ""][: len(image.shape)])
    return duke_bmode.recording(planes, variables, lateral_mm="blat", depth_mm="bax")


READER = Reader(
    _read,
    (".mat",),
    recognises=lambda names: "arfidata" in names,
    companions=_companions,
    layout_keys=("axes",),
    may_hold_arrays=True,
    one_file_per_plane=True,
)
