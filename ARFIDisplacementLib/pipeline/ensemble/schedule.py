"""Which frames of an ensemble serve which purpose."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ...core.acquisition import Acquisition
from ...core.arrays import Floats, Mask
from ...core.errors import ArfiError
from ...core.settings import Settings

EARLIEST_RECOVERY_MS = 3.0
SLOWEST_RECOVERY_MS = 2.5  # A time constant.
_EARLY_MS, _MIN_EARLY_FRAMES = 1.0, 7
LATEST_FIT_MS = 10.0  # Tissue has recovered, and drift bends more the longer it runs.
_STRIDE_SHARE = 0.4  # Of the time since the push: no step holds over 15% of the recovery.
_LINE_FIT_FRAMES, _MAX_FIT_FRAMES = 3, 8
# Shares of the late frames' time. The best is a compromise between noise and recovery.
_MIDDLE_RANGE, _BEST_MIDDLE = (0.4, 0.87), 0.7


@dataclass(frozen=True, eq=False)
class Schedule:
    """Ascending frame indices.

    Attributes:
        references: The frames in which the tissue is at rest.
        tracked: The frames that can be estimated.
        recovered: The frames after recovery, to which background motion is fitted.
            Empty if the ensemble ends before that.
        settings: Those of the run.
        unrecovered_share: What is left of the early displacement in the frames that show
            acceleration, or drift if none is `recovered`. None if the case shows neither.
        late_share: What is left of it in the late frames, as `tail` predicts it.
        lines_per_push: If the file says so.
        pushes_per_ms: As `continuity` finds it, or 0.
    """

    time_ms: Floats
    references: list[int]
    tracked: list[int]
    recovered: list[int]
    settings: Settings
    unrecovered_share: float | None = None
    late_share: float = 0.0
    lines_per_push: int | None = None
    pushes_per_ms: float = 0.0

    @classmethod
    def of(
        cls, acquisition: Acquisition, settings: Settings, usable: Mask | None = None
    ) -> "Schedule":
        """`usable` takes the place of the acquisition's own flags."""
        time_ms = np.asarray(acquisition.time_ms, dtype=float)
        usable = np.asarray(acquisition.usable if usable is None else usable, dtype=bool)
        made = partial(cls, time_ms, settings=settings, lines_per_push=acquisition.lines_per_push)
        references = np.flatnonzero(usable & (time_ms < 0)).tolist()
        tracked = np.flatnonzero(usable & (time_ms >= 0)).tolist()
        if not tracked:
            raise ArfiError(
                "There is no usable frame after the push. Tracked frames have times from 0 on: "
                "check time_ms and usable."
            )
        if references:
            return made(references, tracked, _latest(time_ms, tracked, settings))
        references = _latest(time_ms, tracked[1:], settings.changed(motion_order=1))
        if not references:
            raise ArfiError(
                "There is no usable reference frame: none before the push, and none after the "
                f"tissue has recovered (from {settings.recovery_ms or EARLIEST_RECOVERY_MS:g} ms "
                "on). Check time_ms and usable, or set recovery_ms if this tissue recovers sooner."
            )
        tracked = [frame for frame in tracked if frame not in references]
        return made(references, tracked, [])

    @property
    def has_reference_before_push(self) -> bool:
        return bool(self.time_ms[self.references[0]] < 0)

    @property
    def has_two_frames_at_rest(self) -> bool:
        """It takes two to tell background motion from the push."""
        return len(self.references) + len(self.recovered) > 1

    @property
    def removes_motion(self) -> bool:
        is_shown = self.has_two_frames_at_rest or self.unrecovered_share is not None
        return self.settings.motion_filter and is_shown

    @cached_property
    def early(self) -> list[int]:
        """The tracked frames that may hold reverberation, and in which tissue moves fastest."""
        count = int(np.sum(self.time_ms[self.tracked] <= _EARLY_MS))
        return self.tracked[: max(count, _MIN_EARLY_FRAMES)]

    @cached_property
    def late(self) -> list[int]:
        """The frames in which the least of the push is left."""
        if not self.has_reference_before_push:
            return self.references
        if self.settings.motion_order == 2 and self.recovered:
            return self.recovered[len(self.recovered) // 2 :]
        return self.recovered or self.tracked[-1:]

    @cached_property
    def middle(self) -> list[int]:
        """Frames before the late ones, which show how the background motion bends."""
        if self.settings.motion_order == 2 and self.recovered:
            return self.recovered[: len(self.recovered) // 2]
        if self.has_reference_before_push and not self.recovered:
            return []
        share = self.time_ms / self.time_ms[self.late].mean()
        low, high = _MIDDLE_RANGE
        frames = [each for each in self.tracked if low < share[each] < high and each < self.late[0]]
        return sorted(frames, key=lambda frame: abs(share[frame] - _BEST_MIDDLE))[:1]

    @cached_property
    def unwrapping_frames(self) -> list[int]:
        """Just enough tracked frames to follow the tissue up to the late ones."""
        frames, needed = [*self.early], {*self.middle, *self.late}
        later = [frame for frame in self.tracked[len(frames) :] if frame <= self.late[-1]]
        for frame, following in zip(later, [*later[1:], None], strict=False):
            if (
                following is None
                or frame in needed
                or self.time_ms[following] > (1 + _STRIDE_SHARE) * self.time_ms[frames[-1]]
            ):
                frames.append(frame)
        return frames

    def frames_for(self, kept: Sequence[int]) -> list[int]:
        """The tracked frames from the references to the kept ones."""
        time_ms = self.time_ms
        if not kept:
            return []
        first_ms, last_ms = time_ms[min(kept)], time_ms[max(kept)]
        if self.has_reference_before_push:
            first_ms = 0.0
        elif self.settings.tracking == "progressive":
            last_ms = max(last_ms, time_ms[self.references[-1]])
        return [frame for frame in self.tracked if first_ms <= time_ms[frame] <= last_ms]


def _latest(time_ms: Floats, tracked: list[int], settings: Settings) -> list[int]:
    """Recovered frames. By default the latest, as what is left of the push biases the fit."""
    recovery_ms = settings.recovery_ms or EARLIEST_RECOVERY_MS
    late = [frame for frame in tracked if time_ms[frame] >= recovery_ms - 1e-6]
    if len(late) < settings.motion_order:
        return []
    if settings.recovery_ms is None:
        in_time = int(np.sum(time_ms[late] <= LATEST_FIT_MS))
        late = late[: max(in_time, _LINE_FIT_FRAMES)]
        late = late[-(_LINE_FIT_FRAMES if settings.motion_order == 1 else _MAX_FIT_FRAMES) :]
    spread = np.linspace(0, len(late) - 1, min(len(late), _MAX_FIT_FRAMES))
    return [late[round(position)] for position in spread]
