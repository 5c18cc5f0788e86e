"""One plane's ensemble, as pairs of frames between which only the push has acted."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.acquisition import Acquisition
from ...core.arrays import Complexes, Floats, Mask
from ...core.causes import Cause
from ...estimators.loupas import correlation
from .confidence import MIN_CONFIDENCE, agreement, echo_level_weight
from .inspection import Inspection
from .motion import Background, fit_background, fit_between_references
from .schedule import Schedule
from .unwrapping import could_wrap, smooth_path_um


@dataclass(frozen=True, eq=False)
class FramePair:
    """The displacement at `frame` is `offset_um` plus that from `reference` to `tracked`.

    Arrays are (line, sample). The frames are zero wherever `causes` is not, so that bad samples
    cannot affect good ones. `um_per_rad` turns phase into displacement at each depth.
    """

    frame: int
    reference: Complexes
    tracked: Complexes
    um_per_rad: Floats
    causes: np.ndarray
    confidence: Floats
    correlation: Floats
    offset_um: Floats | float = 0.0


class PlaneEnsemble:
    """Reads only the frames that the `kept` and the `summed` ones need. Displacement counts from
    the last clean reference, the anchor."""

    def __init__(
        self,
        acquisition: Acquisition,
        plane: int,
        schedule: Schedule,
        kept: Sequence[int],
        summed: Sequence[int] = (),
    ) -> None:
        self.schedule, self._kept = schedule, set(kept)
        self.inspection = inspection = Inspection(acquisition, plane, schedule, [*kept, *summed])
        self._frames, self._cells = inspection.frames, inspection.cells
        self._anchor, self.spoiled = inspection.references[-1], inspection.spoiled
        self._carrier = self._cells.carrier(self._anchor)

    @cached_property
    def background(self) -> Background | None:
        """The motion that is removed, if any."""
        if not self.schedule.removes_motion:
            return None
        return fit_background(self.inspection.path, self.inspection.fit_weights)

    @cached_property
    def reference(self) -> Complexes:
        """The mean of the references' usable samples, each moved to where the anchor has it."""
        inspection = self.inspection
        total = np.zeros_like(self._frames[self._anchor])
        count = np.zeros(total.shape, np.float32)
        for frame in inspection.references:
            iq, is_usable = self._frames[frame], ~inspection.unusable_samples(frame)
            iq = self._carrier.undo(iq, self.reference_motion_um(frame))
            total, count = total + iq * is_usable, count + is_usable
        return total * (1 / np.maximum(count, 1))

    def reference_motion_um(self, frame: int) -> Floats:
        """From the anchor to another reference. It is removed even if no other motion is."""
        if self.background or frame == self._anchor:
            return self.background_um(frame)
        return self._between_references.at(self.schedule.time_ms[frame])

    @cached_property
    def _between_references(self) -> Background:
        return fit_between_references(self.inspection.path, self.inspection.fit_weights)

    @property
    def envelope(self) -> Floats:
        return np.abs(self.reference) / self._frames.gain

    def anchored_pairs(self) -> Iterator[FramePair]:
        """Each clean kept frame against the references."""
        cells, inspection = self._cells, self.inspection
        frames = self.route({*inspection.tracked, *inspection.path.tracked}, self._kept)
        is_masked = cells.at_centres(self.causes) != Cause.MEASURED
        drift_um = (cells.at_centres(self.background_um(frame)) for frame in frames)
        unusable = (inspection.unusable_cells(each) | is_masked for each in [self._anchor, *frames])
        pushes = smooth_path_um(cells, [self._anchor, *frames], drift_um, unusable)
        for frame, (push_um, coherence) in zip(frames, pushes, strict=True):
            if frame not in self._kept or frame not in inspection.tracked:
                continue
            # The first step has no earlier one to be unwrapped by.
            is_far = frame != frames[0] and could_wrap(cells, push_um, coherence)
            yield self._pair(frame, self.reference, cells.at_samples(push_um) if is_far else 0.0)

    def progressive_pairs(self) -> Iterator[FramePair]:
        """Each clean frame up to the last kept one, against the frame before it.

        Where a frame has no estimate, the next step starts from the last frame that had one.
        """
        previous = self.reference
        for frame in self.route(set(self.inspection.tracked), self._kept):
            pair = self._pair(frame, previous)
            yield pair
            previous = np.where(pair.causes == Cause.MEASURED, pair.tracked, previous)

    def route(self, frames: set[int], goals: Collection[int]) -> list[int]:
        """Those of the frames that lead from the anchor to the farthest goal, in that order."""
        if self.schedule.has_reference_before_push:
            return sorted(frame for frame in frames if frame <= max(goals))
        earlier = [frame for frame in frames if min(goals) <= frame < self._anchor]
        later = [frame for frame in frames if self._anchor < frame <= max(goals)]
        return sorted(earlier, reverse=True) + sorted(later)

    @cached_property
    def causes(self) -> np.ndarray:
        """Those that hold at all times."""
        causes = self.inspection.causes.copy()
        if self.background:
            is_unknown = self._cells.samples_in(self.background.is_unknown)
            causes[is_unknown & (causes == Cause.MEASURED)] = Cause.UNKNOWN_MOTION
        references = self.inspection.references
        is_lost = np.all([self.inspection.unusable_samples(each) for each in references], axis=0)
        causes[is_lost] = Cause.LOST_DATA
        return causes

    @cached_property
    def _echo_level_weight(self) -> Floats:
        """The echo is as strong at all times, so the first tracked frame stands for them."""
        first, reference = self.inspection.path.tracked[0], self.reference
        tracked = np.where(self.inspection.unusable_samples(first), reference, self._frames[first])
        ignored = self.causes != Cause.MEASURED
        return echo_level_weight(reference, tracked, self._cells.sampling, ignored)

    def _pair(self, frame: int, reference: Complexes, offset_um: Floats | float = 0.0) -> FramePair:
        inspection, settings = self.inspection, self.schedule.settings
        shift_um = self.background_um(frame) + offset_um
        tracked = self._carrier.undo(self._frames[frame], shift_um)
        causes = self.causes.copy()
        causes[inspection.unusable_samples(frame)] = Cause.LOST_DATA
        sampling, is_lost = self._cells.sampling, causes == Cause.LOST_DATA
        ignored = causes != Cause.MEASURED
        confidence = agreement(reference, tracked, sampling, ignored) * self._echo_level_weight
        kernel = {key: getattr(settings, key) for key in ("kernel_wavelengths", "kernel_lines")}
        similarity = correlation(reference, tracked, sampling, **kernel) * ~is_lost
        is_weak = confidence < MIN_CONFIDENCE if settings.mask else similarity == 0
        causes[is_weak & ~ignored] = Cause.WEAK_ECHO
        is_measured: Mask = ~(is_weak | ignored)
        tracked = tracked * is_measured

        return FramePair(
            frame=frame,
            reference=reference * is_measured,
            tracked=tracked,
            um_per_rad=self._carrier.um_per_rad,
            causes=causes,
            confidence=confidence,
            correlation=similarity,
            offset_um=offset_um,
        )

    def background_um(self, frame: int) -> Floats:
        if self.background:
            return self.background.at(self.schedule.time_ms[frame])
        return np.zeros((self._cells.lines, self._cells.samples), np.float32)
