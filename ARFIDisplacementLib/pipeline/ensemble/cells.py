"""Correlation between frames in cells: short stretches of single lines."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ...core.arrays import EPSILON, Complexes, Floats, Mask
from ...core.sampling import Sampling
from ...estimators.loupas import angle
from .carrier import Carrier
from .frames import Frames
from .windows import box_mean, lines_across, odd

_CELL_WAVELENGTHS = 4
_STRIP_CELLS = 3


@dataclass(frozen=True, eq=False)
class Link:
    """How two frames compare in each cell."""

    correlation: Complexes

    @cached_property
    def coherence(self) -> Floats:
        return np.abs(self.correlation)

    @cached_property
    def phase_rad(self) -> Floats:
        return angle(self.correlation)

    @cached_property
    def strip_coherence(self) -> Floats:
        """Over 12 wavelengths of one line, where noise seldom reaches 0.4."""
        return np.abs(box_mean(self.correlation, 1, _STRIP_CELLS))


class Cells:
    """Compares the frames of one plane. Arrays are (line, cell)."""

    def __init__(
        self,
        frames: Frames,
        sampling: Sampling,
        any_frame: int,
        wavelengths: float = _CELL_WAVELENGTHS,
    ) -> None:
        self.frames, self.sampling = frames, sampling
        self.lines, self.samples = frames[any_frame].shape
        length = wavelengths * sampling.wavelength_mm / sampling.sample_spacing_mm
        self.length = int(np.clip(round(length), 1, self.samples))
        self.count = self.samples // self.length
        self.length_mm = self.length * sampling.sample_spacing_mm
        self.oversampling = max(1.0, sampling.samples_per_period)
        """How many samples in depth share their noise."""
        self.centres = (np.arange(self.count) + 0.5) * self.length - 0.5
        self._amplitudes: dict[int, Floats] = {}
        self._carriers: dict[int, Carrier] = {}
        self._links: dict[tuple[int, int], Link] = {}

    def window(self, width_mm: float, depth_mm: float) -> tuple[int, int]:
        """The odd numbers of lines and cells that span about this much."""
        return odd(lines_across(width_mm, self.sampling, 1)), odd(depth_mm / self.length_mm)

    def link(self, earlier: int, later: int) -> Link:
        if (earlier, later) not in self._links:
            cross = self.cross(self.frames[earlier], self.frames[later])
            correlation = cross * (1 / (self.amplitude(earlier) * self.amplitude(later) + EPSILON))
            self._links[earlier, later] = Link(correlation)
        return self._links[earlier, later]

    def cross(self, earlier: Complexes, later: Complexes) -> Complexes:
        """`later * conj(earlier)`, summed in each cell."""
        products = earlier.conj()
        products *= later
        return _row_sums(self._split(products))

    def amplitude(self, frame: int) -> Floats:
        if frame not in self._amplitudes:
            parts = self._split(self.frames[frame]).view(np.float32)
            self._amplitudes[frame] = np.sqrt(_row_sums(parts * parts))
        return self._amplitudes[frame]

    def carrier(self, frame: int) -> Carrier:
        if frame not in self._carriers:
            self._carriers[frame] = Carrier(self.frames[frame], self.sampling)
        return self._carriers[frame]

    def um_per_rad(self, frame: int) -> Floats:
        """Displacement per radian at each cell's depth."""
        return self.at_centres(self.carrier(frame).um_per_rad)

    def at_centres[Array: np.ndarray](self, values: Array) -> Array:
        """Pick (line, cell) out of (line, sample)."""
        return values[..., self.centres.astype(int)]  # type: ignore[return-value]

    def means(self, values: Floats) -> Floats:
        """Average (line, sample) to (line, cell)."""
        return _row_sums(self._split(values)) * np.float32(1 / self.length)

    def at_samples(self, values: Floats) -> Floats:
        """Interpolate (line, cell) to (line, sample)."""
        return to_samples(values, self.length, self.samples)

    def containing(self, samples: Mask) -> Mask:
        """The cells that hold any of these samples."""
        return self.means(samples.astype(np.float32)) > 0

    def samples_in(self, cells: np.ndarray) -> np.ndarray:
        """Give each sample the value of its cell."""
        return cells[:, np.minimum(np.arange(self.samples) // self.length, self.count - 1)]

    def _split(self, iq: np.ndarray) -> np.ndarray:
        return iq[:, : self.count * self.length].reshape(self.lines, self.count, self.length)


def to_samples(values: Floats, length: int, samples: int) -> Floats:
    """Interpolate finite values from (..., cell) to (..., sample), for cells of this length."""
    return values @ _interpolation(length, samples)


@lru_cache(maxsize=8)
def _interpolation(length: int, samples: int) -> Floats:
    """As (cell, sample). The product with it is faster than picking each sample's two cells."""
    cell = np.arange(samples // length)
    position = np.clip((np.arange(samples) + 0.5) / length - 0.5, 0, cell[-1])
    return np.maximum(1 - np.abs(position - cell[:, None]), 0).astype(np.float32)


def _row_sums(values: np.ndarray) -> np.ndarray:
    """`sum` and `vecdot` are slow on short rows."""
    return values @ np.ones(values.shape[-1], values.dtype)
