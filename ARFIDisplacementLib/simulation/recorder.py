"""The frames that the scanner stores for one plane."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Complexes, Floats, Mask
from ..executors.threads import in_order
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
        first, *others = frames
        # The first frame comes alone, since it may start the solver.
        return np.stack([self._frame(first), *in_order(self._frame, others)])

    def _frame(self, frame: int) -> Complexes:
        sequence, troubles = self.sequence, self.sequence.troubles
        rng = np.random.default_rng([sequence.seed, 3, self.stream[0], frame, *self.stream[1:]])
        iq = self.imager.echo(self.moved_um(float(sequence.time_ms[frame])))
        iq *= self.levels.gain / speckle_rms(sequence.beam)
        iq += self.still
        iq[self.dead_lines] = 0
        noise = np.sqrt(self.levels.noise[0] ** 2 + float(sequence.interference[frame]) ** 2)
        iq += complex_noise(rng, iq.shape, 1.0) * noise
        if rng.random() < troubles.dropout_share:
            first = rng.integers(len(iq))
            iq[first : first + rng.integers(2, 9)] = 0
        parts = iq.view(np.float32)
        if troubles.clipping_db is not None:
            full_scale = float(amplitude(troubles.clipping_db))
            np.clip(parts, -full_scale, full_scale, out=parts)
        return np.rint(ECHO_COUNTS * parts).view(np.complex64)
