"""Files that each hold one plane, read as one sweep."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import ArfiError
from ..executors.threads import available_cores, in_order
from .containers.stored import shape_text
from .paths import naming
from .recording import ReadFrames, Recording

_AXES = "(plane x frame x line x sample)"


def stack(paths: Sequence[Path], open_file: Callable[[Path], Recording]) -> Recording:
    """Every file is checked now, but only a few stay open, or in memory, at a time."""

    raw: dict[int, Recording] = {}  # These hold neither a file nor samples.

    @lru_cache(maxsize=available_cores() + 2)
    def opened(plane: int) -> Recording:
        recording = raw.get(plane) or open_file(paths[plane])
        return recording if recording.variables else raw.setdefault(plane, recording)

    def reader(pick: Callable[[Any], ReadFrames]) -> ReadFrames:
        def read(plane: int, frames: Sequence[int]) -> NDArray[Any]:
            with naming(paths[plane]):
                return pick(opened(plane))(0, frames)

        return read

    first = opened(0)
    usable, angles = np.ones(first.shape[1], bool), []
    notes: dict[str, str] = {}
    has_bmode = has_correlation = True
    for path, recording in zip(paths, in_order(opened, range(len(paths))), strict=True):
        with naming(path):
            _check_alike(recording, first, paths[0])
        usable &= True if recording.usable is None else recording.usable
        angles += np.ravel(recording.stated.get("angle_deg", [])).tolist()
        notes |= recording.notes
        has_correlation &= recording.read_correlation is not None
        has_bmode &= _same_shape(recording.bmode, first.bmode)

    own_angles = {"angle_deg": angles} if len(angles) == len(paths) else {}

    def widened(recording: Recording, read: ReadFrames) -> Recording:
        stated = {key: value for key, value in recording.stated.items() if key != "angle_deg"}
        shape = (len(paths), *recording.shape[1:])
        return replace(recording, shape=shape, read=read, stated=stated | own_angles)

    bmode = first.bmode if has_bmode else None
    return replace(
        widened(first, reader(lambda plane: plane.read)),
        usable=usable,
        notes=notes,
        read_correlation=reader(lambda plane: plane.read_correlation) if has_correlation else None,
        bmode=bmode and widened(bmode, reader(lambda plane: plane.bmode.read)),
    )


def _same_shape(one: Recording | None, other: Recording | None) -> bool:
    return one is not None and other is not None and one.shape == other.shape


def _check_alike(recording: Recording, first: Recording, first_path: Path) -> None:
    if recording.shape[0] != 1:
        raise ArfiError(f"it holds {recording.shape[0]} planes, but a sweep has one in each file.")
    if (recording.format, recording.shape) != (first.format, first.shape):
        raise ArfiError(
            f"it holds {recording.format} of {shape_text(recording.shape)} {_AXES}, but "
            f"{first_path.name} holds {first.format} of {shape_text(first.shape)}."
        )
    for key in first.stated.keys() - {"angle_deg"}:
        if not np.array_equal(recording.stated.get(key, np.nan), first.stated[key]):
            raise ArfiError(f"its {key} differs from that of {first_path.name}, in the same sweep.")
