"""Text files and the rows of tables, as loggers, spreadsheets and people write them."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import ArfiError

MAX_TEXT_BYTES = 2**23
COMMENT_MARKS = ("#", "%", "```")
# In order of preference. Our files are too short to tell more code pages apart.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DELIMITERS = ";\t|,"


@dataclass(frozen=True)
class Line:
    """The cells of one row of a table. `number` counts the file's lines from 1."""

    number: int
    cells: list[str]


def read_text(path: Path) -> str:
    """UTF-8, or the UTF-16 and Windows-1252 that PowerShell and Excel write."""
    from charset_normalizer import from_bytes

    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ArfiError(f"it is past the limit of {MAX_TEXT_BYTES >> 20} MB for a text file.")
    # Columns of numbers and symbols look like noise, so no decoding is rejected for that.
    matches = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=float("inf"))
    if not matches:
        raise ArfiError("it is not text in a known encoding. Save it as UTF-8.")
    return str(min(matches, key=lambda match: _ENCODINGS.index(match.encoding)))


def table_lines(text: str, column: str | None = None) -> tuple[str, list[Line]]:
    """The delimiter, and the rows that are not blank.

    Where the header of one `column` is known, that shows the delimiter. Otherwise the numbers do.
    """
    lines = [line.strip(" ") for line in text.splitlines()]
    delimiter = _delimiter_beside(column, lines) if column else _delimiter_of_numbers(lines)
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [Line(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise ArfiError(f"line {reader.line_num}: {error}. Check its quotes.") from error
    return delimiter, [row for row in rows if any(row.cells)]


def _delimiter_beside(column: str, lines: list[str]) -> str:
    for line in lines:
        for delimiter in _DELIMITERS:
            cells = [cell.strip(' "').casefold() for cell in line.split(delimiter)]
            if column in cells:
                return delimiter if cells[1:] else ","
    return ","


def _delimiter_of_numbers(lines: list[str]) -> str:
    data = [line for line in lines if re.search(r"\d", line) and not line.startswith(COMMENT_MARKS)]

    def in_most(pattern: str) -> bool:
        return sum(bool(re.search(pattern, line)) for line in data) > len(data) / 2

    for delimiter in _DELIMITERS[:-1]:
        if in_most(re.escape(delimiter)):
            return delimiter
    has_both_marks = all("," in line and "." in line for line in data[-2:])
    return " " if in_most(r"\d +[-+−.\d]") and not has_both_marks else ","
