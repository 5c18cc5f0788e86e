"""The regular grid that holds one or more fans."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..core.errors import ArfiError
from ..core.fan import Fan
from .axis import Axis

MAX_VOXELS = 400_000_000
MAX_SLICE_VOXELS = 16_000_000
MAX_AXIS_VOXELS = 10_000


@dataclass(frozen=True)
class Grid:
    """Cubic voxels whose i, j and k run along R, A and S. `shape` is (k, j, i)."""

    origin_ras: tuple[float, float, float]
    spacing_mm: float
    shape: tuple[int, int, int]

    @classmethod
    def around(cls, fans: Iterable[Fan], spacing_mm: float) -> "Grid":
        """The smallest grid on multiples of the spacing that holds every fan."""
        extremes_ras = np.concatenate([_extremes_ras(fan) for fan in fans])
        low_mm, high_mm = extremes_ras.min(axis=0), extremes_ras.max(axis=0)
        size_mm = high_mm - low_mm + spacing_mm
        finest_mm = max(
            (size_mm.prod() / MAX_VOXELS) ** (1 / 3),
            (size_mm[:2].prod() / MAX_SLICE_VOXELS) ** (1 / 2),
            size_mm.max() / MAX_AXIS_VOXELS,
        )
        if spacing_mm < finest_mm:
            raise ArfiError(
                f"A spacing of {spacing_mm:g} mm needs too many voxels; the limit is "
                f"{MAX_VOXELS:,} in all, {MAX_SLICE_VOXELS:,} in a slice and {MAX_AXIS_VOXELS:,} "
                f"along an axis. Set spacing_mm (--spacing-mm) to {1.1 * finest_mm:.2g} or more."
            )
        first = np.round(low_mm / spacing_mm)
        counts = np.round(high_mm / spacing_mm) - first + 1
        right, anterior, superior = (first * spacing_mm).tolist()
        columns, rows, slices = counts.astype(int).tolist()
        return cls((right, anterior, superior), spacing_mm, (slices, rows, columns))

    @property
    def ijk_to_ras(self) -> Floats:
        matrix = np.diag([self.spacing_mm] * 3 + [1.0])
        matrix[:3, 3] = self.origin_ras
        return matrix

    def plane_ijk(self, angle_deg: float) -> list[float]:
        """p, for which `p @ (i, j, k, 1)` is the distance in voxels from the plane at an angle."""
        angle_rad = np.radians(angle_deg)
        normal = np.array([np.cos(angle_rad), -np.sin(angle_rad), 0, 0])
        return list((normal @ self.ijk_to_ras / self.spacing_mm).tolist())

    @property
    def axes_ras(self) -> list[Floats]:
        """The voxel centres along R, A and S."""
        return [
            origin + self.spacing_mm * np.arange(count)
            for origin, count in zip(self.origin_ras, self.shape[::-1], strict=True)
        ]


def _extremes_ras(fan: Fan) -> Floats:
    """Two opposite corners of the box around a fan."""
    compass_deg = np.arange(0.0, 360.0, 90.0)
    swept = Axis.angular(fan.angle_deg).neighbours(compass_deg).inside
    angle_rad = np.radians(np.concatenate([fan.angle_deg, compass_deg[swept]]))
    radii_mm = fan.probe_radius_mm + np.array([np.min(fan.depth_mm), np.max(fan.depth_mm)])
    along_axes = [
        np.outer(radii_mm, np.sin(angle_rad)),
        np.outer(radii_mm, np.cos(angle_rad)),
        fan.lateral_mm,
    ]
    return np.array([(np.min(along), np.max(along)) for along in along_axes], dtype=float).T
