"""Where points in the patient lie in the fan."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Integers
from ..core.fan import Fan
from .axis import Axis, Neighbours


@dataclass(frozen=True, eq=False)
class FanAxes:
    """A fan's three axes, ready for interpolation."""

    angle: Axis
    line: Axis
    depth: Axis
    probe_radius_mm: float

    @classmethod
    def of(cls, fan: Fan) -> "FanAxes":
        line, depth = Axis.linear(fan.lateral_mm), Axis.linear(fan.depth_mm)
        return cls(Axis.angular(fan.angle_deg), line, depth, fan.probe_radius_mm)

    def polar_neighbours(
        self, right_mm: Floats, anterior_mm: Floats, voxel_mm: float
    ) -> tuple[Neighbours, Neighbours]:
        """The angles and the depths around each (R, A). A lone plane is one voxel thick."""
        radius_mm = np.sqrt(right_mm**2 + anterior_mm**2)
        half_voxel_deg = np.degrees(voxel_mm / 2 / np.maximum(radius_mm, voxel_mm / 2))
        angle_deg = np.degrees(np.arctan2(right_mm, anterior_mm))
        return (
            self.angle.neighbours(angle_deg, half_voxel_deg),
            self.depth.neighbours(radius_mm - self.probe_radius_mm),
        )


def nearest_samples(fan: Fan, points_ras: Floats, voxel_mm: float) -> Integers:
    """The (plane, line, sample) nearest to each point, leaving out points outside the fan."""
    right_mm, anterior_mm, superior_mm = np.reshape(points_ras, (-1, 3)).T
    axes = FanAxes.of(fan)
    angles, depths = axes.polar_neighbours(right_mm, anterior_mm, voxel_mm)
    lines = axes.line.neighbours(superior_mm, voxel_mm / 2)
    along = [(axes.angle, angles), (axes.line, lines), (axes.depth, depths)]
    indices = np.column_stack([axis.first_recorded[found.nearest] for axis, found in along])
    return indices[angles.inside & lines.inside & depths.inside]
