"""Stiff spheres, planted into recorded I/Q by taking back a part of the push."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.arrays import Complexes, Floats, Mask
from ..core.fan import Fan
from ..pipeline.ensemble.carrier import Carrier
from .clipping import clipped_like

CONTRAST = 0.36
"""The lesions move this much less: cancer at 6.0 m/s in tissue at 4.8 (Morris et al. 2021)."""
BEAM_BLUR_WAVELENGTHS = 0.6
"""An echo moves with the tissue in its whole beam: the RMS of that blur's sigmas, at about F/2."""
_SIZES_MM = 8.0, 5.0, 3.0, 2.0, 1.0
_ROOM_PER_SIZE, _GAP_MM = 1.5, 1.5
_MIN_ROW_MM, _MAX_ROWS = 9.0, 4
_MAX_EDGE_MM, _EDGE_PER_SIZE = 1.5, 1 / 3  # From 10 to 90%.
_EDGE_PER_SIGMA = 2.56
_OFF_CENTRE_PER_SIZE = 0.25
_MIN_SHARE = 1e-3


class Lesion(NamedTuple):
    """A sphere. The judged plane cuts it off centre, where it is as wide as for most voxels."""

    size_mm: float
    lateral_mm: float
    depth_mm: float

    def distance_mm(self, fan: Fan, turn_deg: float = 0.0) -> Floats:
        """From its centre to the samples of a plane that is turned this far from the judged one."""
        elevation_mm = (fan.probe_radius_mm + fan.depth_mm) * np.radians(turn_deg)
        elevation_mm = elevation_mm - _OFF_CENTRE_PER_SIZE * self.size_mm
        in_depth_mm = np.hypot(fan.depth_mm - self.depth_mm, elevation_mm)
        return np.hypot(fan.lateral_mm[:, None] - self.lateral_mm, in_depth_mm).astype(np.float32)

    def inside(self, fan: Fan, turn_deg: float = 0.0) -> Mask:
        return self.distance_mm(fan, turn_deg) <= self.size_mm / 2

    def share(self, fan: Fan, turn_deg: float, blur_mm: float) -> Floats:
        """1 inside and 0 outside, after a Gaussian blur, which widens its edge and shrinks it."""
        edge_mm = min(_MAX_EDGE_MM, _EDGE_PER_SIZE * self.size_mm)
        edge_mm = math.hypot(edge_mm, _EDGE_PER_SIGMA * blur_mm)
        radius_mm = self.size_mm / 2 - 2 * blur_mm**2 / self.size_mm
        return 0.5 + 0.5 * np.tanh(2.2 / edge_mm * (radius_mm - self.distance_mm(fan, turn_deg)))


@dataclass(frozen=True)
class Layout:
    """Every size at every depth. A narrow image takes several runs, each with a group of sizes."""

    groups: Sequence[Sequence[float]]
    depths_mm: Sequence[float]
    lateral_range_mm: tuple[float, float]

    @classmethod
    def within(cls, fan: Fan, depth_range_mm: Sequence[float]) -> "Layout":
        """The sizes that fit, and that the lines are close enough to show."""
        top_mm, height_mm = depth_range_mm[0], depth_range_mm[1] - depth_range_mm[0]
        rows = int(np.clip(height_mm // _MIN_ROW_MM, 1, _MAX_ROWS))
        width_mm = float(np.ptp(fan.lateral_mm))
        line_step_mm = width_mm / max(len(fan.lateral_mm) - 1, 1)
        groups: list[list[float]] = []
        for size_mm in _SIZES_MM:
            if line_step_mm <= size_mm / 2 and size_mm + 1 <= min(width_mm, height_mm / rows):
                with_room = (each for each in groups if _room_mm([*each, size_mm]) <= width_mm)
                if (group := next(with_room, None)) is None:
                    groups.append(group := [])
                group.append(size_mm)
        depths_mm = (top_mm + (np.arange(rows) + 0.5) * height_mm / rows).tolist()
        return cls(groups, depths_mm, (float(fan.lateral_mm.min()), float(fan.lateral_mm.max())))

    @property
    def sizes_mm(self) -> list[float]:
        return sorted(size_mm for group in self.groups for size_mm in group)

    def lesions(self, group: int, block: int) -> list[Lesion]:
        """The order changes with the block and the depth, so that each size meets other tissue."""
        found = []
        for row, depth_mm in enumerate(self.depths_mm):
            sizes_mm = np.roll(self.groups[group], block + 2 * row).tolist()
            rooms_mm = np.array([_room_mm([size_mm]) for size_mm in sizes_mm])
            places = (np.cumsum(rooms_mm) - rooms_mm / 2) / rooms_mm.sum()
            laterals_mm = np.interp(places, [0, 1], self.lateral_range_mm).tolist()
            found += [Lesion(*each, depth_mm) for each in zip(sizes_mm, laterals_mm, strict=True)]
        return found


def _room_mm(sizes_mm: Sequence[float]) -> float:
    return sum(_ROOM_PER_SIZE * size_mm + _GAP_MM for size_mm in sizes_mm)


def lost_share(
    fan: Fan, lesions: Sequence[Lesion], turns_deg: Iterable[float], blur_mm: float = 0.0
) -> Floats:
    """The share of the push that the lesions take away, as (plane, line, sample)."""
    share = np.array(
        [np.max([each.share(fan, turn, blur_mm) for each in lesions], 0) for turn in turns_deg]
    )
    return CONTRAST * share * (share > _MIN_SHARE)


def planted_iq(iq: Complexes, lost_um: Floats, carrier: Carrier) -> Complexes:
    """A copy of (frame, line, sample) that has moved less by `lost_um`, of the same shape."""
    planted = np.array(iq, np.complex64)
    for frame, shift_um in zip(planted, lost_um, strict=True):
        is_finite = np.isfinite(frame)
        moved = clipped_like(carrier.undo(np.where(is_finite, frame, 0), shift_um), frame)
        np.copyto(frame, moved, where=is_finite & (frame != 0) & (shift_um != 0))
    return planted
