"""Displacement that Duke's scripts or finite-element models have saved as `res*.mat`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import ArfiError
from .. import validation
from ..containers.stored import Index, Planes, Stored, shape_text
from ..containers.variables import Variables, open_variables
from ..recording import ReadFrames, Recording
from ..sidecar.description import Description
from . import duke_bmode
from .plain import labelled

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
    correlation = variables.array("cc_coef") if variables.has("cc_coef") else None
    axes, needs = description.settings.get("axes"), []
    if axes is None and _is_by_push(data, variables):
        beams, needs = description.on_axis_beams(data.shape[1]), ["on_axis_beams"]
        data = _OnAxis(data, beams)
        correlation = None if correlation is None else _OnAxis(correlation, beams)
        stated["lines_per_push"] = len(beams)
        if "lateral_mm" in stated:
            stated["lateral_mm"] = stated["lateral_mm"][:, beams].ravel()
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
        needs=tuple(needs),
        read_correlation=None if correlation is None else _correlation(correlation, planes),
        bmode=_bmode(variables) if planes.shape[0] == 1 else None,
        variables=variables,
    )


def _is_by_push(data: Stored, variables: Variables) -> bool:
    """Where `lat` is (push, beam), the scripts leave `arfidata` as (axial, beam, push, time)."""
    return len(data.shape) == 4 and variables.array("lat").shape == data.shape[2:0:-1]


@dataclass(frozen=True)
class _OnAxis:
    """(axial, beam, push, time) as (axial, line, time), with some beams of each push."""

    by_push: Stored
    beams: list[int]

    @property
    def shape(self) -> tuple[int, ...]:
        samples, _, pushes, times = self.by_push.shape
        return samples, pushes * len(self.beams), times

    def __getitem__(self, index: Index) -> NDArray[Any]:
        block = self.by_push[index[0], slice(None), slice(None), index[2]][:, self.beams]
        return block.swapaxes(1, 2).reshape(len(block), self.shape[1], block.shape[3])


def _in_seconds(time: NDArray[Any]) -> bool:
    """Scanner files count in ms and models in seconds; no scanner tracks above 200 kHz."""
    interval = np.median(np.diff(time)) if len(time) > 1 else abs(time[0])
    return bool(0 < interval < validation.MIN_FRAME_INTERVAL_MS)


def _correlation(stored: Stored, displacement: Planes) -> ReadFrames:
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
