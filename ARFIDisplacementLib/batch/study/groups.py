"""A cohort split by one of the user's columns."""

from collections.abc import Sequence
from functools import cached_property

from ...core.text import name_key
from ..rows import Row, grouped
from .detection import Detection

NOT_GIVEN = "not given"


class Split:
    """The group of each row. Texts that differ only in letter case or spacing are one group."""

    def __init__(self, rows: Sequence[Row], column: str) -> None:
        self.column, self._rows = column, rows
        self._spelling = {
            name_key(text): text for row in rows[::-1] if (text := row.columns[column])
        }
        self._of_case = {each[0].case: self._given(each) for each in grouped(rows, _case)}
        self._of_read = {_read(each[0]): self._given(each) for each in grouped(rows, _read)}

    def group_of(self, row: Row) -> str:
        """If a reader's cells in a case are all blank, the case's only value stands for them."""
        given = self._given([row]) or (
            set() if self._of_read[_read(row)] else self._of_case[row.case]
        )
        return min(given) if len(given) == 1 else NOT_GIVEN

    @cached_property
    def groups(self) -> dict[str, list[Row]]:
        groups = {self.group_of(each[0]): each for each in grouped(self._rows, self.group_of)}
        return {name: groups[name] for name in sorted(groups, key=_order)}

    @cached_property
    def is_by_case(self) -> bool:
        """Whether every case lies in one group, as for a site, and unlike for a lesion's grade."""
        return sum(len(set(map(_case, rows))) for rows in self.groups.values()) == len(
            self._of_case
        )

    def of(self, detection: Detection) -> dict[str, Detection]:
        """The groups that hold any of its cases, or of its lesions."""
        parts = {name: self._part(detection, name) for name in self.groups}
        return {name: part for name, part in parts.items() if part.cases}

    def _part(self, detection: Detection, group: str) -> Detection:
        if self.is_by_case:
            return detection.of_cases(set(map(_case, self.groups[group])).__contains__)
        return detection.of_lesions(lambda lesion: self.group_of(lesion.row) == group)

    def _given(self, rows: Sequence[Row]) -> set[str]:
        return {
            self._spelling[name_key(text)] for row in rows if (text := row.columns[self.column])
        }


def _case(row: Row) -> str:
    return row.case


def _read(row: Row) -> tuple[str, str]:
    return row.case, name_key(row.reader)


def _order(name: str) -> tuple[bool, int, str]:
    return name == NOT_GIVEN, int(name) if name.isdecimal() else 0, name_key(name)
