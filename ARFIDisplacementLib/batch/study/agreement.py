"""How well two readers agree."""

from dataclasses import dataclass
from functools import cached_property

from .matching import CaseMatch, MatchRule, match_cases
from .reads import Mark, Reads
from .statistics import Estimate, intraclass_correlation, kappa, mean


@dataclass(frozen=True, eq=False)
class Agreement:
    """Over the cases that both have read. The first reader's marks stand as the findings."""

    first: str
    second: str
    cases: list[CaseMatch]

    @cached_property
    def has_lesion(self) -> list[tuple[bool, bool]]:
        return [(bool(case.findings), bool(case.lesions)) for case in self.cases]

    @cached_property
    def shared(self) -> list[tuple[Mark, Mark]]:
        return [(ours, theirs) for case in self.cases for theirs, ours in case.found.items()]

    @cached_property
    def measured(self) -> list[tuple[Mark, Mark]]:
        """The shared lesions that have a CNR from both readers."""
        return [(a, b) for a, b in self.shared if a.cnr is not None and b.cnr is not None]

    @property
    def counts(self) -> dict[str, int]:
        return {
            "cases": len(self.has_lesion),
            "cases_agreed": sum(first == second for first, second in self.has_lesion),
            "shared_lesions": len(self.shared),
            "shared_lesions_with_cnr": len(self.measured),
        }

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return {
            "kappa": kappa([a for a, _ in self.has_lesion], [b for _, b in self.has_lesion]),
            "dice": mean([a.dice(b) for a, b in self.shared], [a.row.case for a, _ in self.shared]),
            "volume_icc": _correlation(self.shared, "volume_mm3"),
            "cnr_icc": _correlation(self.measured, "cnr"),
        }


def agree(first: str, second: str, reads: dict[str, Reads], rule: MatchRule) -> Agreement:
    return Agreement(first, second, match_cases(reads[second], reads[first], rule))


def _correlation(pairs: list[tuple[Mark, Mark]], measure: str) -> Estimate:
    first, second = ([getattr(pair[side], measure) for pair in pairs] for side in (0, 1))
    return intraclass_correlation(first, second, [mark.row.case for mark, _ in pairs])
