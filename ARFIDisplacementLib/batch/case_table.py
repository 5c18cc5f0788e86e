"""A cohort listed in a CSV file: a row for each case, reader and lesion."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from math import isfinite
from os.path import abspath
from pathlib import Path
from typing import Any

from ..contrast.names import is_gland
from ..core.errors import ArfiError
from ..core.text import name_key
from ..formats.paths import located, naming
from ..formats.segmentation import Segmentation
from ..formats.text import read_text, table_lines
from ..review import Reading
from .cases import (
    CohortCase,
    Companions,
    gland_file_among,
    named_apart,
    readings_beside,
    stem_of,
    title_of,
)
from .notes import Note

_MAIN_COLUMNS = ("case", "path", "reader", "segmentation", "lesion", "background", "sidecar")
COLUMNS = (*_MAIN_COLUMNS, "score", *vars(Companions()))
_NOTHING_DRAWN = Segmentation(Path(), ())


@dataclass(frozen=True)
class _Line:
    where: str
    cells: dict[str, str]
    own: dict[str, str]


def cases_in_table(table: Path) -> list[CohortCase]:
    """Paths count from the table's folder. With a `path` column, `case` is the case's name."""
    lines = [(line, _listed_case(table, line)) for line in _lines(table)]
    beside = readings_beside([listed.path for _, listed in lines])
    cases: dict[str, CohortCase] = {}
    for line, listed in lines:
        key = name_key(line.cells["case"] if "path" in line.cells else "") or str(listed.path)
        case = cases.setdefault(key, listed)
        if (case.path, case.sidecar) != (listed.path, listed.sidecar):
            raise ArfiError(
                f"{line.where}: an earlier row gives {listed.name!r} another path or sidecar. "
                "Make them agree, or give each case its own name."
            )
        case = replace(case, companions=_companions(table, line, case.companions))
        reads = [each for each in beside[case.path] if not is_gland(each.reader)]
        cases[key] = _with_line(case, line, _readings(table, line, reads))
    return named_apart([_with_gland(case, beside[case.path]) for case in cases.values()])


def _companions(table: Path, line: _Line, earlier: Companions) -> Companions:
    """Any one of a case's rows may give each."""
    given: dict[str, Any] = {}
    for column, before in vars(earlier).items():
        if text := line.cells.get(column):
            given[column] = text if column == "beside_title" else _path(table, text)
            if before and before != given[column]:
                raise ArfiError(
                    f"{line.where}: an earlier row gives this case another {column}. Give one."
                )
    return replace(earlier, **given)


def _with_gland(case: CohortCase, beside: list[Reading]) -> CohortCase:
    gland_file = case.companions.gland_file or gland_file_among(beside)
    return replace(case, companions=replace(case.companions, gland_file=gland_file))


def _listed_case(table: Path, line: _Line) -> CohortCase:
    cells = line.cells
    if not (source := cells.get("path", cells["case"])):
        raise ArfiError(f"{line.where}: no acquisition is given. Fill it in, or delete the row.")
    path, name = _path(table, source), cells["case"] if "path" in cells else ""
    sidecar = _path(table, cells["sidecar"]) if cells.get("sidecar") else None
    return CohortCase(name or stem_of(path), path, sidecar=sidecar, title=name or title_of(path))


def _readings(table: Path, line: _Line, beside: list[Reading]) -> list[Reading]:
    cells = line.cells
    reader = cells.get("reader", "")
    names = cells.get("lesion") or None, cells.get("background") or None
    if cells.get("segmentation"):
        return [Reading(_path(table, cells["segmentation"]), reader, *names)]
    if name_key(cells.get("lesion", "")) == "none":
        return [Reading(_NOTHING_DRAWN, reader)]
    if reader:
        return [
            Reading(r.path, reader, *names)
            for r in beside
            if name_key(r.reader) == name_key(reader)
        ]
    if "segmentation" not in cells and any(names):
        raise ArfiError(f"{line.where}: segments are named, so add a 'segmentation' column.")
    return [] if "segmentation" in cells else beside


def _with_line(case: CohortCase, line: _Line, added: list[Reading]) -> CohortCase:
    readings = tuple(dict.fromkeys([*case.readings, *added]))
    numbers, score = [readings.index(each) for each in added], _score(line)
    scores = {score, *(note.score for note in case.notes if note.reading in numbers)}
    if len(scores - {None}) > 1:
        raise ArfiError(
            f"{line.where}: an earlier row gives the same outline another score. "
            "Name each row's segment in a 'lesion' column."
        )
    reader = line.cells.get("reader", "")
    notes = [Note(number, reader, score, line.own) for number in numbers]
    notes = notes or [Note(None, reader, None, line.own)]
    return replace(case, readings=readings, notes=(*case.notes, *notes))


def _score(line: _Line) -> float | None:
    if not (text := line.cells.get("score")):
        return None
    with suppress(ValueError):
        if isfinite(score := float(text.replace(",", "."))):
            return score
    raise ArfiError(
        f"{line.where}: the score {text!r} is not a number. Give the reader's suspicion, such as "
        "1 to 5, or rename the column."
    )


def _lines(table: Path) -> Iterator[_Line]:
    """The rows under the header, which is the first line that has a column "case"."""
    with naming(table):
        lines = iter(table_lines(read_text(table), column="case")[1])
    header = next((line.cells for line in lines if "case" in map(name_key, line.cells)), None)
    if not header:
        raise ArfiError(
            f"{table}: no header has a column 'case'. Begin the table with the line "
            "case,reader,segmentation,lesion,background, or give a folder of cases."
        )
    names = _column_names(table, header)
    for line, cells in ((line.number, line.cells) for line in lines):
        if any(cells[len(names) :]) or any("\n" in cell for cell in _known(names, cells).values()):
            raise ArfiError(
                f"{table}, line {line}: the cells do not fit the header. Check its quotes."
            )
        row = _known(names, cells + [""] * len(names))
        if any(row.values()) and list(map(name_key, cells)) != names and cells != ["```"]:
            own: dict[str, str] = {}
            for title, cell in zip(header, cells + [""] * len(names), strict=False):
                if title and name_key(title) not in COLUMNS:
                    own[f"{title} ({len(own) + 1})" if title in own else title] = cell
            yield _Line(f"{table}, line {line}", row, own)


def _known(names: list[str], cells: list[str]) -> dict[str, str]:
    return {name: cell for name, cell in zip(names, cells, strict=False) if name in COLUMNS}


def _column_names(table: Path, header: list[str]) -> list[str]:
    """Other columns are the user's own, unless one looks like a typing error."""
    names = [name_key(cell) for cell in header]
    absent = [column for column in _MAIN_COLUMNS if column not in names]
    for name in names:
        if name in COLUMNS and names.count(name) > 1:
            raise ArfiError(f"{table}: there are two columns {name!r}. Rename one.")
        if name not in COLUMNS and (meant := get_close_matches(name, absent, 1, 0.8)):
            raise ArfiError(f"{table}: is the column {name!r} meant to be {meant[0]!r}? Rename it.")
    return names


def _path(table: Path, text: str) -> Path:
    path = table.parent / Path(text.replace("\\", "/")).expanduser()
    return located(Path(abspath(path)))  # noqa: PTH100
