"""The same result, report and numbers for every case of a cohort."""

from .rows import Row
from .run import Batch, run_batch

__all__ = ["Batch", "Row", "run_batch"]
