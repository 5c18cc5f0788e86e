"""The pages and pictures of a processed case. They show numbers, and compute none."""

from ..contrast.findings import Finding, Review, review_case
from ..contrast.readings import Reading
from .report import write_report

__all__ = ["Finding", "Reading", "Review", "review_case", "write_report"]
