"""What is made of a cohort's rows once every case has them. A change here redoes no case."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..core.errors import ArfiError
from ..core.text import name_key
from .cases import SUMMARY_FILE, CohortCase
from .notes import with_notes
from .rows import FAILED, FINDER, NO_BACKGROUND, Row
from .study.groups import Split
from .study.matching import MatchRule
from .study.reads import is_same_reader, reader_name
from .study.study import Study, study_of
from .study.tables import write_tables
from .summary import write_summary


@dataclass(frozen=True)
class Analysis:
    """The reader whose outlines are the truth, how outlines match, and the column to split by."""

    reference: str | None = None
    rule: MatchRule = field(default_factory=MatchRule)
    split_by: str | None = None

    def check(self, cases: Sequence[CohortCase], find: bool) -> None:
        """Refuse, before any work, what these cases cannot give."""
        names = (reader_name(each.reader) for case in cases for each in case.readings)
        readers = [*{name_key(name): name for name in names}.values()]
        if find and any(is_same_reader(name, FINDER) for name in readers):
            raise ArfiError(f"The found regions get the reader's name {FINDER!r}. Rename yours.")
        readers += [FINDER] * find
        listing = ", ".join(sorted(map(repr, readers))) or "none"
        if self.reference is None:
            if self.rule != MatchRule() and len(readers) < 2:
                raise ArfiError(f"Matching outlines takes two readers. The cohort has: {listing}.")
        elif not any(is_same_reader(name, self.reference) for name in readers):
            raise ArfiError(
                f"No case has the reader {self.reference!r}. The readers are: {listing}. "
                "Name its files CASE.READER.seg.nrrd, or fill in the table's column 'reader'."
            )
        self._column([name for note in cases[0].notes[:1] for name in note.columns])

    def rows(self, case: CohortCase, rows: Sequence[Row]) -> list[Row]:
        """Detection needs no background, so with a reference a missing one is no failure."""
        if self.reference is None:
            rows = [
                replace(r, status=FAILED) if r.status == NO_BACKGROUND and r.reader != FINDER else r
                for r in rows
            ]
        return with_notes(rows, case.notes)

    def write(self, rows: Sequence[Row], folder: Path) -> Study | None:
        """Write the summary, and the tables of a reader study if this is one."""
        column = self._column(list(rows[0].columns))
        split = Split(rows, column) if column else None
        study = study_of(rows, self.reference, self.rule)
        tables = write_tables(study, split, folder) if study else []
        write_summary(rows, folder / SUMMARY_FILE, study, split, tables)
        return study

    def _column(self, columns: Sequence[str]) -> str | None:
        if self.split_by is None:
            return None
        if column := next(
            (name for name in columns if name_key(name) == name_key(self.split_by)), None
        ):
            return column
        raise ArfiError(
            f"There is no column {self.split_by!r} to split by. Give a case table, and one of "
            f"your own columns in it: {', '.join(map(repr, columns)) or 'there are none'}."
        )
