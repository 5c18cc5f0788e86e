"""Why a sample has no estimate. Results store these codes, so a code never changes its meaning."""

from enum import IntEnum

from .colours import Colour


class Cause(IntEnum):
    """Where a voxel lies between samples with different causes, it gets the highest code."""

    title: str
    colour: Colour

    MEASURED = 0, "Measured", (0.25, 0.25, 0.25)
    WEAK_ECHO = 1, "Weak echo", (0.34, 0.71, 0.91)

    def __new__(cls, code: int, title: str, colour: Colour) -> "Cause":
        member = int.__new__(cls, code)
        member._value_, member.title, member.colour = code, title, colour
        return member
