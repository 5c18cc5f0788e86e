"""Which frames of an ensemble serve which purpose."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, Mask
from ...core.errors import ArfiError
from ...core.settings import Settings
from ...estimators.run import methods_of

EARLIEST_RECOVERY_MS = 3.0
AVERAGING_REACH_MS = 0.3
_EARLY_MS, _MIN_EARLY_FRAMES = 1.0, 7
_LATEST_FIT_MS = 10.0  # Tissue has recovered, and drift bends more the longer it runs.
_STRIDE_SHARE = 0.4  # Of the time since the push: no step holds over 15% of the recovery.
_LINE_FIT_FRAMES, _MAX_FIT_FRAMES = 3, 8


@dataclass(frozen=True, eq=False)
class Schedule:
    """Ascending frame indices. `fitted` is empty where background motion is not removed."""

    time_ms: Floats
    references: list[int]
    tracked: list[int]
    fitted: list[int]
    motion_order: int
    averages_in_time: bool

    @classmethod
    def of(cls, time_ms: Floats, usable: Mask, settings: Settings) -> "Schedule":
        time_ms, usable = np.asarray(time_ms, dtype=float), np.asarray(usable, dtype=bool)
        references = np.flatnonzero(usable & (time_ms < 0)).tolist()
        tracked = np.flatnonzero(usable & (time_ms >= 0)).tolist()
        if not references or not tracked:
            missing = "frame after the push" if references else "reference frame"
            raise ArfiError(
                f"There is no usable {missing}. References have negative times, and tracked "
                "frames have times from 0 on: check time_ms and usable."
            )
        fitted = _fitted(time_ms, tracked, settings) if settings.motion_filter else []
        is_denoised = any(method.is_denoised for method in methods_of(settings))
        return cls(time_ms, references, tracked, fitted, settings.motion_order, is_denoised)

    @property
    def early(self) -> list[int]:
        """The tracked frames that may hold reverberation, and in which tissue moves fastest."""
        count = int(np.sum(self.time_ms[self.tracked] <= _EARLY_MS))
        return self.tracked[: max(count, _MIN_EARLY_FRAMES)]

    @property
    def outline(self) -> list[int]:
        """Just enough tracked frames to follow the tissue until it has recovered."""
        frames = self.early
        end = (self.fitted or self.tracked)[-1]
        later = [frame for frame in self.tracked[len(frames) :] if frame <= end]
        for frame, following in zip(later, [*later[1:], None], strict=False):
            if (
                following is None
                or frame in self.fitted
                or self.time_ms[following] > (1 + _STRIDE_SHARE) * self.time_ms[frames[-1]]
            ):
                frames.append(frame)
        return frames

    def until(self, kept: Sequence[int]) -> list[int]:
        """Every tracked frame up to the last one kept, and the neighbours that it averages."""
        last_ms = self.time_ms[max(kept)] + AVERAGING_REACH_MS
        return [frame for frame in self.tracked if self.time_ms[frame] <= last_ms]


def _fitted(time_ms: Floats, tracked: list[int], settings: Settings) -> list[int]:
    """By default the latest frames, as what is left of the push in them biases the fit."""
    recovery_ms = settings.recovery_ms or EARLIEST_RECOVERY_MS
    late = [frame for frame in tracked if time_ms[frame] >= recovery_ms - 1e-6]
    if len(late) < settings.motion_order:
        return []
    if settings.recovery_ms is None:
        in_time = int(np.sum(time_ms[late] <= _LATEST_FIT_MS))
        late = late[: max(in_time, _LINE_FIT_FRAMES)]
        late = late[-(_LINE_FIT_FRAMES if settings.motion_order == 1 else _MAX_FIT_FRAMES) :]
    spread = np.linspace(0, len(late) - 1, min(len(late), _MAX_FIT_FRAMES))
    return [late[round(position)] for position in spread]
