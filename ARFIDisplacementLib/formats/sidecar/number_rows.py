"""Telling the rows of numbers in a table from its titles, its header and its units."""

import re
import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import takewhile

from ...core.errors import ArfiError
from ...core.text import caseless
from ..text import COMMENT_MARKS, Line, table_lines

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_DEGREES = r"\s*(°|deg)"
_DECIMAL_COMMA = re.compile(rf"\s*[-+−]?\d+(,\d+)?({_DEGREES})?\s*")
_UNIT = re.compile(r"[\[(]?(-*|°|deg(rees?)?|rad(ians?)?|[cmμu]?[sm])[\])]?")
_SPOILED_NUMBER = re.compile(r"[-+]?(nan|inf(inity)?)|n/?a|[\W_]*\d[\d\W_]*")


def numeric_columns(row: Line) -> frozenset[int]:
    return frozenset(i for i, cell in enumerate(row.cells) if _number(cell) is not None)


def number_at(row: Line, column: int) -> float:
    cell = row.cells[column] if column < len(row.cells) else ""
    if (value := _number(cell)) is None:
        raise ArfiError(f"line {row.number} has {cell!r:.40} where a number belongs.")
    return value


def header_and_body(text: str) -> tuple[list[str], list[Line]]:
    """Titles and comments are skipped. The header is in lower case, and may be empty.

    A unit on a row of its own joins its column's name, in brackets.
    """
    text = unicodedata.normalize("NFKC", text)
    lines = text.splitlines()
    delimiter, rows = table_lines(text)
    body = _body([row for row in rows if not row.cells[0].startswith(COMMENT_MARKS)])
    header = _header([row for row in rows if row.number < body[0].number], delimiter)
    # "12,5" is either two columns or one number with a decimal comma.
    joined = [replace(row, cells=[",".join(row.cells)]) for row in body]
    if delimiter == "," and all(_DECIMAL_COMMA.fullmatch(lines[row.number - 1]) for row in body):
        if len(header) == 1:
            return header, joined
        if not header and len(body) > 1 and joined != body:
            raise ArfiError(
                "a comma could be a decimal mark or a separator here. "
                "Add a header row that names each column."
            )
    return header, body


def _number(cell: str) -> float | None:
    text = re.sub(f"{_DEGREES}$", "", cell.casefold()).replace("−", "-").replace(",", ".")
    return float(text) if _NUMBER.fullmatch(text) else None


def _body(rows: list[Line]) -> list[Line]:
    """From the first row of numbers. A spoiled row there is kept, so that it is reported."""
    layouts = Counter(numeric_columns(row) for row in rows if numeric_columns(row))
    if not layouts:
        raise ArfiError("the table holds no numbers. Save it as CSV, in UTF-8.")
    usual = layouts.most_common(1)[0][0]
    first = next(i for i, row in enumerate(rows) if numeric_columns(row) >= usual)

    def is_spoiled(row: Line) -> bool:
        cells = [caseless(cell) for i, cell in enumerate(row.cells) if i in usual]
        return sum(bool(_SPOILED_NUMBER.fullmatch(cell)) for cell in cells) > len(usual) / 2

    while first and is_spoiled(rows[first - 1]):
        first -= 1
    return rows[first:]


def _header(above: list[Line], delimiter: str) -> list[str]:
    """The last row above the numbers that is more than units or a rule."""
    rows = [[caseless(cell).lstrip("#% ") for cell in row.cells] for row in reversed(above)]
    units = list(takewhile(lambda cells: all(map(_UNIT.fullmatch, cells)), rows))
    names = rows[len(units)] if len(units) < len(rows) else rows[0] if rows else []
    if delimiter == " ":
        names = re.findall(r"\S+(?: [\[(]\S*)?", " ".join(names))
    for cells in units:
        if len(cells) == len(names):
            names = [
                f"{name} ({unit.strip('[]()')})" for name, unit in zip(names, cells, strict=True)
            ]
    return names
