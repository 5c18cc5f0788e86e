"""The values along one axis, from a list, a start and a step, or a table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import ArfiError
from . import validation
from .sidecar.tables import read_column

_SCALE_OF_UNIT = {"deg": 1.0, "rad": np.degrees(1), "ms": 1.0, "s": 1e3, "us": 1e-3}


def axis_values(
    facts: Mapping[str, Any], key: str, count: int, counted: str, label: str = "", or_count: int = 0
) -> Floats:
    """`count` values in degrees, mm or ms. `counted` and `label` word the errors."""
    value, name, quantity = facts[key], f"{label}{key}", key.partition("_")[0]
    scale = _SCALE_OF_UNIT.get(facts.get(f"{quantity}_unit", ""))
    if in_counts := quantity == "angle" and "counts_per_turn" in facts:
        scale = 360 / facts["counts_per_turn"]
    if isinstance(value, Path):
        column = facts.get(f"{quantity}_column")
        value, name = read_column(value, quantity, column, scale, in_counts), f"{name} in {value}"
        scale = None
    elif isinstance(value, dict):
        if "push_step" in value:
            raise ArfiError(f"push_step belongs in lateral_mm, not in {name}.")
        value = value["start"] + np.arange(count) * value["step"]
    count = or_count if np.size(value) == or_count > 0 else count
    return (scale or 1) * validation.vector(name, value, count, counted)
