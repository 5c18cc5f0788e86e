"""From the axes that a file and its description state, to a checked fan in the patient's frame."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.acquisition import OffAxisBeams
from ..core.arrays import Floats, Integers
from ..core.fan import Fan
from . import validation
from .axis_values import axis_values
from .lines import ImageLines, OffAxisLines, image_lines
from .paths import naming
from .recording import ReadFrames, Recording
from .sidecar.keys import ORIENTATION_KEYS

ReadImage = Callable[[int, Sequence[int]], NDArray[Any]]
"""Given a plane and frame indices, (frame, line, sample) in the order of the fan."""


@dataclass(frozen=True, eq=False)
class Layout:
    """A fan with ascending lines and depths, and how to put stored samples in its order."""

    fan: Fan
    lines: ImageLines
    depth_step: int

    def off_axis(self, read: ReadFrames, lines: OffAxisLines, source: Path) -> OffAxisBeams:
        read_lines = self.arranged(read, source, lines.indices.ravel())

        def read_beams(plane: int, frames: Sequence[int]) -> NDArray[Any]:
            return read_lines(plane, frames).reshape(len(frames), *lines.indices.shape, -1)

        return OffAxisBeams(lines.push_lateral_mm, lines.offset_mm, read_beams)

    def arranged(
        self, read: ReadFrames, source: Path, indices: Integers | None = None
    ) -> ReadImage:
        """For these stored lines, or else for those of the image."""
        indices = self.lines.indices if indices is None else indices
        lines = slice(indices[0], indices[-1] + 1) if (np.diff(indices) == 1).all() else indices

        def read_arranged(plane: int, frames: Sequence[int]) -> NDArray[Any]:
            with naming(source):
                return np.ascontiguousarray(read(plane, frames, lines)[..., :: self.depth_step])

        return read_arranged


def layout(recording: Recording, facts: Mapping[str, Any], label: str = "") -> Layout:
    """`facts` are the keys, from the file and the user. `label` prefixes their names."""
    planes, _, _, samples = recording.shape
    angle_deg = axis_values(facts, "angle_deg", planes, "plane(s)", label)
    if not facts.keys() & {"angle_unit", "counts_per_turn"}:
        validation.check_angles(f"{label}angle_deg", angle_deg)
    angle_deg = angle_deg + facts.get("angle_offset_deg", 0) - facts.get("midline_deg", 0)
    if facts.get("angles_towards") == "left":
        angle_deg = -angle_deg

    lines = image_lines(recording, facts, label)
    depth_mm = axis_values(facts, "depth_mm", samples, "samples", label)
    depth_step = 1 if depth_mm[0] <= depth_mm[-1] else -1
    fan = Fan(
        _unwrapped(validation.vector("midline_deg and the angles", angle_deg, planes)),
        lines.lateral_mm,
        validation.even_depths(f"{label}depth_mm", depth_mm[::depth_step]),
        float(validation.constant("probe_radius_mm", facts["probe_radius_mm"])),
        recording.orientation_known or all(key in facts for key in ORIENTATION_KEYS),
    )
    validation.check_radius(fan)
    return Layout(fan, lines, depth_step)


def times(recording: Recording, facts: Mapping[str, Any]) -> Floats:
    time_ms = axis_values(facts, "time_ms", recording.shape[1], "frames")
    time_ms -= facts.get("push_duration_ms", 0)
    # Rounding in start + n * step must not turn the frame at time 0 into a reference.
    time_ms[np.abs(time_ms) < 1e-6] = 0
    is_model = recording.content == "displacement" and "time_unit" in facts
    validation.check_times(time_ms, 0 if is_model else validation.MIN_FRAME_INTERVAL_MS)
    return time_ms


def _unwrapped(angle_deg: Floats) -> Floats:
    """Add whole turns so that the sweep is one arc, with its middle within 180° of 0."""
    around = np.sort(angle_deg % 360)
    gaps = np.diff(around, append=around[0] + 360)
    middle = around[gaps.argmax()] + gaps.max() / 2 + 180
    middle = (middle + 180) % 360 - 180
    return angle_deg - 360 * np.round((angle_deg - middle) / 360)
