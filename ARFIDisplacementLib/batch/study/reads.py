"""What each reader marked in each case, as the cohort's rows tell it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import dist, isfinite

from ...core.text import name_key
from ..rows import FAILED, Row, grouped

UNNAMED = "unnamed"
"""The reader of the segmentations that name none."""


@dataclass(frozen=True, eq=False)
class Mark:
    """One lesion as one reader outlined it. `row` is the first of its rows."""

    row: Row

    @property
    def volume_mm3(self) -> float:
        return self.shared_mm3(self)

    @property
    def cnr(self) -> float | None:
        """By the first method."""
        return self.row.cnr if self.row.cnr is not None and isfinite(self.row.cnr) else None

    def shared_mm3(self, other: "Mark") -> float:
        assert other.row.outline is not None
        return self.row.shared_mm3[other.row.outline]

    def dice(self, other: "Mark") -> float:
        return 2 * self.shared_mm3(other) / (self.volume_mm3 + other.volume_mm3)

    def overlap(self, other: "Mark") -> float:
        """Intersection over union."""
        shared_mm3 = self.shared_mm3(other)
        return shared_mm3 / (self.volume_mm3 + other.volume_mm3 - shared_mm3)

    def distance_mm(self, other: "Mark") -> float:
        """Between the centroids."""
        return dist(self.row.centre_mm, other.row.centre_mm)


Reads = dict[str, list[Mark]]
"""One reader's marks, by case. A read with no lesion is empty; a case not read is absent."""


def reader_name(reader: str) -> str:
    return reader or UNNAMED


def is_same_reader(first: str, second: str) -> bool:
    return name_key(reader_name(first)) == name_key(reader_name(second))


def reads_by_reader(rows: Sequence[Row]) -> dict[str, Reads]:
    """A read counts if all its lesions are known, whether or not they have a CNR."""
    readers = grouped(
        (row for row in rows if row.reading is not None),
        lambda row: name_key(reader_name(row.reader)),
    )
    return {
        reader_name(of_reader[0].reader): {
            read[0].case: _marks(read)
            for read in grouped(of_reader, lambda row: row.case)
            if not any(row.status == FAILED and row.outline is None for row in read)
        }
        for of_reader in sorted(readers, key=lambda rows: name_key(reader_name(rows[0].reader)))
    }


def _marks(rows: list[Row]) -> list[Mark]:
    """An outline counts once, however many methods and backgrounds it was measured with."""
    marks: list[Mark] = []
    for mark in (Mark(row) for row in rows if row.outline is not None):
        if all(mark.overlap(other) < 1 - 1e-9 for other in marks):
            marks.append(mark)
    return marks
