"""Finding the frames that hold a push or its reverberation, whatever the file says of them.

Such a frame is less like its neighbour than two clean frames are like each other. Fast tissue
is too, but it only reshapes the echo, whereas reverberation adds to its power. A frame that is
damaged on some lines only is kept, and `Screen.damaged` gives those parts.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from ...core.arrays import EPSILON, Mask
from .cells import Cells
from .weak_echo import NOISE_COHERENCE
from .windows import box_mean, dilate

_BASELINE_CANDIDATES = 3
# Losses of coherence, beyond those of noise.
_SLIGHT_LOSS, _LINE_LOSS, _GROSS_LOSS, _DAMAGE_LOSS = 0.01, 0.05, 0.25, 0.35
_LOSS_PER_RAD_SQUARED = 0.03  # What motion itself costs a broadband echo.
_MIN_CLEAN_LINES_SHARE = 0.2
_MIN_JUDGED_COHERENCE = 0.75  # A weaker echo varies by as much as damage would change it.


class Screen:
    """The clean `references` and `early` tracked frames of one plane."""

    def __init__(self, cells: Cells, references: Sequence[int], early: Sequence[int]) -> None:
        self._cells, self._last_early = cells, early[-1]
        steps = [(references[0], early[-1]), *list(pairwise(early))[-_BASELINE_CANDIDATES:]]
        self._baseline = _Baseline(cells, steps)
        start = self._baseline.step[1]
        backwards = self._follow(start, [frame for frame in early[::-1] if frame < start])
        onwards = self._follow(start, [frame for frame in early if frame > start])
        self.early = sorted([*backwards, start, *onwards])

        # References after the push are far from the early frames, so they judge each other.
        is_before = references[0] < early[0] or len(references) == 1
        steps = [(f, self.early[0]) for f in references] if is_before else [*pairwise(references)]
        best = _Baseline(cells, steps)
        clean = best.step[1]
        self.references = [f for f in references if f == clean or not best.rejects(f, clean)]
        self.references = self.references or [best.step[0]]

        frames = sorted([*self.references, *self.early])
        links = [cells.link(*step) for step in pairwise(frames)]
        self.coherence = _upper_median([link.coherence for link in links])
        """In each cell, between clean frames. It is SNR / (1 + SNR)."""
        self.strip_coherence = _upper_median([link.strip_coherence for link in links])

    def tracked(self, frames: Sequence[int]) -> list[int]:
        """The clean ones of ascending tracked frames."""
        early = [frame for frame in self.early if frame in frames]
        later = [frame for frame in frames if frame > self._last_early]
        return early + self._follow(self.early[-1], later)

    def damaged(self, frame: int, neighbours: Sequence[int]) -> Mask:
        """The cells in which a frame is unlike all its neighbours, although they have an echo."""
        is_damaged = self.strip_coherence > _MIN_JUDGED_COHERENCE
        for other in sorted(neighbours, key=lambda other: abs(other - frame)):
            link = self._cells.link(*sorted((frame, other)))
            is_damaged &= self.strip_coherence - link.strip_coherence > _DAMAGE_LOSS
            if not is_damaged.any():
                return is_damaged
        return dilate(is_damaged, 0, 1)

    def _follow(self, start: int, frames: Iterable[int]) -> list[int]:
        clean = [start]
        for frame in frames:
            if not self._baseline.rejects(frame, clean[-1]):
                clean.append(frame)
        return clean[1:]


class _Baseline:
    """The most coherent of some steps between frames, in the cells that have an echo."""

    def __init__(self, cells: Cells, steps: Sequence[tuple[int, int]]) -> None:
        self._cells = cells
        self.step = max(steps, key=lambda step: cells.link(*step).coherence.mean())
        self._coherence = cells.link(*self.step).coherence
        self._has_echo = box_mean(self._coherence, lines=5, depths=3) > NOISE_COHERENCE

    def rejects(self, frame: int, clean: int) -> bool:
        cells, judged = self._cells, self._has_echo
        if (missing := cells.frames.missing(frame)) is not None:
            if missing.all():
                return bool(judged.any())
            judged = judged & ~cells.containing(missing)
        if (missing := cells.frames.missing(clean)) is not None:
            judged = judged & ~cells.containing(missing)
        if not judged.any():
            return False
        link = cells.link(*sorted((frame, clean)))
        shares = judged * np.float32(1 / np.count_nonzero(judged))
        usual_coherence = np.vdot(self._coherence, shares)
        for_noise = (1 - usual_coherence) / 4
        if usual_coherence - np.vdot(link.coherence, shares) - for_noise <= _SLIGHT_LOSS:
            return False  # All that follows can only lower the loss.
        losses = self._coherence - link.coherence - _LOSS_PER_RAD_SQUARED * link.phase_rad**2

        # Lines that lose far more than the best ones are damaged, and do not count for the frame.
        counts = judged.sum(axis=1)
        by_line = (losses * judged).sum(axis=1) / np.maximum(counts, 1)
        least = np.sort(by_line[counts > 0])[int(_MIN_CLEAN_LINES_SHARE * np.count_nonzero(counts))]
        judged = judged & (by_line <= least + _LINE_LOSS + 4 * for_noise)[:, None]

        losses = losses[judged]
        loss = losses.mean() - for_noise - 4 * losses.std() / np.sqrt(losses.size)
        if not _SLIGHT_LOSS < loss < _GROSS_LOSS:
            return bool(loss >= _GROSS_LOSS)
        own, usual = (cells.amplitude(each)[judged] for each in (frame, clean))
        # Added power raises the amplitude by as much as it lowers the coherence.
        return bool(np.mean(2 * (own - usual) / (own + usual + EPSILON)) > loss / 2)


def _upper_median(arrays: list[np.ndarray]) -> np.ndarray:
    return np.sort(arrays, axis=0)[len(arrays) // 2]
