"""A column of numbers from a CSV or text file, such as an encoder's log."""

import re
from pathlib import Path

from ..errors import ArfiError
from .description import read_text
from .paths import check_present, folded, naming
from .table_text import Row, header_and_body

_HEADERS = {
    "angle": r"angle|(?<![a-z])deg|°|theta|θ",
    "lateral": r"(?<![a-z])lat",
    "depth": "depth|axial",
    "time": "time",
}
_COUNTER_HEADER = r"(?=.)(plane|frame|slice|line|sample)?[ _]?(index|idx|number|no\.?)?"


def read_column(path: Path, quantity: str, column: str | int | None = None) -> list[float]:
    """The values of `quantity` ("angle", "lateral", "depth" or "time").

    `column` is a header or a number from 1, and is needed where the table is ambiguous.
    """
    check_present(path)
    with naming(path):
        header, body = header_and_body(read_text(path))
        if len(body) == 1 and column is None and len(header) < 2:
            return [body[0].number(i) for i, cell in enumerate(body[0].cells) if cell]
        index = _given_column(header, column) if column else _column_of(quantity, header, body)
        return [row.number(index) for row in _in_counted_order(header, body)]


def _given_column(header: list[str], column: str | int) -> int:
    if isinstance(column, int):
        return column - 1
    if folded(column) not in header:
        raise ArfiError(f"no column is headed {column!r}. The headers are {header}.")
    return header.index(folded(column))


def _column_of(quantity: str, header: list[str], body: list[Row]) -> int:
    """The one that is headed so, or else the only one that is not known to hold something else."""
    numeric = sorted(frozenset.union(*(row.numeric_columns for row in body)))
    header = header if len(header) > numeric[-1] else []
    candidates = [i for i, name in enumerate(header) if re.search(_HEADERS[quantity], name)]
    if not candidates:
        others = "|".join([*_HEADERS.values(), f"^{_COUNTER_HEADER}$"])
        candidates = [i for i in numeric if not (header and re.search(others, header[i]))]
        if len(numeric) == len(candidates) == 2 and _counts(body, numeric[0]):
            candidates = numeric[1:]
    if len(candidates) == 1:
        return candidates[0]
    cure = "set angle_column to its header or number" if quantity == "angle" else "keep only it"
    found = "several columns could hold" if candidates else f"none of the columns {header} names"
    raise ArfiError(f"{found} the {quantity}: {cure}.")


def _counts(body: list[Row], column: int) -> bool:
    """Whether the column counts the rows, from 0 or from 1."""
    values = [row.number(column) for row in body]
    return values in (list(range(len(body))), list(range(1, len(body) + 1)))


def _in_counted_order(header: list[str], body: list[Row]) -> list[Row]:
    """Undo a spreadsheet's sort, where a column says which plane each row is for."""
    for column, name in enumerate(header):
        filled = all(column in row.numeric_columns for row in body)
        if filled and re.fullmatch(_COUNTER_HEADER, name):
            ordered = sorted(body, key=lambda row: row.number(column))
            if _counts(ordered, column):
                return ordered
    return body
