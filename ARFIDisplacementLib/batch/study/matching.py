"""Which finding is which lesion."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from ...core.errors import ArfiError
from .reads import Mark, Reads

MIN_OVERLAP = 0.1
"""Intersection over union. It is the default of picai_eval, which scores the PI-CAI challenge."""
_ROUNDING = 1e-9


@dataclass(frozen=True)
class MatchRule:
    """Two outlines may match if they overlap enough, or else if their centroids are near enough."""

    min_overlap: float | None = None
    max_distance_mm: float | None = None

    def __post_init__(self) -> None:
        if self.min_overlap is not None and self.max_distance_mm is not None:
            raise ArfiError("Findings are matched by overlap or by distance. Give only one.")
        if self.min_overlap is not None and not 0 < self.min_overlap <= 1:
            raise ArfiError(
                f"The overlap is a fraction above 0 and up to 1, not {self.min_overlap:g}. Try 0.1."
            )
        if self.max_distance_mm is not None and not 0 < self.max_distance_mm < inf:
            raise ArfiError(f"The distance must be above 0 mm, not {self.max_distance_mm:g}.")

    def __str__(self) -> str:
        if self.max_distance_mm:
            return f"their centroids were at most {self.max_distance_mm:g} mm apart"
        return f"their intersection over union was at least {self.min_overlap or MIN_OVERLAP:g}"

    def closeness(self, first: Mark, second: Mark) -> float:
        """From 0 to 1 if the two may match, else NaN."""
        if self.max_distance_mm:
            value, least = 1 - first.distance_mm(second) / self.max_distance_mm, 0.0
        else:
            value, least = first.overlap(second), self.min_overlap or MIN_OVERLAP
        return value if value >= least * (1 - _ROUNDING) else np.nan


@dataclass(frozen=True, eq=False)
class CaseMatch:
    """One case: the reference's lesions, the reader's findings, and each found lesion's finding."""

    case: str
    lesions: list[Mark]
    findings: list[Mark]
    found: dict[Mark, Mark]

    @property
    def false_findings(self) -> list[Mark]:
        return [each for each in self.findings if each not in self.found.values()]


def match_cases(
    reference: Reads, reads: Reads, rule: MatchRule, *, by_score: bool = False
) -> list[CaseMatch]:
    """Of the cases that both have read."""
    return [
        CaseMatch(
            case, marks, reads[case], dict(match(marks, reads[case], rule, by_score=by_score))
        )
        for case, marks in reference.items()
        if case in reads
    ]


def match(
    lesions: Sequence[Mark], findings: Sequence[Mark], rule: MatchRule, *, by_score: bool = False
) -> list[tuple[Mark, Mark]]:
    """Pair lesions and findings one to one: as many pairs as possible, and then the closest.

    `by_score` prefers higher scores to closer pairs. The findings above any score then keep as
    many pairs as they would get alone, so that one matching serves the whole FROC curve.
    """
    from scipy.optimize import linear_sum_assignment

    if not lesions or not findings:
        return []
    closeness = np.array([[rule.closeness(a, b) for b in findings] for a in lesions])
    scores = [
        each.row.score if by_score and each.row.score is not None else -inf for each in findings
    ]
    ranks = np.unique(scores, return_inverse=True)[1]
    # One step in rank outweighs the closeness of all pairs together.
    weights = np.nan_to_num((1 + ranks) * (len(findings) + 1) + closeness)
    pairs = zip(*linear_sum_assignment(weights, maximize=True), strict=True)
    return [(lesions[row], findings[column]) for row, column in pairs if weights[row, column]]
