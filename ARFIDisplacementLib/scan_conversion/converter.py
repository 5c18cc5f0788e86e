"""Trilinear scan conversion.

The probe turns about the lateral axis, so every slice across it has the same map from
(angle, depth) to (R, A). That map is built once, as sparse matrices. Each of their weights
then serves all slices in one pass over contiguous memory.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ..core.arrays import Floats, Integers, Mask
from ..core.errors import ArfiError
from ..core.fan import Fan
from ..core.volume import Volume
from ..executors.threads import for_each
from .grid import Grid
from .points import FanAxes

_PIXELS_PER_BAND = 2500  # With all their slices, these stay in the processor's cache.


@dataclass(frozen=True, eq=False)
class _Band:
    """Some rows of a slice. `matrix` gives their pixels from column `start` to `stop`."""

    inside: Mask
    start: int
    stop: int
    matrix: csr_array


class ScanConverter:
    """Converts any number of (plane, line, sample) arrays of one fan onto one grid."""

    def __init__(self, fan: Fan, grid: Grid) -> None:
        self.fan, self.grid = fan, grid
        self._axes = FanAxes.of(fan)
        self._lines = self._axes.line.neighbours(grid.axes_ras[2], grid.spacing_mm / 2)
        _, rows, columns = grid.shape
        self._height = max(1, _PIXELS_PER_BAND // columns)
        self._first_rows = range(0, rows, self._height)
        self._bands: dict[int, _Band] = {}

    @property
    def inside(self) -> Mask:
        """The voxels that the fan covers."""
        in_slice = np.concatenate([self._band(row).inside for row in self._first_rows])
        return self._lines.inside[:, None, None] & in_slice

    def __call__(self, values: Floats, threads: int | None = None) -> Volume:
        """A voxel is NaN outside the fan, and where a sample that it draws on is NaN."""
        values = np.asarray(values, dtype=np.float32)
        if values.shape != self.fan.shape:
            raise ArfiError(f"Values of shape {values.shape} do not fit a {self.fan.shape} fan.")
        by_slice = self._at_slices(values, threads)
        array = np.empty(self.grid.shape, dtype=np.float32)

        def convert_band(first_row: int) -> None:
            band, rows = self._band(first_row), array[:, first_row : first_row + self._height]
            rows[..., : band.start] = rows[..., band.stop :] = np.nan
            covered = rows[..., band.start : band.stop]
            covered[...] = (band.matrix @ by_slice).T.reshape(covered.shape)

        for_each(convert_band, self._first_rows, threads)
        return Volume(array, self.grid.ijk_to_ras)

    def codes(self, values: Floats) -> Volume:
        """Convert whole numbers from 0 to 255: a voxel gets the highest of its samples' codes.

        So a voxel has a code above 0 exactly where a map that is NaN at such samples is NaN.
        """
        axes, lines = self._axes, self._lines
        codes = np.nan_to_num(values).astype(np.uint8)
        by_node = np.array(
            [codes[axes.angle.node_of == n].min(0) for n in range(len(axes.angle.nodes))]
        )
        sides = (by_node[:, axes.line.first_recorded[side]] for side in (lines.lower, lines.upper))
        by_slice = np.maximum(*sides).swapaxes(1, 2).reshape(-1, self.grid.shape[0])
        highest = np.zeros(self.grid.shape, np.uint8)
        for first_row in self._first_rows:
            band = self._band(first_row)
            covered = highest[:, first_row : first_row + self._height, band.start : band.stop]
            corners = by_slice[band.matrix.indices.reshape(-1, 4).T]
            covered[...] = corners.max(axis=0).T.reshape(covered.shape)
        return Volume(np.where(self.inside, highest, np.float32(np.nan)), self.grid.ijk_to_ras)

    def _at_slices(self, values: Floats, threads: int | None) -> Floats:
        """Interpolated between lines, as (angle and sample, slice)."""
        angle_axis, line_axis, lines = self._axes.angle, self._axes.line, self._lines
        upper = np.where(lines.inside, lines.weight, np.nan)
        between = _matrix([lines.lower, lines.upper], [1 - upper, upper], len(line_axis.nodes))
        by_slice = np.empty((len(angle_axis.nodes), values.shape[2], len(upper)), np.float32)

        def resample(node: int) -> None:
            by_slice[node] = (between @ line_axis.by_node(angle_axis.mean_at(values, node))).T

        for_each(resample, range(len(by_slice)), threads)
        return by_slice.reshape(-1, len(upper))

    def _band(self, first_row: int) -> _Band:
        if first_row not in self._bands:
            self._bands[first_row] = self._build_band(first_row)
        return self._bands[first_row]

    def _build_band(self, first_row: int) -> _Band:
        right_mm, anterior_mm, _ = self.grid.axes_ras
        anterior_mm = anterior_mm[first_row : first_row + self._height, None]
        angles, depths = self._axes.polar_neighbours(right_mm, anterior_mm, self.grid.spacing_mm)
        inside = angles.inside & depths.inside
        covered = np.flatnonzero(inside.any(axis=0))
        start, stop = (covered[0], covered[-1] + 1) if len(covered) else (0, 0)

        samples, sample_of = self.fan.shape[2], self._axes.depth.first_recorded
        upper = np.where(inside, angles.weight, np.nan)
        in_angle = [(angles.lower * samples, 1 - upper), (angles.upper * samples, upper)]
        in_depth = [
            (sample_of[depths.lower], 1 - depths.weight),
            (sample_of[depths.upper], depths.weight),
        ]
        corners = [(angle, depth) for angle in in_angle for depth in in_depth]
        sources = [(angle[0] + depth[0])[:, start:stop] for angle, depth in corners]
        weights = [(angle[1] * depth[1])[:, start:stop] for angle, depth in corners]
        matrix = _matrix(sources, weights, len(self._axes.angle.nodes) * samples)
        return _Band(inside, start, stop, matrix)


def scan_convert(values: Floats, fan: Fan, spacing_mm: float = 0.2) -> Volume:
    """One (plane, line, sample) array on the grid that just holds its fan."""
    return ScanConverter(fan, Grid.around([fan], spacing_mm))(values)


def _matrix(sources: list[Integers], weights: list[Floats], source_count: int) -> csr_array:
    """Row n is the sum of `weights[corner].flat[n]` times `sources[corner].flat[n]`."""
    columns = np.stack(sources, axis=-1, dtype=np.int32).ravel()
    row_starts = np.arange(0, len(columns) + 1, len(sources), dtype=np.int32)
    shape = len(row_starts) - 1, source_count
    return csr_array((np.stack(weights, axis=-1).ravel(), columns, row_starts), shape)
