"""Finding the frames that hold a push or its reverberation, whatever the file says of them.

Such a frame is less like its neighbour than two calm frames are like each other. Fast tissue
is too, but it only reshapes the echo, whereas reverberation adds to its power.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from .cells import Cells
from .windows import SILENCE, box_mean

_CALM_CANDIDATES = 3
_ECHO_COHERENCE = 0.55
# Losses of coherence, beyond those of noise.
_SLIGHT_LOSS, _GROSS_LOSS = 0.01, 0.25
_LOSS_PER_RAD_SQUARED = 0.03  # What motion itself costs a broadband echo.


class Screen:
    """The clean `references` and `early` tracked frames of one plane."""

    def __init__(self, cells: Cells, references: Sequence[int], early: Sequence[int]) -> None:
        self._last_early = early[-1]
        steps = [(references[0], early[-1]), *list(pairwise(early))[-_CALM_CANDIDATES:]]
        self._calm = _Yardstick(cells, steps)
        start = self._calm.step[1]
        backwards = self._follow(start, [frame for frame in early[::-1] if frame < start])
        onwards = self._follow(start, [frame for frame in early if frame > start])
        self.early = sorted([*backwards, start, *onwards])

        first = self.early[0]
        best = _Yardstick(cells, [(frame, first) for frame in references])
        self.references = [frame for frame in references if not best.rejects(frame, first)]

    def tracked(self, frames: Sequence[int]) -> list[int]:
        """The clean ones of ascending tracked frames."""
        early = [frame for frame in self.early if frame in frames]
        later = [frame for frame in frames if frame > self._last_early]
        return early + self._follow(self.early[-1], later)

    def _follow(self, start: int, frames: Iterable[int]) -> list[int]:
        clean = [start]
        for frame in frames:
            if not self._calm.rejects(frame, clean[-1]):
                clean.append(frame)
        return clean[1:]


class _Yardstick:
    """The most coherent of some steps between frames, in the cells that have an echo."""

    def __init__(self, cells: Cells, steps: Sequence[tuple[int, int]]) -> None:
        self._cells = cells
        self.step = max(steps, key=lambda step: cells.link(*step).coherence.mean())
        coherence = cells.link(*self.step).coherence
        self._has_echo = box_mean(coherence, lines=5, depths=3) > _ECHO_COHERENCE
        self._coherence = coherence[self._has_echo]

    def rejects(self, frame: int, clean: int) -> bool:
        if not self._coherence.size:
            return False
        link = self._cells.link(*sorted((frame, clean)))
        for_motion = _LOSS_PER_RAD_SQUARED * link.phase_rad**2
        losses = self._coherence - (link.coherence + for_motion)[self._has_echo]
        for_noise = (1 - self._coherence.mean()) / 4 + 4 * losses.std() / np.sqrt(losses.size)
        loss = losses.mean() - for_noise
        if not _SLIGHT_LOSS < loss < _GROSS_LOSS:
            return bool(loss >= _GROSS_LOSS)
        own, usual = (self._cells.amplitude(each)[self._has_echo] for each in (frame, clean))
        # Added power raises the amplitude by as much as it lowers the coherence.
        return bool(np.mean(2 * (own - usual) / (own + usual + SILENCE)) > loss / 2)
