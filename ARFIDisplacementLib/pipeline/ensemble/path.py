"""Where each cell of a plane is in the few frames that span its ensemble."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...core.arrays import EPSILON, Floats, Mask
from .cells import Cells
from .schedule import Schedule
from .unwrapping import path_rad

_PUSHED_MS = 1.0
_MAX_COHERENCE = 0.999


def pushed_frames(time_ms: Floats, tracked: Sequence[int]) -> list[int]:
    """Those in which the push shows most."""
    end_ms = max(min(_PUSHED_MS, time_ms[tracked[-1]] / 2), time_ms[tracked[0]])
    return [frame for frame in tracked if time_ms[frame] <= end_ms]


@dataclass(frozen=True, eq=False)
class Change:
    """A weighted sum of frames, in each cell. NaN where a cell lacks the frames.

    `um` is the displacement in that sum. `ms` and `ms2` are the same sum of time and of its
    square: what a speed of 1 µm/ms and a term of 1 µm/ms² would add to `um`.
    """

    um: Floats
    ms: Floats
    ms2: Floats

    def minus(self, other: "Change", times: Floats | float = 1.0) -> "Change":
        return Change(
            self.um - times * other.um, self.ms - times * other.ms, self.ms2 - times * other.ms2
        )

    def without_drift(self, drift: "Change") -> "Change":
        """What is left when the steady motion that explains `drift` is taken out."""
        return self.minus(drift, self.ms / drift.ms)

    def without_acceleration(self, bend: "Change") -> "Change":
        """The same for acceleration. Both changes must be without drift."""
        return self.minus(bend, self.ms2 / bend.ms2)


@dataclass(frozen=True, eq=False)
class Path:
    """The clean references and unwrapping frames of a plane. Arrays are (line, cell).

    Time and displacement count from the anchor, which is the last clean reference. `unusable` has
    the cells to skip in each frame, and so names the frames. `um` is (frame, line, cell).
    """

    cells: Cells
    schedule: Schedule
    references: list[int]
    unusable: Mapping[int, Mask]
    coherence: Floats
    um: Floats

    @classmethod
    def follow(
        cls,
        cells: Cells,
        schedule: Schedule,
        references: list[int],
        unusable: Mapping[int, Mask],
        coherence: Floats,
    ) -> "Path":
        um = path_rad(cells, schedule.time_ms, unusable) * cells.um_per_rad(references[-1])
        return cls(cells, schedule, references, unusable, np.minimum(coherence, _MAX_COHERENCE), um)

    @property
    def anchor(self) -> int:
        return self.references[-1]

    @cached_property
    def frames(self) -> list[int]:
        return sorted(self.unusable)

    @cached_property
    def tracked(self) -> list[int]:
        return [frame for frame in self.frames if frame not in self.references]

    def without_acceleration(self, um_per_ms2: Floats | float) -> "Path":
        """What is left without this term in time squared, given as (line, sample) or as 0."""
        if not isinstance(um_per_ms2, np.ndarray):
            return self
        return replace(self, um=self.um - self.cells.at_centres(um_per_ms2) * self._ms**2)

    def position_um(self, frame: int) -> Floats:
        """In one frame, from an origin that differs by cell. NaN where it is unusable."""
        return self.um[self.frames.index(frame)]

    def since_rest(self, frames: Sequence[int]) -> Change:
        """From the mean of the references to the mean of those `frames` that are clean."""
        return self._mean(frames).minus(self._rest)

    @cached_property
    def pushed_frames(self) -> list[int]:
        return pushed_frames(self.schedule.time_ms, self.tracked)

    @cached_property
    def pushed(self) -> Change:
        return self.since_rest(self.pushed_frames)

    @cached_property
    def middle(self) -> Change:
        return self.since_rest(self.schedule.middle)

    @cached_property
    def late(self) -> Change:
        """Without what is left of the push."""
        late = self.since_rest(self.schedule.late)
        return late.minus(self.pushed, share) if (share := self.schedule.late_share) else late

    @cached_property
    def drift(self) -> Change:
        """The longest change that holds little of the push."""
        if self.schedule.has_reference_before_push:
            return self.late
        return self.middle if self.schedule.middle else self.within_references

    @cached_property
    def within_references(self) -> Change:
        """From the earlier references to the later ones. No push acts between them."""
        half = len(self.references) // 2
        return self._mean(self.references[half:]).minus(self._mean(self.references[:half]))

    def variance_um2(self, frame_variances: float, steps: int) -> Floats:
        """From noise, for a change with this many times the variance of one frame.

        One frame has 1 / (2 N SNR) rad², for N samples. Each of the summed `steps` adds the
        product of two frames' noise.
        """
        cells = self.cells
        noise_to_signal = np.minimum((1 - self.coherence) / (self.coherence + EPSILON), 100)
        rad2 = noise_to_signal * cells.oversampling / (2 * cells.length)
        return (
            rad2 * (frame_variances + steps * noise_to_signal) * cells.um_per_rad(self.anchor) ** 2
        )

    @cached_property
    def _ms(self) -> Floats:
        time_ms = self.schedule.time_ms
        return (time_ms[self.frames] - time_ms[self.anchor]).astype(np.float32)[:, None, None]

    @cached_property
    def _rest(self) -> Change:
        return self._mean(self.references)

    def _mean(self, frames: Sequence[int]) -> Change:
        at = [self.frames.index(frame) for frame in frames if frame in self.unusable]
        um, ms = self.um[at], self._ms[at]
        is_known = np.isfinite(um)
        count = is_known.sum(axis=0, dtype=np.float32)
        count[count == 0] = np.nan
        return Change(*(np.where(is_known, each, 0).sum(0) / count for each in (um, ms, ms**2)))
