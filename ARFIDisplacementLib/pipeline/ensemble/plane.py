"""One plane's ensemble, as pairs of frames between which only the push has acted."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ...core.acquisition import Acquisition
from ...core.arrays import Complexes, Floats
from .averaging import average_in_time
from .carrier import Carrier
from .cells import Cells
from .direction import pushed_towards_probe
from .frames import Frames
from .motion import Background, fit_background, smooth_in_depth
from .schedule import Schedule
from .screening import Screen
from .unwrapping import could_wrap, path_um, smooth_path_um


@dataclass(frozen=True, eq=False)
class FramePair:
    """The displacement at `frame` is `offset_um` plus that from `reference` to `tracked`.

    `denoised()` may stand in for `tracked`: it is averaged with its neighbours in time.
    `um_per_rad` turns phase into displacement at each depth.
    """

    frame: int
    reference: Complexes
    tracked: Complexes
    denoised: Callable[[], Complexes]
    um_per_rad: Floats
    offset_um: Floats | float = 0.0


class PlaneEnsemble:
    """Reads only the frames that the `kept` ones call for. Displacement counts from the last
    clean reference, the anchor."""

    def __init__(
        self, acquisition: Acquisition, plane: int, schedule: Schedule, kept: Sequence[int]
    ) -> None:
        self._schedule, self._kept = schedule, set(kept)
        until = schedule.until(kept) if kept else []
        is_outlined = schedule.fitted or not kept
        needed = {
            *schedule.references,
            *until,
            *(schedule.outline if is_outlined else schedule.early),
        }
        self._frames = Frames(acquisition, plane, needed)
        self._cells = Cells(self._frames, acquisition.sampling, schedule.references[0])
        self._screen = Screen(self._cells, schedule.references, schedule.early)
        self._anchor = self._screen.references[-1]
        self._tracked = self._screen.tracked(until)
        clean = {*self._screen.references, *self._screen.early, *self._tracked}
        self.spoiled = {*schedule.references, *schedule.early, *until} - clean

    @property
    def has_echo(self) -> bool:
        path = [self._anchor, *self._screen.early]
        return bool(np.mean(self._cells.trust(path) > 0.02) > 0.05)

    def is_pushed_towards_probe(self) -> bool:
        outline = self._screen.tracked(self._schedule.outline)
        references, time_ms = self._screen.references, self._schedule.time_ms
        return pushed_towards_probe(self._cells, time_ms, references, outline)

    @cached_property
    def background(self) -> Background | None:
        """None if the schedule has no frames to fit, or all of them are spoiled."""
        schedule = self._schedule
        outline = self._screen.tracked(schedule.outline) if schedule.fitted else []
        fitted = [frame for frame in schedule.fitted if frame in outline]
        if len(fitted) < schedule.motion_order:
            return None
        references, order = self._screen.references, schedule.motion_order
        return fit_background(self._cells, schedule.time_ms, references, outline, fitted, order)

    @cached_property
    def reference(self) -> Complexes:
        """The mean of the clean references, each moved to where the anchor has it."""
        references = self._screen.references
        total = self._frames[self._anchor]
        for at, frame in enumerate(references[:-1]):
            if self.background:
                shift_um = self.background.at(self._schedule.time_ms[frame])
            else:
                cells, path = self._cells, references[at:]
                cell_um = path_um(cells, self._schedule.time_ms, path, self._anchor)[0]
                shift_um = smooth_in_depth(cells, cell_um, cells.trust(path), degree=1)
            total = total + self._carrier.undo(self._frames[frame], shift_um)
        return total * (1 / len(references))

    @property
    def envelope(self) -> Floats:
        return np.abs(self.reference) / self._frames.gain

    def anchored_pairs(self) -> Iterator[FramePair]:
        """Each clean kept frame against the references."""
        frames = self._usable_frames()
        drift_um = (self._cells.at_centres(self._background_um(frame)) for frame in frames)
        pushes = smooth_path_um(self._cells, [self._anchor, *frames], drift_um)
        for frame, (push_um, coherence) in zip(frames, pushes, strict=True):
            if frame not in self._kept:
                continue
            background_um = self._background_um(frame)
            # The first step has no earlier one to be unwrapped by.
            if frame != frames[0] and could_wrap(self._cells, push_um, coherence):
                offset_um = self._cells.at_samples(push_um)
                yield self._pair(frame, background_um + offset_um, offset_um)
            else:
                yield self._pair(frame, background_um)

    def progressive_pairs(self) -> Iterator[FramePair]:
        """Each clean frame up to the last kept one, against the frame before it."""
        previous = self.reference
        for frame in self._usable_frames():
            still = self._carrier.undo(self._frames[frame], self._background_um(frame))
            yield FramePair(frame, previous, still, still.view, self._carrier.um_per_rad)
            previous = still

    def _usable_frames(self) -> list[int]:
        """A plane whose background could not be fitted must not join those that lost theirs."""
        if self._schedule.fitted and not self.background:
            return []
        return [frame for frame in self._tracked if frame <= max(self._kept)]

    def _pair(self, frame: int, shift_um: Floats, offset_um: Floats | float = 0.0) -> FramePair:
        tracked = self._carrier.undo(self._frames[frame], shift_um)

        @cache
        def denoised() -> Complexes:
            if not self._schedule.averages_in_time:
                return tracked
            mean = average_in_time(self._cells, self._schedule.time_ms, self._tracked, frame)
            return tracked if mean is None else self._carrier.undo(mean, shift_um)

        return FramePair(
            frame, self.reference, tracked, denoised, self._carrier.um_per_rad, offset_um
        )

    def _background_um(self, frame: int) -> Floats:
        if self.background:
            return self.background.at(self._schedule.time_ms[frame])
        return np.zeros((self._cells.lines, self._cells.samples), np.float32)

    @property
    def _carrier(self) -> Carrier:
        return self._cells.carrier(self._anchor)
