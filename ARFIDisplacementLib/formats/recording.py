"""What a reader is, and what it finds in a file before the user's description completes it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from numpy.typing import NDArray

from ..core.arrays import Mask
from .containers.stored import Lines
from .containers.variables import Variables
from .sidecar.description import Description

ReadFrames = Callable[[int, Sequence[int], Lines], NDArray[Any]]
"""Given a plane, frame indices and line indices, a new array of (frame, line, sample)."""


@dataclass(frozen=True, eq=False)
class Recording:
    """Samples as they are stored, with `shape` (plane, frame, line, sample).

    The lines include those off the axis of their push. Where the file's layout fixes it,
    `beams_per_push` neighbouring lines belong to one push. `stated` holds what the file says,
    unchecked, under the names and in the units of the TOML keys. `needs` are the keys that
    this file requires beyond the usual ones. `file` is the open file that `read` uses, if any.
    `off_axis` is for a format that stores those lines apart, and states where they lie.
    """

    format: str
    content: Literal["echoes", "displacement", "bmode"]
    shape: tuple[int, int, int, int]
    read: ReadFrames
    stated: Mapping[str, Any]
    needs: tuple[str, ...] = ()
    beams_per_push: int | None = None
    usable: Mask | None = None
    unsigned: bool = False
    orientation_known: bool = False
    read_correlation: ReadFrames | None = None
    bmode: "Recording | None" = None
    off_axis: "Recording | None" = None
    notes: Mapping[str, str] = field(default_factory=dict)
    file: Variables | None = None


@dataclass(frozen=True, eq=False)
class Reader:
    """One format. Each module in `readers` has one, named `READER`.

    Attributes
    ----------
    read
        Given the data file, its variables and the user's description.
    suffixes
        Of its data files.
    recognises
        Given the names in an HDF5, MAT or NumPy file, in lower case.
    raw_names
        For data without a header, which is recognised by name: patterns for the data file, and
        then for the other files of the same plane.
    companions
        The other files that a data file needs. For raw data, the last holds the variables.
    layout_keys
        Those of `variable` and `axes` that it applies. The others are refused.
    may_hold_arrays
        Whether `variable` picks a plain array from such a file instead.
    one_file_per_plane
        Whether a folder of such files is a sweep.
    """

    read: Callable[[Path, Variables, Description], Recording]
    suffixes: tuple[str, ...]
    recognises: Callable[[frozenset[str]], bool] = lambda names: False
    raw_names: tuple[str, ...] = ()
    companions: Callable[[Path], list[Path]] = lambda path: []
    layout_keys: tuple[str, ...] = ()
    may_hold_arrays: bool = False
    one_file_per_plane: bool = False
