"""Trilinear scan conversion.

The probe turns about the lateral axis, so every slice across it has the same map from
(angle, depth) to (R, A). That map is built once, as a sparse matrix.
"""

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Floats, Mask
from ..errors import ArfiError
from ..fan import Fan
from ..parallel import for_each
from ..volume import Volume
from .axis import Axis
from .grid import Grid
from .points import polar_neighbours


class ScanConverter:
    """Converts any number of (plane, line, sample) arrays of one fan onto one grid."""

    def __init__(self, fan: Fan, grid: Grid) -> None:
        self.fan, self.grid = fan, grid
        self._angle_axis = Axis.angular(fan.angle_deg)
        self._line_axis = Axis.linear(fan.lateral_mm)
        self._lines = self._line_axis.neighbours(grid.axes_ras[2], grid.spacing_mm / 2)
        self._matrix = self._slice_matrix()

    @property
    def inside(self) -> Mask:
        """The voxels that the fan covers."""
        in_slice = np.isfinite(self._matrix.sum(axis=1)).reshape(self.grid.shape[1:])
        return self._lines.inside[:, None, None] & in_slice

    def __call__(self, values: Floats, threads: int | None = None) -> Volume:
        """A voxel is NaN outside the fan, and where a sample that it draws on is NaN."""
        values = np.asarray(values, dtype=np.float32)
        if values.shape != self.fan.shape:
            raise ArfiError(f"Values of shape {values.shape} do not fit a {self.fan.shape} fan.")
        values, _ = self._angle_axis.merge_repeats(values, axis=0)
        values, line_of = self._line_axis.merge_repeats(values, axis=1)
        array = np.empty(self.grid.shape, dtype=np.float32)
        lines = self._lines

        def convert_slice(k: int) -> None:
            if not lines.inside[k]:
                array[k] = np.nan
                return
            lower, upper = values[:, line_of[lines.lower[k]]], values[:, line_of[lines.upper[k]]]
            between = lower + lines.weight[k] * (upper - lower)
            array[k] = (self._matrix @ between.ravel()).reshape(array.shape[1:])

        for_each(convert_slice, range(len(array)), threads)
        return Volume(array, self.grid.ijk_to_ras)

    def _slice_matrix(self) -> csr_array:
        """Four weights for each pixel in the fan, and a single NaN for each one outside it."""
        right_mm, anterior_mm = np.meshgrid(*self.grid.axes_ras[:2])
        angles, depths = polar_neighbours(
            self.fan, right_mm.ravel(), anterior_mm.ravel(), self.grid.spacing_mm
        )
        planes, _, samples = self.fan.shape
        plane_of = self._angle_axis.first_recorded
        sample_of = Axis.linear(self.fan.depth_mm).first_recorded
        corners = [
            (plane_of[angle] * samples + sample_of[depth], angle_weight * depth_weight)
            for angle, angle_weight in [
                (angles.lower, 1 - angles.weight),
                (angles.upper, angles.weight),
            ]
            for depth, depth_weight in [
                (depths.lower, 1 - depths.weight),
                (depths.upper, depths.weight),
            ]
        ]
        columns, weights = (np.column_stack(part) for part in zip(*corners, strict=True))
        weights[~(angles.inside & depths.inside)] = (np.nan, 0, 0, 0)
        used = weights != 0
        row_starts = np.append(0, np.cumsum(used.sum(axis=1)))
        return csr_array(
            (weights[used], columns[used].astype(np.int32), row_starts.astype(np.int32)),
            shape=(len(weights), planes * samples),
        )


def scan_convert(values: Floats, fan: Fan, spacing_mm: float = 0.2) -> Volume:
    """One (plane, line, sample) array on the grid that just holds its fan."""
    return ScanConverter(fan, Grid.around([fan], spacing_mm))(values)
