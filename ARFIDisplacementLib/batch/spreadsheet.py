"""CSV files in which text stays text."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from io import StringIO
from pathlib import Path

from ..core.files.atomic import atomic_file

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(rows: Sequence[Mapping[str, object]], path: Path, first: Iterable[str] = ()) -> None:
    """The columns are `first`, and then every other key of the rows."""
    names, text = list(dict.fromkeys(name for row in (first, *rows) for name in row)), StringIO()
    is_plain = all(name.isidentifier() for name in names)
    header = csv.writer(text, quoting=csv.QUOTE_MINIMAL if is_plain else csv.QUOTE_ALL)
    header.writerow(map(_cell, names))
    # Quotes mark what is text, for readers that would take the case 007 for a number.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_cell(row.get(name)) for name in names] for row in rows)
    # Without a byte order mark, Excel garbles every letter beyond ASCII.
    encoding = "ascii" if text.getvalue().isascii() else "utf-8-sig"
    with atomic_file(path) as draft:
        draft.write_bytes(text.getvalue().encode(encoding, errors="replace"))


def _cell(value: object) -> object:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"  # A spreadsheet would run it.
    return value
