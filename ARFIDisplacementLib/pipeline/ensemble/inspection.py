"""What the frames of one plane can be used for, before any estimator sees them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...core.acquisition import Acquisition
from ...core.arrays import EPSILON, Floats, Mask
from ...core.causes import Cause
from .cells import Cells
from .clutter import cluttered_cells
from .defects import clipped_samples
from .echo_change import EchoChanges
from .frames import Frames
from .path import Path
from .response import responds
from .schedule import Schedule
from .screening import Screen
from .shadows import shadowed_cells
from .still_echo import still_cells
from .weak_echo import NOISE_COHERENCE, weak_cells

_MIN_ECHO_SHARE = 0.05


class Inspection:
    """The clean frames among those that the `kept` ones need, and the usable parts of each."""

    def __init__(
        self, acquisition: Acquisition, plane: int, schedule: Schedule, kept: Sequence[int]
    ) -> None:
        self.schedule = schedule
        per_push = acquisition.lines_per_push
        self._pushes = per_push and -(-acquisition.fan.shape[1] // per_push)
        wanted = schedule.frames_for(kept)
        needed = {*schedule.references, *wanted, *schedule.unwrapping_frames}
        self.frames = Frames(acquisition, plane, needed)
        self.cells = Cells(self.frames, acquisition.sampling, schedule.references[0])
        self._screen = screen = Screen(self.cells, schedule.references, schedule.early)
        self.references, self.tracked = screen.references, screen.tracked(wanted)
        self._spanning = sorted([*self.references, *screen.tracked(schedule.unwrapping_frames)])
        self._damaged: dict[int, Mask] = {}
        clean = {*self.references, *screen.early, *self.tracked}
        self.spoiled = {*schedule.references, *schedule.early, *wanted} - clean

    @cached_property
    def path(self) -> Path:
        unusable = {frame: self.unusable_cells(frame) for frame in self._spanning}
        coherence = self._screen.coherence
        return Path.follow(self.cells, self.schedule, self.references, unusable, coherence)

    def unusable_cells(self, frame: int) -> Mask:
        """The cells of a clean frame that are missing or damaged."""
        damaged, missing = self._damaged_cells(frame), self.frames.missing(frame)
        return damaged if missing is None else damaged | self.cells.containing(missing)

    def unusable_samples(self, frame: int) -> Mask:
        """The same, as (line, sample)."""
        damaged = self.cells.samples_in(self._damaged_cells(frame))
        missing = self.frames.missing(frame)
        return damaged if missing is None else damaged | missing

    @property
    def has_echo(self) -> bool:
        return bool(np.mean(~self._is_weak) > _MIN_ECHO_SHARE)

    @cached_property
    def fit_weights(self) -> Floats:
        """For fits to the path: about one over the variance, and zero without moving tissue."""
        if not self._is_masked:
            return self._echo_weights
        return self._echo_weights * (self.cells.at_centres(self.causes) == Cause.MEASURED)

    @cached_property
    def causes(self) -> np.ndarray:
        """Why a sample has no estimate at any time, as (line, sample)."""
        causes = np.zeros((self.cells.lines, self.cells.samples), np.uint8)
        if not self._is_masked:
            return causes
        if responds(self.path, self._echo_weights):
            changes = EchoChanges(self.path, self._is_usable)
            is_still = (
                still_cells(changes, self._pushes)
                | cluttered_cells(changes, self._echo_weights)
                | shadowed_cells(changes)
            )
            causes[changes.cells.samples_in(is_still)] = Cause.STILL_ECHO
        else:
            causes[:] = Cause.NO_PUSH
        causes[self.cells.samples_in(self._is_weak)] = Cause.WEAK_ECHO
        causes[self._is_clipped] = Cause.CLIPPED
        return causes

    @property
    def _is_masked(self) -> bool:
        return self.schedule.settings.mask

    @cached_property
    def _is_weak(self) -> Mask:
        return weak_cells(self.cells, self._screen.coherence, self._screen.strip_coherence)

    @cached_property
    def _is_clipped(self) -> Mask:
        return clipped_samples(self.frames[self.references[-1]], self.cells.sampling)

    @cached_property
    def _is_usable(self) -> Mask:
        return ~self._is_weak & ~self.cells.containing(self._is_clipped)

    @cached_property
    def _echo_weights(self) -> Floats:
        coherence, amplitude = self._screen.coherence, self.cells.amplitude(self._screen.early[0])
        usual = amplitude.mean(axis=1, keepdims=True)
        # Faint echoes hold the most clutter. Above a coherence of 0.99, speckle limits accuracy.
        brightness = np.minimum(3 * amplitude / (usual + EPSILON), 1) if usual.all() else 1
        above_noise = np.maximum(coherence - NOISE_COHERENCE, 0)
        return (brightness * above_noise) ** 2 / (1.02 - coherence**2) * self._is_usable

    def _damaged_cells(self, frame: int) -> Mask:
        """Judged by the spanning frames, so that it does not depend on the times that are kept."""
        if frame not in self._damaged:
            before = [other for other in self._spanning if other < frame]
            after = [other for other in self._spanning if other > frame]
            neighbours = [before[-1], after[0]] if before and after else before[-2:] + after[:2]
            self._damaged[frame] = self._screen.damaged(frame, neighbours)
        return self._damaged[frame]
