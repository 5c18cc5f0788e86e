"""A column of numbers from a CSV or text file, such as an encoder's log."""

import math
import re
from pathlib import Path

from ...core.errors import ArfiError
from ...core.text import caseless
from ..paths import check_present, naming
from ..text import Line, read_text
from .number_rows import header_and_body, number_at, numeric_columns

_HEADERS = {
    "angle": r"angle|theta|θ|((?<![a-z])deg(rees?)?+|°)(?![ _]?[cf]|[a-z])",
    "lateral": r"(?<![a-z])lat",
    "push": "push",
    "beam": "offset",
    "depth": "depth|axial",
    "time": "time",
}
# What a header's unit is worth in degrees, ms or mm.
_LENGTHS = {"m": 1e3, "cm": 10.0, "mm": 1.0, "[μu]m": 1e-3}
_UNITS = {
    "angle": {"rad(ians?)?": math.degrees(1), "deg(rees?)?|°": 1.0},
    "time": {"s|sec(onds?)?": 1e3, "ms": 1.0, "[μu]s": 1e-3},
}
_COUNTS = r"(^|[ _\[(])(counts?|ticks|steps|pulses)[\])]?$"
_BRACKETS = r" ?[\[(].*"
_COUNTER_HEADER = (
    rf"(?=\w)(plane|frame|slice|line|sample)?[ _]?(index|idx|number|no\.?)?({_BRACKETS})?"
)


def read_column(
    path: Path,
    quantity: str,
    column: str | int | None = None,
    scale: float | None = None,
    in_counts: bool = False,
) -> list[float]:
    """The values of `quantity`, such as "angle", "depth" or "time", in degrees, mm or ms.

    `column` is a header or a number from 1, and is needed where the table is ambiguous. `scale`
    converts from the unit that the user stated, which the header must not contradict.
    """
    check_present(path)
    with naming(path):
        header, body = header_and_body(read_text(path))
        if len(body) == 1 and column is None and len(header) < 2:
            scale = _scale("".join(header), quantity, scale, in_counts)
            return [scale * number_at(body[0], i) for i, cell in enumerate(body[0].cells) if cell]
        counted = [i for i, name in enumerate(header) if in_counts and re.search(_COUNTS, name)]
        if column:
            index = _given_column(header, column)
        else:
            index = counted[0] if len(counted) == 1 else _column_of(quantity, header, body)
        scale = _scale("".join(header[index : index + 1]), quantity, scale, in_counts)
        return [scale * number_at(row, index) for row in _in_counted_order(header, body)]


def _scale(name: str, quantity: str, stated: float | None, in_counts: bool) -> float:
    """From the unit that ends a header, as in "angle (rad)" or "time_s"."""
    if re.search(_COUNTS, name) and not in_counts:
        cure = "Set counts_per_turn" if quantity == "angle" else "Convert it"
        raise ArfiError(f"the column {name!r} is in the encoder's own units. {cure}.")
    units = _UNITS.get(quantity, _LENGTHS).items()
    ends_in = r"(.*[ _/\[(])?({})[\])]?".format
    headed = next((scale for unit, scale in units if re.fullmatch(ends_in(unit), name)), None)
    if headed and stated and not math.isclose(headed, stated):
        key = "counts_per_turn" if in_counts else f"{quantity}_unit"
        raise ArfiError(f"the header {name!r} and {key} give different units. Correct one of them.")
    return headed or stated or 1.0


def _given_column(header: list[str], column: str | int) -> int:
    if isinstance(column, int):
        return column - 1
    for names in (header, [re.sub(_BRACKETS, "", name) for name in header]):
        if names.count(caseless(column)) == 1:
            return names.index(caseless(column))
    raise ArfiError(f"no one column is headed {column!r}. The headers are {header}.")


def _column_of(quantity: str, header: list[str], body: list[Line]) -> int:
    """The one that is headed so, or else the only one that is not known to hold something else."""
    numeric = sorted(frozenset.union(*(numeric_columns(row) for row in body)))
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


def _counts(body: list[Line], column: int) -> bool:
    """Whether the column counts the rows, from 0 or from 1."""
    values = [number_at(row, column) for row in body]
    return values in (list(range(len(body))), list(range(1, len(body) + 1)))


def _in_counted_order(header: list[str], body: list[Line]) -> list[Line]:
    """Undo a spreadsheet's sort, where a column says which plane each row is for."""
    for column, name in enumerate(header):
        filled = all(column in numeric_columns(row) for row in body)
        if filled and re.fullmatch(_COUNTER_HEADER, name):
            ordered = sorted(body, key=lambda row: number_at(row, column))
            if _counts(ordered, column):
                return ordered
    return body
