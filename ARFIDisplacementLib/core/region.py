"""Segments, and the voxels that they select on a volume's grid."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Floats, Mask
from .colours import Colour

Box = tuple[slice, ...]
PLANE_NOTE = "plane_ijk"
"""The note of a volume that holds one plane: JSON of p, with `p @ (i, j, k, 1) = 0` on it."""
_KJI = [2, 1, 0, 3]
# Settles centres that lie on a voxel's face alike, whichever way the axes of either grid run.
_NUDGE_MM = np.array([1e-5, 2e-5, 4e-5])


@dataclass(frozen=True, eq=False)
class Segment:
    """The `voxels` [k, j, i] that equal `label` (without one, all but 0), on their own grid.

    `score` is a reader's suspicion of a lesion: the higher, the more suspicious.
    """

    name: str
    voxels: NDArray[Any]
    ijk_to_ras: Floats
    colour: Colour = (0.5, 0.5, 0.5)
    label: int | None = None
    score: float | None = None

    @property
    def mask(self) -> Mask:
        if self.label is None:
            return self.voxels.astype(bool, copy=False)
        return self.voxels == self.label


@dataclass(frozen=True, eq=False)
class Region:
    """A segment on a volume's grid: `array[box][mask]` are its values.

    `volume_mm3` is the size of the whole segment, with any part beyond the grid.
    """

    name: str
    box: Box
    mask: Mask
    ijk_to_ras: Floats
    volume_mm3: float

    @property
    def points_ras(self) -> Floats:
        """The centres of the voxels, as (voxel, 3)."""
        ijk = (np.argwhere(self.mask) + [axis.start for axis in self.box])[:, ::-1]
        return ijk @ self.ijk_to_ras[:3, :3].T + self.ijk_to_ras[:3, 3]

    @property
    def centre_ras(self) -> Floats:
        """The centroid of the part on the grid."""
        return self.points_ras.mean(axis=0)

    @property
    def central_point_ras(self) -> Floats:
        """The voxel nearest to the centroid, which itself may lie outside a curved region."""
        points = self.points_ras
        return points[np.square(points - points.mean(axis=0)).sum(axis=1).argmin()]

    @property
    def extent_mm(self) -> Floats:
        """The size of the part on the grid, along R, A and S."""
        return np.ptp(self.points_ras, axis=0) + np.abs(self.ijk_to_ras[:3, :3]).sum(axis=1)

    def without(self, other: "Region") -> "Region":
        """Less the voxels that another region on the same grid has."""
        shared = [
            (max(own.start, its.start), min(own.stop, its.stop))
            for own, its in zip(self.box, other.box, strict=True)
        ]
        if any(start >= stop for start, stop in shared):
            return self
        here, there = (
            tuple(
                slice(a - axis.start, b - axis.start)
                for (a, b), axis in zip(shared, box, strict=True)
            )
            for box in (self.box, other.box)
        )
        mask = self.mask.copy()
        mask[here] &= ~other.mask[there]
        lost_mm3 = np.count_nonzero(self.mask[here] & other.mask[there]) * voxel_mm3(
            self.ijk_to_ras
        )
        return replace(self, mask=mask, volume_mm3=float(self.volume_mm3 - lost_mm3))

    def in_slice(self, point_ras: ArrayLike, normal_ras: ArrayLike) -> "Region":
        """The part in the one layer of voxels that a plane cuts."""
        step = np.asarray(normal_ras, dtype=float) @ self.ijk_to_ras[:3, :3]
        step /= step[np.abs(step).argmax()]
        point = np.linalg.solve(self.ijk_to_ras, np.append(point_ras, 1))[:3]
        k, j, i = np.ogrid[self.box]
        distance = step[0] * (i - point[0]) + step[1] * (j - point[1]) + step[2] * (k - point[2])
        mask = self.mask & (np.floor(distance + 0.5 - 1e-4) == 0)
        return replace(self, mask=mask, volume_mm3=mask.sum() * voxel_mm3(self.ijk_to_ras))


def region_on(segment: Segment, shape: tuple[int, ...], ijk_to_ras: Floats) -> Region:
    """Put a segment on a grid by nearest neighbour. The work follows the segment's size."""
    whole = segment.mask
    own_box = bounding_box(whole)
    own = whole[own_box]
    nudged = np.array(ijk_to_ras, dtype=float)
    nudged[:3, 3] += _NUDGE_MM
    to_own = np.linalg.solve(segment.ijk_to_ras, nudged)[np.ix_(_KJI, _KJI)]
    to_own[:3, 3] -= [axis.start for axis in own_box]
    from_own = np.linalg.inv(to_own)

    corners = np.array(list(product(*[(-0.5, size - 0.5) for size in own.shape], [1])))
    reach = (corners @ from_own.T)[:, :3]
    start, stop = np.ceil(reach.min(axis=0)), np.floor(reach.max(axis=0)) + 1
    box = tuple(
        slice(int(low), int(high))
        for low, high in zip(start.clip(0, shape), stop.clip(0, shape), strict=True)
    )
    mask = _nearest(own, to_own, box)

    volume_mm3 = np.count_nonzero(mask) * voxel_mm3(ijk_to_ras)
    may_overhang = np.any(start < 0) or np.any(stop > shape)
    if not volume_mm3 or (may_overhang and _overhangs(own, from_own, shape)):
        volume_mm3 = max(volume_mm3, np.count_nonzero(own) * voxel_mm3(segment.ijk_to_ras))
    return Region(segment.name, box, mask, ijk_to_ras, float(volume_mm3))


def bounding_box(mask: Mask) -> Box:
    """The tightest slices around what is set; empty ones where nothing is."""
    across = np.asarray(mask.any(axis=0))
    hits = map(np.flatnonzero, (mask.any(axis=(1, 2)), across.any(axis=1), across.any(axis=0)))
    return tuple(slice(int(at[0]), int(at[-1]) + 1) if at.size else slice(0, 0) for at in hits)


def voxel_mm3(ijk_to_ras: Floats) -> float:
    return float(abs(np.linalg.det(ijk_to_ras[:3, :3])))


def _nearest(mask: Mask, to_mask: Floats, box: Box) -> Mask:
    padded = np.pad(mask, 1)
    result = np.zeros([axis.stop - axis.start for axis in box], dtype=bool)
    _, j, i = np.ogrid[box]
    # Terms that are zero are left out, so that aligned grids need only one index per axis.
    in_plane = [
        sum((row[axis] * index[0] for axis, index in ((1, j), (2, i)) if row[axis]), row[3] + 1.5)
        for row in to_mask[:3]
    ]
    for plane, k in zip(result, range(box[0].start, box[0].stop), strict=True):
        plane[...] = padded[
            tuple(
                np.clip(offset + row[0] * k, 0, size - 1).astype(np.intp)
                for offset, row, size in zip(in_plane, to_mask, padded.shape, strict=False)
            )
        ]
    return result


def _overhangs(mask: Mask, to_grid: Floats, shape: tuple[int, ...]) -> bool:
    # A row's two ends are its extremes under any linear map.
    k, j = np.nonzero(mask.any(axis=2))
    ends = mask.argmax(axis=2)[k, j], mask.shape[2] - 1 - mask[:, :, ::-1].argmax(axis=2)[k, j]
    places = np.vstack([np.column_stack([k, j, i, np.ones_like(i)]) @ to_grid[:3].T for i in ends])
    return bool(np.any(places < -0.5) or np.any(places > np.array(shape) - 0.5))
