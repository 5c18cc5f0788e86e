"""What a reader finds in a file, before the user's description completes it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

from ..core.arrays import Mask
from .containers.variables import Variables

ReadFrames = Callable[[int, Sequence[int]], NDArray[Any]]
"""Given a plane and frame indices, a fresh array of (frame, line, sample)."""


@dataclass(frozen=True, eq=False)
class Recording:
    """Samples as they are stored, with `shape` (plane, frame, line, sample).

    `stated` holds what the file says, unchecked, under the names and in the units of the
    TOML settings. `needs` are the settings that this format requires beyond the usual ones.
    """

    format: str
    content: Literal["echoes", "displacement", "bmode"]
    shape: tuple[int, int, int, int]
    read: ReadFrames
    stated: Mapping[str, Any]
    needs: tuple[str, ...] = ()
    usable: Mask | None = None
    unsigned: bool = False
    orientation_known: bool = False
    read_correlation: ReadFrames | None = None
    bmode: "Recording | None" = None
    variables: Variables | None = None
    notes: Mapping[str, str] = field(default_factory=dict)
