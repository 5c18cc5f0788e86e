"""How places are named on pages and in figures."""

from collections.abc import Iterable

_NO_BREAK = "\N{NO-BREAK SPACE}"


def coordinate(axis: int, value_mm: float, orientation_known: bool) -> str:
    """One RAS coordinate, as "L 8.2", or as "x −8.2" where no side may be named."""
    value_mm = round(float(value_mm), 1) + 0.0
    if orientation_known:
        return f"{('RAS' if value_mm >= 0 else 'LPI')[axis]} {abs(value_mm):.1f}"
    return f"{'xyz'[axis]} {value_mm:.1f}".replace("-", "−")


def place(point_ras: Iterable[float], orientation_known: bool) -> str:
    parts = (coordinate(axis, value, orientation_known) for axis, value in enumerate(point_ras))
    return ", ".join(part.replace(" ", _NO_BREAK) for part in parts) + f"{_NO_BREAK}mm"
