"""How the recorded echo of each small cell changes after the references."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from ...core.arrays import EPSILON, Complexes, Floats, Mask
from ...estimators.loupas import angle
from .cells import Cells
from .path import Path
from .smoothing import known
from .windows import box_mean, weighted_mean

_CELL_WAVELENGTHS = 2
PATCH_MM = 1.1, 1.8
_DARK_MM = 2.0, 1.8
MOVING_SIGMAS = 4.5

Measurement = tuple[Floats, Floats]
"""Displacement in µm, and one over its variance, in each cell."""


class EchoChanges:
    """Arrays are (line, cell), for cells half as long as those of the path.

    The first of the measurements is that of the pushed frames. Those of the later frames are
    seldom needed, so they are made on demand.
    """

    def __init__(self, path: Path, is_usable: Mask) -> None:
        self.path = path
        self.cells = Cells(path.cells.frames, path.cells.sampling, path.anchor, _CELL_WAVELENGTHS)
        self.has_echo: Mask = self._from_path(is_usable)
        self._means: dict[tuple[int, ...], Complexes] = {}
        self._rest = self._mean_frame(path.references)
        energy = self.cells.cross(self._rest, self._rest).real
        self.rest_energy: Floats = energy + (1e-9 * energy.mean() + EPSILON)  # It is a divisor.
        self._carrier = path.cells.carrier(path.anchor)
        self.um_per_rad = self.cells.at_centres(self._carrier.um_per_rad)
        noise = (1 - path.coherence**2) / 2 * path.cells.amplitude(path.anchor) ** 2
        self._noise_power = self._from_path(box_mean(noise, 3, 1)) / (path.cells.length - 1 or 1)

        later = [frame for frame in path.tracked if frame > path.pushed_frames[-1]]
        self._groups = [path.pushed_frames, *([frame] for frame in later)]
        self._measured: dict[tuple[str, int], Measurement] = {}

    def recorded(self) -> Iterator[Measurement]:
        """With the background motion still in it."""
        return self._measure(self._recorded, self._groups)

    def beyond_drift(self) -> Iterator[Measurement]:
        """Without it, if the ensemble runs past the recovery."""
        pushed, *later = self._groups
        before_late = [frames for frames in later if frames[0] not in self.path.schedule.late]
        return self._measure(self._beyond_drift, [pushed, *before_late])

    @cached_property
    def smooth_push(self) -> tuple[Floats, Floats]:
        """The early displacement over about a millimetre, and its standard error, in µm."""
        mean_um, weight = weighted_mean(*next(self.beyond_drift()), *self.cells.window(*PATCH_MM))
        return mean_um * self.has_echo, 1 / np.sqrt(weight + EPSILON)

    @cached_property
    def strong_um(self) -> float:
        """The upper quartile of that displacement where it exceeds the noise, or else 0."""
        size_um, error_um = np.abs(self.smooth_push[0]), self.smooth_push[1]
        moving_um = size_um[size_um > MOVING_SIGMAS * error_um]
        return float(np.quantile(moving_um, 0.75)) if moving_um.size else 0.0

    @cached_property
    def is_dark(self) -> Mask:
        """Under half the power of the median line at that depth."""
        energy = box_mean(self.rest_energy, *self.cells.window(*_DARK_MM))
        return energy < np.median(energy, axis=0) / 2

    def recorded_um(self, frames: Sequence[int]) -> Floats:
        """The displacement in these frames with the background's, unwrapped."""
        return np.nan_to_num(self._from_path(self.path.since_rest(frames).um))

    def reshaped_energy(
        self, frames: Sequence[int], shift_um: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """What neither phase, gain nor noise explains in these frames; and the noise's energy.

        `shift_um`, as (line, sample), is taken out of the frames first.
        """
        cells, moved = self.cells, self._mean_frame(frames)
        if shift_um is not None:
            moved = self._carrier.undo(moved, shift_um)
        explained = np.abs(cells.cross(self._rest, moved)) ** 2 / self.rest_energy
        variances = 1 / len(frames) + 1 / len(self.path.references)
        noise = self._noise_power * (variances * (cells.length - 1))
        return cells.cross(moved, moved).real - explained - noise, noise

    def is_whole(self, frames: Sequence[int]) -> Mask:
        """The cells that are usable in all these frames and the references."""
        unusable = [self.path.unusable[frame] for frame in (*self.path.references, *frames)]
        return self.has_echo & ~self._from_path(np.any(unusable, axis=0))

    def _measure(
        self, how: Callable[[Sequence[int]], Measurement], groups: list[list[int]]
    ) -> Iterator[Measurement]:
        for frames in groups:
            if (key := (how.__name__, frames[0])) not in self._measured:
                self._measured[key] = how(frames)
            yield self._measured[key]

    def _recorded(self, frames: Sequence[int]) -> Measurement:
        path, rest, at_rest = self.path, self._rest, len(self.path.references)
        moved = self._mean_frame(frames)
        recovered = [each for each in path.schedule.recovered[-3:] if each in path.tracked]
        if frames is path.pushed_frames and recovered and recovered[0] > frames[-1]:
            # An echo that stands still is the same after recovery, which halves the variance.
            rest = self._mean_frame([*path.references, *recovered])
            at_rest += len(recovered)
        moved_um = angle(self.cells.cross(rest, moved)) * self.um_per_rad
        noise = self._noise_power * (1 / len(frames) + 1 / at_rest) * self.cells.oversampling
        # Where the echo is weak, products of noise with noise add to the error of the phase.
        relative = noise * self.cells.length / self.rest_energy
        rad2 = noise / (2 * self.rest_energy) * (1 + relative / 2) + 1e-7
        usable = self.has_echo & self._from_path(np.isfinite(self.path.since_rest(frames).um))
        return moved_um, usable / (rad2 * self.um_per_rad**2)

    def _beyond_drift(self, frames: Sequence[int]) -> Measurement:
        path = self.path
        change = path.since_rest(frames)
        if path.schedule.recovered and path.pushed_frames[-1] < path.schedule.late[0]:
            change = change.without_drift(path.late)
        steps = abs(path.frames.index(frames[len(frames) // 2]) - path.frames.index(path.anchor))
        variance_um2 = path.variance_um2(1 / len(frames) + 1 / len(path.references), steps)
        share = self.cells.length / path.cells.length
        return known(
            self._from_path(change.um), self.has_echo * share / self._from_path(variance_um2)
        )

    def _mean_frame(self, frames: Sequence[int]) -> Complexes:
        if (key := tuple(frames)) not in self._means:
            first, *others = (self.cells.frames[frame] for frame in frames)
            self._means[key] = sum(others, first) * np.float32(1 / len(frames)) if others else first
        return self._means[key]

    def _from_path(self, values: np.ndarray) -> np.ndarray:
        at = self.cells.centres.astype(int) // self.path.cells.length
        return values[:, np.minimum(at, self.path.cells.count - 1)]
