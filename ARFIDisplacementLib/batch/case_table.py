"""A cohort listed in a CSV file: a row for each case, reader and lesion."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from os.path import abspath
from pathlib import Path

from ..core.errors import ArfiError
from ..core.segment_names import fold
from ..formats.paths import located, naming
from ..formats.text import read_text, table_lines
from ..review import Reading
from .cases import CohortCase, named_apart, stem_of, title_of

COLUMNS = ("case", "path", "reader", "segmentation", "lesion", "background", "sidecar")


def cases_in_table(table: Path) -> list[CohortCase]:
    """Paths count from the table's folder. With a `path` column, `case` is the case's name."""
    cases: dict[str, CohortCase] = {}
    for line, row in _rows(table):
        where = f"{table}, line {line}"
        if not (source := row.get("path", row["case"])):
            raise ArfiError(f"{where}: no acquisition is given. Fill it in, or delete the row.")
        path = _path(table, source)
        name = row["case"] if "path" in row else ""
        sidecar = _path(table, row["sidecar"]) if row.get("sidecar") else None
        listed = CohortCase(
            name or stem_of(path), path, sidecar=sidecar, title=name or title_of(path)
        )
        case = cases.setdefault(key := fold(name) or str(path), listed)
        if (case.path, case.sidecar) != (path, sidecar):
            raise ArfiError(
                f"{where}: an earlier row gives {listed.name!r} another path or sidecar. "
                "Make them agree, or give each case its own name."
            )
        if row.get("segmentation"):
            reading = Reading(
                _path(table, row["segmentation"]),
                row.get("reader", ""),
                row.get("lesion") or None,
                row.get("background") or None,
            )
            cases[key] = replace(case, readings=tuple(dict.fromkeys([*case.readings, reading])))
        elif "segmentation" not in row and (row.get("lesion") or row.get("background")):
            raise ArfiError(f"{where}: segments are named, so add a 'segmentation' column.")
    return named_apart(list(cases.values()))


def _rows(table: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows under the header, which is the first line that has a column "case"."""
    with naming(table):
        lines = iter(table_lines(read_text(table), column="case")[1])
    header = next((line.cells for line in lines if "case" in map(fold, line.cells)), None)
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
        if any(row.values()) and list(map(fold, cells)) != names and cells != ["```"]:
            yield line, row


def _known(names: list[str], cells: list[str]) -> dict[str, str]:
    return {name: cell for name, cell in zip(names, cells, strict=False) if name in COLUMNS}


def _column_names(table: Path, header: list[str]) -> list[str]:
    """Other columns are the user's own, unless one looks like a typing error."""
    names = [fold(cell) for cell in header]
    absent = [column for column in COLUMNS if column not in names]
    for name in names:
        if name in COLUMNS and names.count(name) > 1:
            raise ArfiError(f"{table}: there are two columns {name!r}. Rename one.")
        if name not in COLUMNS and (meant := get_close_matches(name, absent, 1, 0.8)):
            raise ArfiError(f"{table}: is the column {name!r} meant to be {meant[0]!r}? Rename it.")
    return names


def _path(table: Path, text: str) -> Path:
    path = table.parent / Path(text.replace("\\", "/")).expanduser()
    return located(Path(abspath(path)))  # noqa: PTH100
