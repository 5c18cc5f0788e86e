"""Displacement that Duke's scripts or finite-element models have saved as `res*.mat`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import validation
from ..errors import ArfiError
from . import duke_bmode
from .description import Description
from .plain import labelled
from .recording import ReadFrames, Recording
from .stored import Planes, shape_text
from .variables import Variables, open_variables

_AXES = ["sample", "line", "frame"]


def recognises(path: Path, contents: frozenset[str]) -> bool:
    return "arfidata" in contents


def read(path: Path, description: Description) -> Recording:
    variables = open_variables(path)
    if variables.has("radial"):
        raise ArfiError("it is from a phased or curved array. Only linear arrays are supported.")
    data = variables.array("arfidata")
    # QIBA's scripts save the same names, but in cm.
    to_mm = 10 if variables.has("numrefs") and variables.has("push_focus") else 1
    fields = (("depth_mm", "axial", to_mm), ("lateral_mm", "lat", to_mm), ("time_ms", "t", 1))
    stated: dict[str, Any] = {
        key: variables.values(name).astype(float) * factor
        for key, name, factor in fields
        if key not in description.settings
    }
    axes = description.settings.get("axes")
    if axes is None and len(data.shape) > 3:
        raise description.missing(["axes"], f"arfidata is {shape_text(data.shape)}, and ")
    axes = axes or _AXES[: len(data.shape)]
    planes = labelled("arfidata", [data], axes)
    if "time_ms" in stated and _in_seconds(variables.numbers("t")):
        stated["time_unit"] = "s"
    return Recording(
        "Duke results",
        "displacement",
        planes.shape,
        planes.read,
        stated,
        read_correlation=_correlation(variables, planes),
        bmode=_bmode(variables) if planes.shape[0] == 1 else None,
        variables=variables,
    )


def _in_seconds(time: NDArray[Any]) -> bool:
    """Scanner files count in ms and models in seconds; no scanner tracks above 200 kHz."""
    interval = np.median(np.diff(time)) if len(time) > 1 else abs(time[0])
    return bool(0 < interval < validation.MIN_FRAME_INTERVAL_MS)


def _correlation(variables: Variables, displacement: Planes) -> ReadFrames | None:
    if not variables.has("cc_coef"):
        return None
    stored = variables.array("cc_coef")
    planes = labelled("cc_coef", [stored], displacement.axes)
    # The scripts trim a kernel's length from the deep end of arfidata alone.
    samples = displacement.shape[3]
    if planes.shape[:3] != displacement.shape[:3] or planes.shape[3] < samples:
        raise ArfiError(f"cc_coef is {shape_text(stored.shape)}, which does not cover arfidata.")

    def read_correlation(plane: int, frames: Sequence[int]) -> NDArray[Any]:
        values = np.abs(planes.read(plane, frames)[..., :samples])
        return values / 255 if planes.is_unsigned and (values > 1).any() else values

    return read_correlation


def _bmode(variables: Variables) -> Recording | None:
    """The first of the scanner's own pictures."""
    if not all(map(variables.has, ("bimg", "blat", "bax"))):
        return None
    image = variables.array("bimg")
    planes = labelled("bimg", [image], ["sample", "line", ""][: len(image.shape)])
    return duke_bmode.recording(planes, variables, lateral_mm="blat", depth_mm="bax")
