"""What the names of a sweep's files show about the order of its planes."""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from statistics import median

from ..core.errors import ArfiError
from ..core.text import caseless
from .paths import by_name

_SIGNED_DECIMAL = r"((?:(?<![^\W_])-)?\d+(?:\.\d+)?)"
_MAX_COUNTER_DIGITS = 5
_LOST_PLANE_INTERVALS = 1.75  # A lost plane doubles the time between two files.


def check_order(planes: list[Path]) -> None:
    """Names such as a_-2 and a_1.25 sort one way as counts and another way as angles."""
    for one, other in zip(planes, by_name(planes, _SIGNED_DECIMAL), strict=True):
        if one != other:
            raise ArfiError(
                f"it is not clear whether {one.name} or {other.name} comes first. Number the "
                'planes 1, 2, 3, or list them in order: data = ["first", "second"].'
            )


def check_none_missing(planes: list[Path]) -> None:
    """With angles in equal steps, a lost or extra file would move every later plane."""
    if finding := _irregularity(planes):
        raise ArfiError(
            f"{finding}, so angle_deg = {{start, step}} could put planes at the wrong angles. "
            "Correct the files, or give angle_deg as a list with one angle for each file."
        )


def _irregularity(planes: list[Path]) -> str | None:
    shapes = [re.sub(r"\d+", "0", caseless(plane.name)) for plane in planes]
    usual, count = Counter(shapes).most_common(1)[0]
    if count < len(planes):
        odd = next(plane for plane, shape in zip(planes, shapes, strict=True) if shape != usual)
        return f"{odd.name} is not named like the other planes" if count > len(planes) / 2 else None
    columns = zip(*(re.findall(r"\d+", plane.name) for plane in planes), strict=True)
    numbers = next((column for column in columns if len(set(column)) == len(planes) > 1), None)
    if not numbers:
        return None
    if len(numbers[-1].lstrip("0")) <= _MAX_COUNTER_DIGITS:
        steps = [float(int(b) - int(a)) for a, b in pairwise(numbers)]
        if min(steps) == 1 and 1 < int(numbers[0]) < len(planes):
            return f"a file seems to be missing before {planes[0].name}"
        longest = min(steps)
    else:
        steps, longest = [0], 0
        with suppress(ValueError):  # Duke's and QIBA's scripts stamp files to the second.
            times = [datetime.strptime(number, "%Y%m%d%H%M%S") for number in numbers]
            steps = [(b - a).total_seconds() for a, b in pairwise(times)]
            longest = max(_LOST_PLANE_INTERVALS * median(steps), median(steps) + 1)
    gap = next((index for index, step in enumerate(steps) if step > longest), None)
    return None if gap is None else f"a file seems to be missing after {planes[gap].name}"
