"""One reader's findings against the reference's lesions."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.arrays import Floats
from .matching import CaseMatch
from .reads import Mark
from .statistics import Estimate, proportion, rate


@dataclass(frozen=True, eq=False)
class Detection:
    """A reader's results, over the cases that both the reader and the reference have read."""

    reader: str
    cases: list[CaseMatch]

    @cached_property
    def counts(self) -> dict[str, int]:
        """Of the whole study. The negative cases are those without a reference lesion."""
        negative = [case for case in self.cases if not case.lesions]
        return {
            "cases": len(self.cases),
            "lesions": sum(len(case.lesions) for case in self.cases),
            "findings": sum(len(case.findings) for case in self.cases),
            "true_findings": sum(len(case.found) for case in self.cases),
            "false_findings": sum(len(case.false_findings) for case in self.cases),
            "negative_cases": len(negative),
            "true_negative_cases": sum(not case.findings for case in negative),
        }

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        found = [len(case.found) for case in self.cases]
        is_clear = [not case.findings for case in self.cases if not case.lesions]
        return {
            "sensitivity": proportion(found, [len(case.lesions) for case in self.cases]),
            "ppv": proportion(found, [len(case.findings) for case in self.cases]),
            "false_findings_per_patient": rate([len(case.false_findings) for case in self.cases]),
            "specificity": proportion(is_clear, [1] * len(is_clear)),
        }

    @property
    def unscored(self) -> int:
        """The number of findings without a score."""
        return sum(each.row.score is None for case in self.cases for each in case.findings)

    @cached_property
    def froc(self) -> Floats | None:
        """Score, false findings per patient, and sensitivity, as (point, 3).

        Each point counts the findings with at least its score. There is no curve unless every
        finding has a score.
        """
        if self.unscored or not self.counts["findings"] or not self.counts["lesions"]:
            return None
        true = Counter(each.row.score for case in self.cases for each in case.found.values())
        false = Counter(each.row.score for case in self.cases for each in case.false_findings)
        scores = np.sort(np.array([*true.keys() | false.keys()], float))[::-1]
        totals = np.cumsum([(false[score], true[score]) for score in scores], axis=0)
        return np.column_stack([scores, totals / (len(self.cases), self.counts["lesions"])])

    def of_cases(self, is_wanted: Callable[[str], bool]) -> "Detection":
        return Detection(self.reader, [case for case in self.cases if is_wanted(case.case)])

    def of_lesions(self, is_wanted: Callable[[Mark], bool]) -> "Detection":
        """Only its sensitivity has a meaning, since a false finding belongs to no lesion."""
        cases = []
        for case in self.cases:
            if lesions := list(filter(is_wanted, case.lesions)):
                found = {each: case.found[each] for each in lesions if each in case.found}
                cases.append(CaseMatch(case.case, lesions, list(found.values()), found))
        return Detection(self.reader, cases)
