"""Flat cuts through a grid, the way a radiologist views them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Mask
from ..core.errors import ArfiError
from ..core.fan import Fan
from ..core.places import coordinate
from ..core.region import Box, Region, bounding_box
from ..scan_conversion import Grid

_CONTACT_SLICES = 12


@dataclass(frozen=True, eq=False)
class Cut:
    """`array[index]` is the picture, top row first. `marks` are its left, right, top and bottom."""

    view: str
    place: str
    index: tuple[NDArray[np.intp], ...]
    pixel_mm: tuple[float, float]
    marks: str

    @property
    def name(self) -> str:
        return f"{self.view}, {self.place}"

    @property
    def size_mm(self) -> tuple[float, float]:
        rows, columns = np.broadcast_shapes(*(axis.shape for axis in self.index))
        return columns * self.pixel_mm[0], rows * self.pixel_mm[1]

    def cropped(self, rows: slice, columns: slice) -> "Cut":
        index = tuple(axis[rows, columns] for axis in np.broadcast_arrays(*self.index))
        return replace(self, index=index)

    def extent_of(self, mask: Mask) -> Box:
        """The rows and columns that hold this cut of a mask on the grid; all, if it is empty."""
        cut = mask[self.index]
        return bounding_box(cut[None])[1:] if cut.any() else (slice(None), slice(None))

    def of_region(self, region: Region) -> Mask:
        within = [
            np.clip(index - axis.start + 1, 0, size + 1)
            for index, axis, size in zip(self.index, region.box, region.mask.shape, strict=True)
        ]
        return np.pad(region.mask, 1)[tuple(within)]


def through(fan: Fan, grid: Grid, point_ras: Floats | None) -> list[Cut]:
    """Axial, coronal and sagittal cuts through a point, or else through the grid's middle."""
    if _is_one_plane(fan):
        return [_recorded_plane(fan, grid)]
    kji = np.array(grid.shape) // 2
    if point_ras is not None:
        kji = np.rint(np.subtract(point_ras, grid.origin_ras) / grid.spacing_mm).astype(int)[::-1]
    if (kji < 0).any() or (kji >= grid.shape).any():
        raise ArfiError(f"The point {point_ras} lies outside the volume. Give it in RAS, in mm.")
    cuts = [_orthogonal(fan, grid, axis, position) for axis, position in enumerate(kji)]
    return cuts[:1] if grid.shape[0] == 1 else cuts


def contact_sheet(fan: Fan, grid: Grid) -> list[Cut]:
    """Axial cuts at even steps along the ARFI sweep."""
    if _is_one_plane(fan):
        return [_recorded_plane(fan, grid)]
    ends_mm = fan.lateral_mm.min(), fan.lateral_mm.max()
    centres_mm = np.linspace(*ends_mm, 2 * _CONTACT_SLICES + 1)[1::2]
    slices = np.abs(grid.axes_ras[2] - centres_mm[:, None]).argmin(axis=1)
    return [_orthogonal(fan, grid, 0, k) for k in np.unique(slices)]


def _orthogonal(fan: Fan, grid: Grid, axis: int, position: int) -> Cut:
    name, marks = [("Axial", "RLAP"), ("Coronal", "RLSI"), ("Sagittal", "APSI")][axis]
    known = fan.orientation_known
    # The grid's axes run towards S, A and R: each must descend, down the page or to the right.
    rows, columns = (np.arange(size)[::-1] for at, size in enumerate(grid.shape) if at != axis)
    index: list[Any] = [rows[:, None], columns[None, :]]
    index.insert(axis, np.array([[position]]))
    place = coordinate(2 - axis, grid.axes_ras[2 - axis][position], known)
    pixel_mm = grid.spacing_mm, grid.spacing_mm
    return Cut(name, f"{place} mm", tuple(index), pixel_mm, marks if known else "")


def _is_one_plane(fan: Fan) -> bool:
    return bool(np.ptp(fan.angle_deg) == 0)


def _recorded_plane(fan: Fan, grid: Grid) -> Cut:
    """A lone plane may lie at any angle. It is shown as a scanner does, with the probe on top."""
    angle_rad = np.radians(fan.angle_deg[0])
    direction = np.array([np.sin(angle_rad), np.cos(angle_rad)])
    step_mm = grid.spacing_mm / np.abs(direction).max()
    radii_mm = fan.probe_radius_mm + np.array([fan.depth_mm.min(), fan.depth_mm.max()])
    first, last = np.round(radii_mm / step_mm)
    along_mm = np.arange(first, last + 1)[:, None] * step_mm * direction
    voxels = np.round((along_mm - grid.origin_ras[:2]) / grid.spacing_mm).astype(np.intp)
    i, j = voxels.clip(0, np.array(grid.shape[:0:-1]) - 1).T
    index = np.arange(grid.shape[0])[None, :], j[:, None], i[:, None]
    marks = "IS" if fan.orientation_known else ""
    return Cut("Recorded plane", "probe on top", index, (grid.spacing_mm, step_mm), marks)
