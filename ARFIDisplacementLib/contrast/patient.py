"""What the first page of a report lists: the gland, and one line for each lesion."""

from dataclasses import dataclass

from ..core.quantities import CORRECTED
from ..core.region import Region, region_on
from .findings import Finding, Review
from .gland import Gland, Place
from .statistics import Contrast
from .stiff_regions import find_stiff_regions


@dataclass(frozen=True, eq=False)
class Entry:
    """A lesion in the first method's displacement. `contrast` is that of corrected displacement.

    A stiff region that nobody has outlined has no background, and so no CNR.
    """

    region: Region
    longest_diameter_mm: float
    depth_mm: float
    place: Place | None
    contrast: float | None
    finding: Finding | None = None

    def measured(self, quantity: str) -> Contrast | None:
        by_method = self.finding.by_quantity.get(quantity, {}) if self.finding else {}
        return next(iter(by_method.values()), None)


@dataclass(frozen=True, eq=False)
class Patient:
    """`was_searched` if the entries are stiff regions that were found, and not outlines."""

    gland: Gland | None
    entries: tuple[Entry, ...]
    was_searched: bool = False


def patient_of(review: Review, gland: Gland | None = None) -> Patient:
    """The outlined lesions. Where there are no outlines at all, the stiff regions."""
    result, grid = review.result, review.result.grid
    if review.findings or review.problems or not result.methods:
        outlined = next((each.gland for each in review.findings if each.gland), gland)
        return Patient(outlined, tuple(map(_entry_of, review.findings)))
    entries = (
        Entry(
            region_on(each.segment, grid.shape, grid.ijk_to_ras),
            each.longest_diameter_mm,
            each.depth_mm,
            each.place,
            each.contrast,
        )
        for each in find_stiff_regions(result, gland)
    )
    return Patient(gland, tuple(entries), was_searched=True)


def _entry_of(finding: Finding) -> Entry:
    corrected = next(iter(finding.by_quantity.get(CORRECTED, {}).values()), None)
    return Entry(
        finding.lesion,
        finding.longest_diameter_mm,
        finding.lesion_depth_mm,
        finding.place,
        corrected.contrast if corrected else None,
        finding,
    )
