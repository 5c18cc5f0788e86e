"""Why a sample has no estimate. Results store these codes, so a code never changes its meaning."""

from enum import IntEnum

from .colours import Colour


class Cause(IntEnum):
    """Where a voxel lies between samples with different causes, it gets the highest code.

    The colours are those of Okabe and Ito, which colour-blind readers can tell apart.
    """

    title: str
    colour: Colour

    MEASURED = 0, "Measured", (0.25, 0.25, 0.25)
    WEAK_ECHO = 1, "Weak echo", (0.34, 0.71, 0.91)
    STILL_ECHO = 2, "Echo that does not move", (0.9, 0.62, 0.0)
    NO_PUSH = 3, "No response to the push", (0.84, 0.37, 0.0)
    CLIPPED = 4, "Clipped echo", (0.94, 0.89, 0.26)
    LOST_DATA = 5, "Missing or damaged data", (0.8, 0.47, 0.65)
    UNKNOWN_MOTION = 6, "Background motion unknown", (0.0, 0.62, 0.45)
    METHOD_FAILED = 7, "A method gave no estimate", (0.0, 0.45, 0.7)

    def __new__(cls, code: int, title: str, colour: Colour) -> "Cause":
        member = int.__new__(cls, code)
        member._value_, member.title, member.colour = code, title, colour
        return member
