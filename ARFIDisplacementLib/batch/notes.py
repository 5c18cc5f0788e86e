"""What the case table says besides its files: scores, and the user's own columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from .rows import Row


@dataclass(frozen=True)
class Note:
    """One line of the table. `reading` counts the case's readings; it is None without one."""

    reading: int | None
    reader: str = ""
    score: float | None = None
    columns: Mapping[str, str] = field(default_factory=dict)


def with_notes(rows: Iterable[Row], notes: Sequence[Note]) -> list[Row]:
    """A row gets the cells of its own lines, and where those are blank, the case's.

    A row that has no line of its own gets the cells on which all of the case's lines agree.
    """
    names = list(notes[0].columns) if notes else []
    of_case = [note for note in notes if note.reading is None and not note.reader]
    noted = []
    for row in rows:
        own = [note for note in notes if note.reading == row.reading and row.reading is not None]
        columns = {}
        for name in names:
            texts = _texts(own, name) or _texts(of_case, name)
            if not texts and not own and len(_texts(notes, name)) == 1:
                texts = _texts(notes, name)
            columns[name] = "; ".join(texts)
        scores = [note.score for note in own if note.score is not None and row.outline is not None]
        noted.append(replace(row, columns=columns, score=scores[0] if scores else row.score))
    return noted


def _texts(notes: Iterable[Note], column: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (note.columns[column] for note in notes))))
