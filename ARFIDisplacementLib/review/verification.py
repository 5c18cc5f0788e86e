"""What the report of a verified case shows."""

from typing import Any

from ..contrast.findings import Review
from ..verification import Verification
from ..verification.tables import UNSEEN, tables_of
from .page import embedded


def verification_section(found: Verification, review: Review) -> dict[str, Any]:
    """The values of `verification.html`. `kept` has the shares of each finding, by method."""
    result = review.result
    return {
        "verdict": found.verdict,
        "tables": tables_of(found),
        "notes": [*found.notes, UNSEEN],
        "picture": embedded(found.plot(), "jpeg") if found.example_um.size else None,
        "kept": [found.kept_in(each.lesion, result) for each in review.findings],
    }
