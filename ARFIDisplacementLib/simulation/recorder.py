"""The frames that the scanner stores for one plane."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Complexes, Floats, Mask
from .acoustics import Levels, amplitude
from .cloud import speckle_rms
from .ensemble import EnsembleImager
from .imaging import complex_noise
from .sequence import Sequence

ECHO_COUNTS = 1000.0
"""The RMS of ordinary tissue's echo, in the digitiser's counts."""


@dataclass(frozen=True, eq=False)
class Recorder:
    """One set of lines: those of the image, or one off-axis beam of every push."""

    sequence: Sequence
    imager: EnsembleImager
    moved_um: Callable[[float], Floats]
    levels: Levels
    still: Complexes
    dead_lines: Mask
    stream: tuple[int, ...]  # of random numbers, so that the order of reading changes nothing

    def frames(self, frames: Iterable[int]) -> Complexes:
        """I/Q in whole counts, as (frame, line, sample)."""
        frames, sequence = list(frames), self.sequence
        time_ms, interference = sequence.time_ms.tolist(), sequence.interference.tolist()
        gain = (self.levels.gain / speckle_rms(sequence.beam)).astype(np.complex64)
        stored = np.empty((len(frames), *gain.shape), np.complex64)
        for frame, iq in zip(frames, stored, strict=True):
            np.multiply(self.imager.echo(self.moved_um(time_ms[frame])), gain, out=iq)
            iq += self.still
            iq[self.dead_lines] = 0
            self._digitise(iq, frame, interference[frame])
        return stored

    def _digitise(self, iq: Complexes, frame: int, interference: float) -> None:
        """Add noise, drop lines, clip and round, in place."""
        seed, troubles = self.sequence.seed, self.sequence.troubles
        rng = np.random.default_rng([seed, 3, self.stream[0], frame, *self.stream[1:]])
        iq += complex_noise(rng, iq.shape, 1.0) * np.sqrt(
            self.levels.noise[0] ** 2 + interference**2
        )
        if rng.random() < troubles.dropout_share:
            first = rng.integers(len(iq))
            iq[first : first + rng.integers(2, 9)] = 0
        parts = iq.view(np.float32)
        if troubles.clipping_db is not None:
            full_scale = float(amplitude(troubles.clipping_db))
            np.clip(parts, -full_scale, full_scale, out=parts)
        np.rint(ECHO_COUNTS * parts, out=parts)
