"""Finding the frames that hold a push or its reverberation, whatever the file says of them.

Such a frame differs from its neighbour by more than two calm frames differ from each other.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from .cells import Cells, Link, box_mean

_EARLY_MARGIN = 0.01
_LATE_MARGIN = 0.2  # Steps are longer there, and only a glitch can spoil a frame.
_CALM_CANDIDATES = 3
_ECHO_COHERENCE = 0.55
_LOSS_PER_RAD_SQUARED = 0.03  # What motion itself costs a broadband echo in coherence.


class Screen:
    """The clean `references` and `early` tracked frames of one plane."""

    def __init__(self, cells: Cells, references: Sequence[int], early: Sequence[int]) -> None:
        self._cells = cells
        self._last_early = early[-1]
        self.early = list(early)
        if steps := list(pairwise(early))[-_CALM_CANDIDATES:]:
            calm = max(steps, key=lambda step: cells.link(*step).coherence.mean())
            self._calm = _Yardstick(cells.link(*calm))
            start = early.index(calm[0])
            backwards = self._follow(calm[0], early[:start][::-1], _EARLY_MARGIN)
            onwards = self._follow(calm[0], early[start + 1 :], _EARLY_MARGIN)
            self.early = sorted([*backwards, calm[0], *onwards])

        links = {frame: cells.link(frame, self.early[0]) for frame in references}
        best = _Yardstick(max(links.values(), key=lambda link: link.coherence.mean()))
        self.references = [
            frame for frame, link in links.items() if not best.beats(link, _EARLY_MARGIN)
        ]

    def tracked(self, frames: Sequence[int]) -> list[int]:
        """The clean ones of ascending tracked frames."""
        early = [frame for frame in self.early if frame in frames]
        later = [frame for frame in frames if frame > self._last_early]
        return early + self._follow(self.early[-1], later, _LATE_MARGIN)

    def _follow(self, start: int, frames: Iterable[int], margin: float) -> list[int]:
        clean = [start]
        for frame in frames:
            if not self._calm.beats(self._cells.link(*sorted((clean[-1], frame))), margin):
                clean.append(frame)
        return clean[1:]


class _Yardstick:
    """The coherence of a clean pair of frames, in the cells that have an echo."""

    def __init__(self, link: Link) -> None:
        self._has_echo = box_mean(link.coherence, lines=5, depths=3) > _ECHO_COHERENCE
        self._coherence = link.coherence[self._has_echo]

    def beats(self, link: Link, margin: float) -> bool:
        if not self._coherence.size:
            return False
        for_motion = _LOSS_PER_RAD_SQUARED * link.phase_rad**2
        loss = self._coherence - (link.coherence + for_motion)[self._has_echo]
        for_noise = (1 - self._coherence.mean()) / 4 + 4 * loss.std() / np.sqrt(loss.size)
        return bool(loss.mean() > margin + for_noise)
