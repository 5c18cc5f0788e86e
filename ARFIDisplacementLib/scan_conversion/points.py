"""Where points in the patient lie in the fan."""

import numpy as np

from ..arrays import Floats, Integers
from ..fan import Fan
from .axis import Axis, Neighbours


def polar_neighbours(
    fan: Fan, right_mm: Floats, anterior_mm: Floats, voxel_mm: float
) -> tuple[Neighbours, Neighbours]:
    """The angles and the depths around each (R, A). A lone plane is one voxel thick."""
    radius_mm = np.hypot(right_mm, anterior_mm)
    half_voxel_deg = np.degrees(np.arctan2(voxel_mm / 2, radius_mm))
    angle_deg = np.degrees(np.arctan2(right_mm, anterior_mm))
    return (
        Axis.angular(fan.angle_deg).neighbours(angle_deg, half_voxel_deg),
        Axis.linear(fan.depth_mm).neighbours(radius_mm - fan.probe_radius_mm),
    )


def nearest_samples(fan: Fan, points_ras: Floats, voxel_mm: float) -> Integers:
    """The (plane, line, sample) nearest to each point, leaving out points outside the fan."""
    right_mm, anterior_mm, superior_mm = np.reshape(points_ras, (-1, 3)).T
    angles, depths = polar_neighbours(fan, right_mm, anterior_mm, voxel_mm)
    line_axis = Axis.linear(fan.lateral_mm)
    lines = line_axis.neighbours(superior_mm, voxel_mm / 2)
    indices = np.column_stack(
        [
            Axis.angular(fan.angle_deg).first_recorded[angles.nearest],
            line_axis.first_recorded[lines.nearest],
            Axis.linear(fan.depth_mm).first_recorded[depths.nearest],
        ]
    )
    return indices[angles.inside & lines.inside & depths.inside]
