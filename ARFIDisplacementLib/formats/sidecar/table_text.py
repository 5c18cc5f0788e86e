"""The header and the rows of a table, as loggers, spreadsheets and people write them."""

import csv
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from itertools import takewhile

from ...core.errors import ArfiError
from ..paths import folded

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
# A degree sign in a Windows code page arrives as the replacement character.
_DEGREES = r"\s*(°|\ufffd|deg)"
_DECIMAL_COMMA = re.compile(rf"\s*[-+−]?\d+(,\d+)?({_DEGREES})?\s*")
_UNIT = re.compile(r"[\[(]?(-*|°|deg(rees?)?|rad(ians?)?|[cmμu]?[sm])[\])]?")
_SPOILED_NUMBER = re.compile(r"[-+]?(nan|inf(inity)?)|n/?a|[\W_]*\d[\d\W_]*")


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    @property
    def numeric_columns(self) -> frozenset[int]:
        return frozenset(i for i, cell in enumerate(self.cells) if _number(cell) is not None)

    def number(self, column: int) -> float:
        cell = self.cells[column] if column < len(self.cells) else ""
        if (value := _number(cell)) is None:
            raise ArfiError(f"line {self.line} has {cell!r:.40} where a number belongs.")
        return value


def header_and_body(text: str) -> tuple[list[str], list[Row]]:
    """Titles and comments are skipped. The header is in lower case, and may be empty.

    A unit on a row of its own joins its column's name, in brackets.
    """
    lines = unicodedata.normalize("NFKC", text).splitlines()
    delimiter = _delimiter(lines)
    rows = _rows(lines, delimiter)
    body = _body([row for row in rows if not row.cells[0].startswith(("#", "%", "```"))])
    header = _header([row for row in rows if row.line < body[0].line], delimiter)
    # "12,5" is either two columns or one number with a decimal comma.
    joined = [replace(row, cells=[",".join(row.cells)]) for row in body]
    if delimiter == "," and all(_DECIMAL_COMMA.fullmatch(lines[row.line - 1]) for row in body):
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


def _delimiter(lines: list[str]) -> str:
    data = [line for line in lines if re.search(r"\d", line) and line.lstrip()[0] not in "#%"]

    def in_most(pattern: str) -> bool:
        return sum(bool(re.search(pattern, line)) for line in data) > len(data) / 2

    for delimiter in ";\t|":
        if in_most(re.escape(delimiter)):
            return delimiter
    has_both_marks = all("," in line and "." in line for line in data[-2:])
    return " " if in_most(r"\d +[-+−.\d]") and not has_both_marks else ","


def _rows(lines: list[str], delimiter: str) -> list[Row]:
    rows = []
    for number, line in enumerate(lines, 1):
        cells = next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True))
        if any(cell.strip() for cell in cells):
            rows.append(Row(number, [cell.strip() for cell in cells]))
    return rows


def _body(rows: list[Row]) -> list[Row]:
    """From the first row of numbers. A spoiled row there is kept, so that it is reported."""
    layouts = Counter(row.numeric_columns for row in rows if row.numeric_columns)
    if not layouts:
        raise ArfiError("the table holds no numbers. Save it as CSV, in UTF-8.")
    usual = layouts.most_common(1)[0][0]
    first = next(i for i, row in enumerate(rows) if row.numeric_columns >= usual)

    def is_spoiled(row: Row) -> bool:
        cells = [folded(cell) for i, cell in enumerate(row.cells) if i in usual]
        return sum(bool(_SPOILED_NUMBER.fullmatch(cell)) for cell in cells) > len(usual) / 2

    while first and is_spoiled(rows[first - 1]):
        first -= 1
    return rows[first:]


def _header(above: list[Row], delimiter: str) -> list[str]:
    """The last row above the numbers that is more than units or a rule."""
    rows = [[folded(cell).lstrip("#% ") for cell in row.cells] for row in reversed(above)]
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
