"""A reader study, worked out from the cohort's rows. It opens no file."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from ..rows import Row
from .agreement import Agreement, agree
from .detection import Detection
from .matching import MatchRule, match_cases
from .reads import Reads, is_same_reader, reads_by_reader


@dataclass(frozen=True, eq=False)
class Study:
    """Every reader's reads, their detection if there is a reference, and each pair's agreement."""

    rule: MatchRule
    reference: str | None
    reads: dict[str, Reads]
    detections: dict[str, Detection]
    agreements: list[Agreement]

    @property
    def readers(self) -> list[str]:
        """Without the reference."""
        return [name for name in self.reads if name != self.reference]


def study_of(rows: Sequence[Row], reference: str | None, rule: MatchRule) -> Study | None:
    """None for a cohort with neither a reference nor two readers."""
    reads = reads_by_reader(rows)
    if reference is None and len(reads) < 2:
        return None
    detections = {}
    if reference is not None:
        reference = next((name for name in reads if is_same_reader(name, reference)), reference)
        truth = reads.pop(reference, {})
        detections = {
            name: Detection(name, match_cases(truth, each, rule, by_score=True))
            for name, each in reads.items()
        }
        reads[reference] = truth
    agreements = [agree(*pair, reads, rule) for pair in combinations(reads, 2)]
    return Study(rule, reference, reads, detections, agreements)
