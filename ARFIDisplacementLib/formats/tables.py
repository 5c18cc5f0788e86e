"""A column of numbers from a CSV or text file, such as an encoder's log."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ..errors import ArfiError
from .description import read_text
from .paths import check_present, folded, naming

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_HEADERS = {
    "angle": r"angle|(?<![a-z])deg|°|theta|θ",
    "lateral": "lat",
    "depth": "depth|axial",
    "time": "time",
}
_COUNTER_HEADER = r"(plane|frame|slice|line|sample)?[ _]?(index|idx|number|no\.?)?"


@dataclass(frozen=True)
class _Row:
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


def read_column(path: Path, quantity: str, column: str | int | None = None) -> list[float]:
    """The values of `quantity` ("angle", "lateral", "depth" or "time").

    `column` is a header or a number from 1, and is needed where the table is ambiguous.
    """
    check_present(path)
    with naming(path):
        header, body = _header_and_body(read_text(path).splitlines())
        if len(body) == 1 and column is None and len(header) < 2:
            return [body[0].number(i) for i, cell in enumerate(body[0].cells) if cell]
        index = _column_index(header, body, quantity, column)
        return [row.number(index) for row in _in_counted_order(header, body)]


def _number(cell: str) -> float | None:
    text = re.sub(r"\s*(°|deg)$", "", cell.casefold()).replace("−", "-").replace(",", ".")
    return float(text) if _NUMBER.fullmatch(text) else None


def _rows(lines: list[str], delimiter: str) -> list[_Row]:
    rows = []
    for number, line in enumerate(lines, 1):
        cells = next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True))
        if any(cell.strip() for cell in cells):
            rows.append(_Row(number, [cell.strip() for cell in cells]))
    return rows


def _header_and_body(lines: list[str]) -> tuple[list[str], list[_Row]]:
    """Titles and comments are skipped. The header is the row above the first numbers."""
    data = [line for line in lines if re.search(r"\d", line) and line.lstrip()[0] not in "#%"]
    delimiter = next((d for d in ";\t|" if sum(d in line for line in data) > len(data) / 2), ",")
    if delimiter == "," and sum(bool(re.search(r"\d +[-+−.\d]", x)) for x in data) > len(data) / 2:
        delimiter = "," if all("," in line and "." in line for line in data[-2:]) else " "
    rows = _rows(lines, delimiter)
    content = [row for row in rows if not row.cells[0].startswith(("#", "%"))]
    layouts = Counter(row.numeric_columns for row in content if row.numeric_columns)
    if not layouts:
        raise ArfiError("the table holds no numbers. Save it as CSV, in UTF-8.")
    usual = layouts.most_common(1)[0][0]
    first = next(i for i, row in enumerate(content) if row.numeric_columns & usual == usual)
    above = [row for row in rows if row.line < content[first].line]
    header = [folded(cell).lstrip("#% ") for cell in above[-1].cells] if above else []
    if delimiter == " ":
        header = [cell for cell in header if cell and cell[0] not in "(["]
    body = content[first:]
    if delimiter == "," and all(re.fullmatch(r"[-+−]?\d+(,\d+)?", x.strip()) for x in data[first:]):
        # "12,5" is either two columns or one number with a decimal comma.
        if len(header) == 1:
            return header, [_Row(row.line, [",".join(row.cells)]) for row in body]
        if not header and len(body) > 1 and any(len(row.cells) > 1 for row in body):
            raise ArfiError(
                "a comma could be a decimal mark or a separator here. "
                "Add a header row that names each column."
            )
    return header, body


def _column_index(
    header: list[str], body: list[_Row], quantity: str, column: str | int | None
) -> int:
    if isinstance(column, int):
        return column - 1
    if column is not None:
        if folded(column) not in header:
            raise ArfiError(f"no column is headed {column!r}. The headers are {header}.")
        return header.index(folded(column))
    numeric = sorted(frozenset.union(*(row.numeric_columns for row in body)))
    aligned = header if len(header) > numeric[-1] else []
    named = [i for i, name in enumerate(aligned) if re.search(_HEADERS[quantity], name)]
    if len(named) == 1:
        return named[0]
    if len(numeric) == 1:
        return numeric[0]
    if len(numeric) == 2 and _counts(body, numeric[0]):
        return numeric[1]
    cure = "set angle_column to its header or number" if quantity == "angle" else "keep only it"
    raise ArfiError(f"several columns could hold the {quantity}: {cure}.")


def _counts(body: list[_Row], column: int) -> bool:
    """Whether the column counts the rows, from 0 or from 1."""
    values = [row.number(column) for row in body]
    return values in (list(range(len(body))), list(range(1, len(body) + 1)))


def _in_counted_order(header: list[str], body: list[_Row]) -> list[_Row]:
    """Undo a spreadsheet's sort, where a column says which plane each row is for."""
    for column, name in enumerate(header):
        filled = all(column in row.numeric_columns for row in body)
        if name and filled and re.fullmatch(_COUNTER_HEADER, name):
            ordered = sorted(body, key=lambda row: row.number(column))
            if _counts(ordered, column):
                return ordered
    return body
