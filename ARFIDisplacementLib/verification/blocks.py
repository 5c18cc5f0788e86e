"""The few planes that stand for the sweep."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.acquisition import Acquisition
from ..core.arrays import Complexes, Floats, Integers
from ..estimators.evidence import PLANES_ON_EACH_SIDE
from ..scan_conversion.axis import Axis

# The plane that is judged, with all the neighbours that the CNN uses, or fewer in a short sweep.
_BLOCK_PLANES, _SHORT_BLOCK_PLANES = 2 * PLANES_ON_EACH_SIDE + 1, 5
_MAX_BLOCKS = 5
_MAX_HELD_SAMPLES = 60_000_000  # Half a gigabyte of I/Q.
# Planes to process, for each plane of the sweep. All the work then takes under twice `process`.
_RUNS_PER_PLANE = 0.8

ReadBlock = Callable[[int, int, Sequence[int]], Complexes]
"""The I/Q of a block, a position in it and some frames."""


@dataclass(frozen=True, eq=False)
class Blocks:
    """`planes` is (block, position): indices of planes that are neighbours in angle.

    In the acquisitions that are made from them, the blocks follow one another.
    """

    case: Acquisition
    planes: Integers

    @classmethod
    def spread_over(cls, case: Acquisition, runs: int, step: int = 0) -> "Blocks":
        """As many as can be processed `runs` times. `step` moves them by whole blocks."""
        by_angle = Axis.angular(case.fan.angle_deg).first_recorded
        _, lines, samples = case.fan.shape
        by_time = _RUNS_PER_PLANE * len(by_angle) / runs
        by_memory = _MAX_HELD_SAMPLES / (np.count_nonzero(case.usable) * lines * samples)
        planes = min(by_time, by_memory)
        size = _BLOCK_PLANES if planes >= _BLOCK_PLANES else min(_SHORT_BLOCK_PLANES, len(by_angle))
        count = max(1, min(int(planes / size), _MAX_BLOCKS))
        firsts = ((np.arange(count) + 0.5) * len(by_angle) / count - size / 2 + 0.5).astype(int)
        firsts = np.clip(firsts + step * size, 0, len(by_angle) - size)
        return cls(case, by_angle[firsts[:, None] + np.arange(size)])

    @property
    def middle(self) -> int:
        """The position of the plane that is judged."""
        return self.planes.shape[1] // 2

    @property
    def near_middle(self) -> slice:
        """That plane and, if they have two neighbours on either side, the planes beside it."""
        reach = int(self.planes.shape[1] == _BLOCK_PLANES)
        return slice(self.middle - reach, self.middle + reach + 1)

    def by_block(self, samples: np.ndarray) -> np.ndarray:
        """A result's (plane, line, sample) as (block, position, line, sample)."""
        return samples.reshape(*self.planes.shape, *samples.shape[1:])

    @property
    def turns_deg(self) -> Floats:
        """How far each plane is turned from the middle of its block."""
        angle_deg = self.case.fan.angle_deg[self.planes]
        return (angle_deg - angle_deg[:, [self.middle]] + 180) % 360 - 180

    def read_iq(self, block: int, position: int, frames: Sequence[int]) -> Complexes:
        """As it was recorded."""
        return self.case.read_iq(int(self.planes[block, position]), frames)

    def acquisition(self, read: ReadBlock) -> Acquisition:
        """These planes alone, with the I/Q that `read` gives."""
        fan, size = self.case.fan, self.planes.shape[1]
        return replace(
            self.case,
            fan=replace(fan, angle_deg=fan.angle_deg[self.planes.ravel()]),
            read_iq=lambda plane, frames: read(plane // size, plane % size, frames),
            bmode=None,
            off_axis=None,
            close=lambda: None,
        )
