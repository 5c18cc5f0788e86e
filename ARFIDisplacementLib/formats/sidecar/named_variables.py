"""Keys whose value is the name of a variable in the data file, such as "par.c"."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ...core.errors import ArfiError
from . import keys

if TYPE_CHECKING:
    from ..containers.variables import Variables

_WITH_FACTOR = re.compile(r"(.+?)\s*\*\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")


def names_variable(key: str, value: Any) -> bool:
    if isinstance(value, dict):
        return any(isinstance(item, str) for item in value.values())
    return isinstance(value, str) and not keys.KEYS[key].accepts(value)


def values_of(options: Mapping[str, Any], variables: "Variables") -> dict[str, Any]:
    """The values of those options that name a variable, checked as if the user had typed them."""
    values = {}
    for key, name in options.items():
        if names_variable(key, name):
            values[key] = keys.from_variable(key, _looked_up(key, name, variables))
            if not keys.KEYS[key].accepts(values[key]):
                raise ArfiError(
                    f"{key} names {name}, which holds {values[key]!r:.60}. "
                    f"It needs a value like this:\n{keys.lines([key])}"
                )
    return values


def _looked_up(key: str, value: Any, variables: "Variables") -> Any:
    if isinstance(value, dict):
        return {part: _looked_up(key, item, variables) for part, item in value.items()}
    if not isinstance(value, str):
        return value
    name, factor = match.groups() if (match := _WITH_FACTOR.fullmatch(value)) else (value, None)
    if not variables.has(name):
        raise ArfiError(
            f"{key} cannot be {value!r:.60}, and the file has no variable of that name. "
            f"Write it like this:\n{keys.lines([key])}"
        )
    return variables.numbers(name) * float(factor) if factor else variables.values(name)
