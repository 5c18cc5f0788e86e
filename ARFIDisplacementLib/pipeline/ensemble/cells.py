"""Correlation between frames in cells: short stretches of single lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...core.arrays import Complexes, Floats
from ...core.sampling import Sampling
from ...estimators.loupas import angle
from .carrier import Carrier
from .frames import Frames
from .windows import SILENCE

_CELL_WAVELENGTHS = 4
_NOISE_COHERENCE = 0.55  # A cell of noise alone seldom averages more.


@dataclass(frozen=True, eq=False)
class Link:
    """How two frames compare in each cell."""

    correlation: Complexes
    coherence: Floats
    phase_rad: Floats


class Cells:
    """Compares the frames of one plane. Arrays are (line, cell)."""

    def __init__(self, frames: Frames, sampling: Sampling, any_frame: int) -> None:
        self.frames, self.sampling = frames, sampling
        self.lines, self.samples = frames[any_frame].shape
        length = _CELL_WAVELENGTHS * sampling.wavelength_mm / sampling.sample_spacing_mm
        self.length = int(np.clip(round(length), 1, self.samples))
        self.count = self.samples // self.length
        self.centres = (np.arange(self.count) + 0.5) * self.length - 0.5
        self._amplitudes: dict[int, Floats] = {}
        self._carriers: dict[int, Carrier] = {}
        self._links: dict[tuple[int, int], Link] = {}

    def link(self, earlier: int, later: int) -> Link:
        if (earlier, later) not in self._links:
            cross = self.cross(self.frames[earlier], self.frames[later])
            correlation = cross * (1 / (self.amplitude(earlier) * self.amplitude(later) + SILENCE))
            self._links[earlier, later] = Link(correlation, np.abs(correlation), angle(cross))
        return self._links[earlier, later]

    def cross(self, earlier: Complexes, later: Complexes) -> Complexes:
        """`later * conj(earlier)`, summed in each cell."""
        return np.vecdot(self._split(earlier), self._split(later))

    def amplitude(self, frame: int) -> Floats:
        if frame not in self._amplitudes:
            parts = self._split(self.frames[frame]).view(np.float32)
            self._amplitudes[frame] = np.sqrt(np.einsum("lcs,lcs->lc", parts, parts))
        return self._amplitudes[frame]

    def trust(self, frames: Sequence[int]) -> Floats:
        """A weight for each cell's path: zero for noise, and small for faint clutter."""
        coherence = np.mean([self.link(*pair).coherence for pair in pairwise(frames)], axis=0)
        amplitude = self.amplitude(frames[0])
        brightness = np.minimum(3 * amplitude / (amplitude.mean(1, keepdims=True) + SILENCE), 1)
        above_noise = np.maximum(coherence - _NOISE_COHERENCE, 0)
        return (brightness * above_noise) ** 2 / (1.02 - coherence**2)

    def carrier(self, frame: int) -> Carrier:
        if frame not in self._carriers:
            self._carriers[frame] = Carrier(self.frames[frame], self.sampling)
        return self._carriers[frame]

    def um_per_rad(self, frame: int) -> Floats:
        """Displacement per radian at each cell's depth."""
        return self.at_centres(self.carrier(frame).um_per_rad)

    def at_centres(self, values: Floats) -> Floats:
        """Pick (line, cell) out of (line, sample)."""
        return values[..., self.centres.astype(int)]

    def at_samples(self, values: Floats) -> Floats:
        """Interpolate (line, cell) to (line, sample)."""
        position = np.interp(np.arange(self.samples), self.centres, np.arange(self.count))
        lower = position.astype(int)
        upper = np.minimum(lower + 1, self.count - 1)
        weight = (position - lower).astype(np.float32)
        return values[:, lower] * (1 - weight) + values[:, upper] * weight

    def _split(self, iq: Complexes) -> Complexes:
        return iq[:, : self.count * self.length].reshape(self.lines, self.count, self.length)
