"""All the beams of each push, on and off its axis, for shear waves."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..core.acquisition import OffAxisBeams
from ..core.arrays import Complexes, Floats
from ..core.errors import ArfiError
from ..executors.threads import available_cores
from .cloud import Cloud
from .recorder import Recorder
from .scanner import Scanner


class Beams:
    """Beam `b` of push `p` lies at `push_lateral_mm[p] + beam_offset_mm[b]`.

    The offsets ascend. `on_axis_beams` are the indices of the acquisition's own lines.
    """

    def __init__(self, scanner: Scanner) -> None:
        self._scanner, sequence = scanner, scanner.sequence
        scan = sequence.scan
        if scan.lines % scan.lines_per_push:
            raise ArfiError(
                f"The last push of {scan.lines} lines lacks some of its beams. "
                f"Give a multiple of {scan.lines_per_push} lines."
            )
        offsets_mm = np.array([*scan.line_offset_mm, *sequence.off_axis_mm])
        self._order = np.argsort(offsets_mm)
        self.push_lateral_mm = scan.push_lateral_mm
        self.beam_offset_mm = offsets_mm[self._order]
        self.on_axis_beams = np.flatnonzero(self._order < scan.lines_per_push)
        reach_mm = float(np.abs(offsets_mm).max())
        self._cloud = Cloud(scanner.tissue, scan, sequence.beam, sequence.seed, reach_mm)
        self._recorders = lru_cache(maxsize=available_cores())(self._off_axis_recorders)

    @property
    def off_axis(self) -> OffAxisBeams:
        """Those that are not the image's lines, as an acquisition holds them."""

        def read(plane: int, frames: Sequence[int]) -> Complexes:
            return np.stack([each.frames(frames) for each in self._recorders(plane)], axis=2)

        offset_mm = np.tile(self._scanner.sequence.off_axis_mm, (len(self.push_lateral_mm), 1))
        return OffAxisBeams(self.push_lateral_mm, offset_mm, read)

    def read_iq(self, plane: int, frames: Iterable[int] | None = None) -> Complexes:
        """I/Q as (frame, push, beam, sample), of these frames or else of all."""
        frames = list(self._frames(frames))
        on_axis = self._scanner.image_lines(plane).frames(frames)
        return self._joined(on_axis, [each.frames(frames) for each in self._recorders(plane)])

    def truth_um(self, plane: int, frames: Iterable[int] | None = None) -> Floats:
        """The push's displacement as (frame, push, beam, sample), without other motion."""
        scanner, field = self._scanner, self._scanner.field(plane)
        times_ms = scanner.sequence.time_ms[list(self._frames(frames))].tolist()
        off_axis = [
            np.stack([field(time_ms, offset_mm)[0] for time_ms in times_ms])
            for offset_mm in scanner.sequence.off_axis_mm
        ]
        return self._joined(np.stack([scanner.truth_um(plane, ms) for ms in times_ms]), off_axis)

    def _frames(self, frames: Iterable[int] | None) -> Iterable[int]:
        return range(len(self._scanner.sequence.time_ms)) if frames is None else frames

    def _joined(self, on_axis: np.ndarray, off_axis: list[np.ndarray]) -> np.ndarray:
        by_push = on_axis.reshape(len(on_axis), len(self.push_lateral_mm), -1, on_axis.shape[-1])
        beams = [*np.moveaxis(by_push, 2, 0), *off_axis]
        return np.stack([beams[index] for index in self._order], axis=2)

    def _off_axis_recorders(self, plane: int) -> list[Recorder]:
        scanner, sequence = self._scanner, self._scanner.sequence
        one_for_each_push = replace(
            sequence.scan,
            lines=len(self.push_lateral_mm),
            line_spacing_mm=sequence.scan.line_spacing_mm * sequence.scan.lines_per_push,
            lines_per_push=1,
        )
        scatterers = self._cloud.around(scanner.fan.angle_deg[plane], sequence.beam)
        return [
            scanner.recorder(one_for_each_push, scatterers, offset_mm, (plane, beam))
            for beam, offset_mm in enumerate(sequence.off_axis_mm, 1)
        ]
