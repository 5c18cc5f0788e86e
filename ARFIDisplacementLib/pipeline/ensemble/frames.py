"""One plane's frames, read in as few calls as memory allows."""

from collections.abc import Iterable

import numpy as np

from ...core.acquisition import Acquisition
from ...core.arrays import Complexes, Mask
from .defects import missing_samples

_SAMPLES_PER_BATCH = 5_000_000
_BATCHES_HELD = 2
_SAFE_PEAK = 1e-3, 1e7  # Fourth powers of these still fit single precision.


class Frames:
    """`frames[index]` is I/Q, (line, sample), multiplied by `gain`. NaN has become zero."""

    def __init__(self, acquisition: Acquisition, plane: int, needed: Iterable[int]) -> None:
        self._acquisition, self._plane = acquisition, plane
        _, lines, samples = acquisition.fan.shape
        size = max(4, _SAMPLES_PER_BATCH // (lines * samples))
        ascending = sorted(set(needed))
        batches = [tuple(ascending[at : at + size]) for at in range(0, len(ascending), size)]
        self._batch_of = {frame: batch for batch in batches for frame in batch}
        self._held: dict[tuple[int, ...], Complexes] = {}
        self._missing: dict[int, Mask | None] = {}
        self.gain = 0.0

    def __getitem__(self, frame: int) -> Complexes:
        batch = self._batch_of[frame]
        if batch not in self._held:
            if len(self._held) == _BATCHES_HELD:
                del self._held[next(iter(self._held))]
            self._held[batch] = self._read(batch)
        return self._held[batch][batch.index(frame)]

    def missing(self, frame: int) -> Mask | None:
        """The samples that a frame lacks, or None if it is whole."""
        if frame not in self._missing:
            samples = missing_samples(self[frame])
            self._missing[frame] = samples if samples.any() else None
        return self._missing[frame]

    def _read(self, batch: tuple[int, ...]) -> Complexes:
        iq = np.ascontiguousarray(self._acquisition.read_iq(self._plane, batch), np.complex64)
        if not np.isfinite(peak := _peak(iq)):
            iq = np.where(np.isfinite(iq), iq, 0)
            peak = _peak(iq)
        if not self.gain:
            is_safe = _SAFE_PEAK[0] <= peak <= _SAFE_PEAK[1]
            self.gain = 1.0 if is_safe else 2.0 ** -int(np.frexp(peak)[1])
        return iq if self.gain == 1 else iq * self.gain


def _peak(iq: Complexes) -> float:
    parts = iq.view(np.float32)
    return float(np.maximum(parts.max(), -parts.min()))
