"""Verifying each case of a cohort, and the columns that this adds."""

from pathlib import Path
from typing import Any

from ..core.region import Region
from ..result import Result
from ..verification import Verification, stored_beside, verify, write_files
from ..verification.verdict import DATA_TITLES
from .plan import CaseTask

_BY_METHOD = "error_um", "scale", "within_two_std", "smallest_lesion_mm", "usable_depth_mm"


def verified(task: CaseTask, result: Result, draft: Path, threads: int) -> Verification:
    """An earlier one is kept for as long as its result is, since a new run removes it."""
    found = stored_beside(result, task.folder)
    if not found or not set(result.methods) <= set(found.methods):
        with task.source.read() as acquisition:
            found = verify(acquisition, task.settings, threads=threads)
    write_files(found, draft)
    return found


def verified_cells(
    found: Verification | None, result: Result, method: str, lesion: Region | None = None
) -> dict[str, Any]:
    """The cells of one method's row in `cohort.csv`. A case that is not verified has none."""
    if not found:
        return {}
    inside = found.inside_training.get(method, {})
    return {
        "contrast_kept": found.kept_in(lesion, result)[method] if lesion else None,
        **{name: getattr(found, name).get(method) for name in _BY_METHOD},
        "outside_training": " ".join(name for name, each in inside.items() if each is False),
        **{name: getattr(found, name) for name in DATA_TITLES},
        "best_method": found.best_method,
    }
