"""Telling background motion from the part of the push that has not yet recovered.

Acceleration shows in the middle frames, and the drift of a short ensemble in its last frame.
Both are precise, but hold an unknown share of the push. The references hold none of it, but
are close in time, so they are noisy. Their mean over many lines gives that share.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from .path import Change, Path
from .smoothing import line_means

_MIN_CHI_SQUARED = 9.0  # Three standard errors.
_MAX_SHARE_OF_EFFECT = 0.75  # Beyond this, the frames are too much alike to separate the two.


class Term(NamedTuple):
    """A change in µm, and what one unit of the motion in question would add to it."""

    um: Floats
    um_per_unit: Floats

    @property
    def value(self) -> Floats:
        return self.um / self.um_per_unit


class Evidence(NamedTuple):
    """What a plane shows of acceleration (µm/ms²), or of drift (µm/ms) if it is short."""

    references: Term
    pushed: Term
    later: Term

    @classmethod
    def of(cls, path: Path) -> "Evidence":
        if not path.schedule.recovered:
            changes: Sequence[Change] = path.within_references, path.pushed, path.late
            return cls(*(Term(each.um, each.ms) for each in changes))
        changes = path.within_references, path.pushed, path.middle
        bends = (each.without_drift(path.late) for each in changes)
        return cls(*(Term(each.um, each.ms2) for each in bends))

    def without_push(self, unrecovered_share: float) -> Term:
        parts = zip(self.later, self.pushed, strict=True)
        return Term(*(later - unrecovered_share * pushed for later, pushed in parts))


def unrecovered_share(planes: Sequence[tuple[Evidence, Floats]]) -> float | None:
    """The share that makes the later frames agree with the references, given cell weights.

    None unless the motion that follows from it explains the references better than no motion.
    """
    if not planes:
        return None
    terms = np.concatenate([np.array(evidence) for evidence, _ in planes], axis=2)
    weights = np.concatenate([weights for _, weights in planes]) * np.isfinite(terms).all((0, 1))
    if not weights.any():
        return None
    pooled = Evidence(*(Term(*term) for term in terms))
    means = (np.nan_to_num(terms) * weights).sum(axis=(2, 3), dtype=float) / weights.sum()
    references, pushed, later = (Term(*term) for term in means)
    push_um, left_um = (term.um - references.value * term.um_per_unit for term in (pushed, later))
    share = max(float(left_um / push_um), 0.0) if push_um else 0.0
    if share * pushed.um_per_unit / later.um_per_unit > _MAX_SHARE_OF_EFFECT:
        return None
    seen, precision = line_means(pooled.references.value, weights)
    expected, _ = line_means(pooled.without_push(share).value, weights)
    gain = (precision * (seen**2 - (seen - expected) ** 2)).sum()
    return share if gain > _MIN_CHI_SQUARED else None
