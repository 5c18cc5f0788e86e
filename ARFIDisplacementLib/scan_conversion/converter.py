"""Trilinear scan conversion.

The probe turns about the lateral axis, so every slice across it has the same map from
(angle, depth) to (R, A). That map is built once, as sparse matrices. Each of their weights
then serves all slices in one pass over contiguous memory.
"""

from collections.abc import Callable, Sequence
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

# Larger pieces leave the processor's cache. With smaller ones, threads wait for Python.
_PIXELS_PER_BAND, _PLANES_PER_BLOCK = 3000, 5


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
        return self._by_bands(lambda band: band.matrix @ by_slice, threads)

    def codes(self, values: Floats, threads: int | None = None) -> Volume:
        """Convert whole numbers from 0 to 255: a voxel gets the highest of its samples' codes.

        So a voxel has a code above 0 exactly where a map that is NaN at such samples is NaN.
        """
        axes, lines = self._axes, self._lines
        codes = np.fmax(values, 0).astype(np.uint8)  # NaN becomes 0.
        for node in np.flatnonzero(np.bincount(axes.angle.node_of) > 1):
            codes[axes.angle.first_recorded[node]] = codes[axes.angle.node_of == node].min(axis=0)
        sides = (codes[:, axes.line.first_recorded[side]] for side in (lines.lower, lines.upper))
        by_slice = np.maximum(*sides).swapaxes(1, 2).reshape(-1, self.grid.shape[0])
        outside = np.where(lines.inside, np.float32(0), np.nan)

        def highest(band: _Band) -> Floats:
            corners = by_slice[band.matrix.indices.reshape(-1, 4).T]
            # The weights are NaN outside the fan.
            return corners.max(axis=0) + (outside + 0 * band.matrix.data[::4, None])

        return self._by_bands(highest, threads)

    def _by_bands(self, pixels_of: Callable[[_Band], Floats], threads: int | None) -> Volume:
        """`pixels_of` gives a band's covered pixels as (pixel, slice)."""
        array = np.empty(self.grid.shape, dtype=np.float32)

        def convert_band(first_row: int) -> None:
            band, rows = self._band(first_row), array[:, first_row : first_row + self._height]
            rows[..., : band.start] = rows[..., band.stop :] = np.nan
            covered = rows[..., band.start : band.stop]
            covered[...] = pixels_of(band).T.reshape(covered.shape)

        for_each(convert_band, self._first_rows, threads)
        return Volume(array, self.grid.ijk_to_ras)

    def _at_slices(self, values: Floats, threads: int | None) -> Floats:
        """Interpolated between lines, as (plane and sample, slice)."""
        values = self._axes.angle.with_repeats_averaged(values, axis=0)
        values = self._axes.line.with_repeats_averaged(values, axis=1)
        (planes, _, samples), slices = values.shape, self.grid.shape[0]
        by_slice = np.empty((planes, samples, slices), np.float32)
        firsts = range(0, planes, _PLANES_PER_BLOCK)
        sizes = {min(_PLANES_PER_BLOCK, planes - first) for first in firsts}
        between = {size: self._between_lines(size) for size in sizes}

        def resample(first: int) -> None:
            block = values[first : first + _PLANES_PER_BLOCK]
            at_slices = between[len(block)] @ block.reshape(-1, samples)
            by_slice[first : first + len(block)] = at_slices.reshape(-1, slices, samples).mT

        for_each(resample, firsts, threads)
        return by_slice.reshape(-1, slices)

    def _between_lines(self, planes: int) -> csr_array:
        """From (plane and line) to (plane and slice)."""
        lines, line_of, count = self._lines, self._axes.line.first_recorded, self.fan.shape[1]
        first_lines = count * np.arange(planes)[:, None]
        upper = np.tile(np.where(lines.inside, lines.weight, np.nan), (planes, 1))
        sources = [first_lines + line_of[side] for side in (lines.lower, lines.upper)]
        return _matrix(sources, [1 - upper, upper], planes * count)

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

        planes, _, samples = self.fan.shape
        row_of = (samples * self._axes.angle.first_recorded).astype(np.int32)
        sample_of = self._axes.depth.first_recorded.astype(np.int32)
        at = np.s_[:, start:stop]
        upper, deeper = np.where(inside[at], angles.weight[at], np.nan), depths.weight[at]
        in_angle = [(row_of[angles.lower[at]], 1 - upper), (row_of[angles.upper[at]], upper)]
        in_depth = [
            (sample_of[depths.lower[at]], 1 - deeper),
            (sample_of[depths.upper[at]], deeper),
        ]
        corners = [(angle, depth) for angle in in_angle for depth in in_depth]
        sources = [angle[0] + depth[0] for angle, depth in corners]
        weights = [angle[1] * depth[1] for angle, depth in corners]
        matrix = _matrix(sources, weights, planes * samples)
        return _Band(inside, start, stop, matrix)


def scan_convert(values: Floats, fan: Fan, spacing_mm: float = 0.2) -> Volume:
    """One (plane, line, sample) array on the grid that just holds its fan."""
    return ScanConverter(fan, Grid.around([fan], spacing_mm))(values)


def _matrix(sources: Sequence[Integers], weights: Sequence[Floats], source_count: int) -> csr_array:
    """Row n is the sum of `weights[corner].flat[n]` times `sources[corner].flat[n]`."""
    columns = np.stack(sources, axis=-1, dtype=np.int32).ravel()
    row_starts = np.arange(0, len(columns) + 1, len(sources), dtype=np.int32)
    shape = len(row_starts) - 1, source_count
    return csr_array((np.stack(weights, axis=-1).ravel(), columns, row_starts), shape)
