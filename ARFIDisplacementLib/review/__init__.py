"""Pictures and numbers of a processed case, and the page that holds them."""

from .findings import Finding, Review, review_case
from .readings import Reading
from .report import write_report

__all__ = ["Finding", "Reading", "Review", "review_case", "write_report"]
