"""From segments to numbers."""

from .statistics import CNR_FORMULA, Contrast, compare, measure

__all__ = ["CNR_FORMULA", "Contrast", "compare", "measure"]
