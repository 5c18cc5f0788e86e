"""From the axes that a file and its description state, to a checked fan in the patient's frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Integers
from ..core.errors import ArfiError
from ..core.fan import Fan
from . import validation
from .recording import ReadFrames, Recording
from .sidecar.keys import ORIENTATION_KEYS
from .sidecar.tables import read_column

_SCALE_OF_UNIT = {"rad": np.degrees(1), "s": 1e3, "us": 1e-3}


@dataclass(frozen=True, eq=False)
class Layout:
    """A fan with ascending lines and depths, and how to put stored samples in its order."""

    fan: Fan
    line_order: Integers
    depth_step: int

    def arranged(self, read: ReadFrames) -> ReadFrames:
        in_order = bool((np.diff(self.line_order) == 1).all())

        def read_arranged(plane: int, frames: Sequence[int]) -> NDArray[Any]:
            block = read(plane, frames)
            block = block if in_order else block.take(self.line_order, axis=1)
            return np.ascontiguousarray(block[..., :: self.depth_step])

        return read_arranged

    def lines_per_push(self, stored: int | None) -> int | None:
        """None where sorting the lines has broken up the pushes."""
        if not stored:
            return None
        starts = np.flatnonzero(np.diff(self.line_order // stored)) + 1
        return stored if np.array_equal(starts, range(stored, self.fan.shape[1], stored)) else None


def layout(recording: Recording, facts: dict[str, Any], label: str = "") -> Layout:
    """`facts` are the settings, from the file and the user. `label` prefixes their names."""
    planes, _, lines, samples = recording.shape
    angle_deg = _axis(recording, facts, "angle_deg", planes, "plane(s)", label)
    if "angle_unit" not in facts:
        validation.check_angles(f"{label}angle_deg", angle_deg)
    angle_deg = angle_deg + facts.get("angle_offset_deg", 0) - facts.get("midline_deg", 0)
    if facts.get("angles_towards") == "left":
        angle_deg = -angle_deg

    lateral_mm = _axis(recording, facts, "lateral_mm", lines, "lines", label)
    if facts.get("lateral_towards") == "handle":
        lateral_mm = -lateral_mm
    line_order = np.argsort(lateral_mm)
    validation.check_lines(f"{label}lateral_mm", lateral_mm[line_order])

    depth_mm = _axis(recording, facts, "depth_mm", samples, "samples", label)
    depth_step = 1 if depth_mm[0] <= depth_mm[-1] else -1
    depth_mm = validation.even_depths(f"{label}depth_mm", depth_mm[::depth_step])

    fan = Fan(
        _unwrapped(validation.vector("midline_deg and the angles", angle_deg, planes)),
        lateral_mm[line_order],
        depth_mm,
        float(validation.constant("probe_radius_mm", facts["probe_radius_mm"])),
        recording.orientation_known or all(key in facts for key in ORIENTATION_KEYS),
    )
    return Layout(fan, line_order, depth_step)


def times(recording: Recording, facts: dict[str, Any]) -> Floats:
    time_ms = _axis(recording, facts, "time_ms", recording.shape[1], "frames")
    # Rounding in start + n * step must not turn the frame at time 0 into a reference.
    time_ms[np.abs(time_ms) < 1e-6] = 0
    validation.check_times(time_ms)
    return time_ms


def looked_up(recording: Recording, value: Any) -> Any:
    """A setting's value, or the variable of the data file that it names."""
    if not isinstance(value, str):
        return value
    if recording.variables is None or not recording.variables.has(value):
        raise ArfiError(f"{value!r} is neither a variable of the file nor a .csv or .txt table.")
    return recording.variables.values(value)


def _axis(
    recording: Recording, facts: dict[str, Any], key: str, count: int, counted: str, label: str = ""
) -> Floats:
    value, name, quantity = facts[key], f"{label}{key}", key.partition("_")[0]
    scale = _SCALE_OF_UNIT.get(facts.get(f"{quantity}_unit", ""), 1)
    if isinstance(value, Path):
        column = read_column(value, quantity, facts.get(f"{quantity}_column"), scale)
        return validation.vector(f"{name} in {value}", column, count, counted)
    if isinstance(value, dict):
        if "push_step" in value and (key != "lateral_mm" or "lines_per_push" not in facts):
            raise ArfiError("push_step belongs in lateral_mm, and needs lines_per_push.")
        group = facts["lines_per_push"] if "push_step" in value else count
        push, index = np.divmod(np.arange(count), group)
        value = value["start"] + index * value["step"] + push * value.get("push_step", 0)
    return scale * validation.vector(name, looked_up(recording, value), count, counted)


def _unwrapped(angle_deg: Floats) -> Floats:
    """Add whole turns so that the sweep is one arc, with its middle within 180° of 0."""
    around = np.sort(angle_deg % 360)
    gaps = np.diff(around, append=around[0] + 360)
    middle = around[gaps.argmax()] + gaps.max() / 2 + 180
    middle = (middle + 180) % 360 - 180
    return angle_deg - 360 * np.round((angle_deg - middle) / 360)
