"""Files that each hold one plane, read as one sweep."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Mask
from ..core.errors import ArfiError
from ..executors.threads import available_cores, in_order
from .containers.stored import Lines, shape_text
from .paths import naming
from .recording import ReadFrames, Recording

_AXES = "(plane x frame x line x sample)"
_PER_PLANE = ("angle_deg", "bmode_angle_deg")


@dataclass(frozen=True, eq=False)
class _Header:
    """What is compared between planes. Unlike a recording, it keeps no file open."""

    format: str
    shape: tuple[int, ...]
    stated: Mapping[str, Any]
    usable: Mask | None
    notes: Mapping[str, str]
    has_correlation: bool
    bmode_shape: tuple[int, ...] | None


def stack(paths: Sequence[Path], open_plane: Callable[[int], Recording]) -> Recording:
    """Every file is checked now, but only a few stay open, or in memory, at a time."""
    raw: dict[int, Recording] = {}  # These hold neither a file nor samples.

    @lru_cache(maxsize=available_cores() + 2)
    def opened(plane: int) -> Recording:
        recording = raw.get(plane) or open_plane(plane)
        return recording if recording.file else raw.setdefault(plane, recording)

    headers = [_header(recording) for recording in in_order(opened, range(len(paths)))]
    longest = max(range(len(paths)), key=lambda plane: headers[plane].shape[1])
    # After an early push, Duke's scripts save a result without its first reference.
    is_result = opened(longest).content == "displacement"
    model_plane = longest if is_result else 0
    model = opened(model_plane)
    lost = [int(is_result and header.shape[1] == model.shape[1] - 1) for header in headers]
    usable = np.arange(model.shape[1]) >= max(lost)
    notes = {"early_push": "some planes lack the first reference"} if any(lost) else {}
    for path, header, frames_lost in zip(paths, headers, lost, strict=True):
        with naming(path):
            _check_alike(header, frames_lost, headers[model_plane], paths[model_plane])
        usable &= True if header.usable is None else header.usable
        notes |= header.notes

    def reader(pick: Callable[[Any], ReadFrames], lost: list[int]) -> ReadFrames:
        def read(plane: int, frames: Sequence[int], lines: Lines) -> NDArray[Any]:
            with naming(paths[plane]):
                return pick(opened(plane))(0, [frame - lost[plane] for frame in frames], lines)

        return read

    def widened(recording: Recording, read: ReadFrames) -> Recording:
        return replace(recording, shape=(len(paths), *recording.shape[1:]), read=read)

    bmode = model.bmode if len({header.bmode_shape for header in headers}) == 1 else None
    off_axis = model.off_axis
    has_correlation = all(header.has_correlation for header in headers)
    stated = {key: value for key, value in model.stated.items() if key not in _PER_PLANE}
    return replace(
        widened(model, reader(lambda plane: plane.read, lost)),
        stated=stated | _angles(headers),
        usable=usable,
        notes=notes,
        read_correlation=reader(lambda p: p.read_correlation, lost) if has_correlation else None,
        off_axis=off_axis and widened(off_axis, reader(lambda plane: plane.off_axis.read, lost)),
        bmode=bmode and widened(bmode, reader(lambda plane: plane.bmode.read, [0] * len(paths))),
    )


def _header(of: Recording) -> _Header:
    bmode_shape = of.bmode.shape if of.bmode else None
    has_correlation = of.read_correlation is not None
    beams = of.off_axis.stated if of.off_axis else {}
    stated = {**of.stated, **{f"off_axis/{key}": value for key, value in beams.items()}}
    return _Header(of.format, of.shape, stated, of.usable, of.notes, has_correlation, bmode_shape)


def _angles(headers: list[_Header]) -> dict[str, Any]:
    """Each file may state its own angle, or all may state those of the whole sweep."""
    angles: dict[str, Any] = {}
    for key in _PER_PLANE:
        values = [header.stated.get(key, []) for header in headers]
        if all(np.size(each) == 1 and not isinstance(each, dict) for each in values):
            angles[key] = np.concatenate([np.ravel(each) for each in values])
        elif np.size(values[0]) and all(np.array_equal(each, values[0]) for each in values):
            angles[key] = values[0]
    return angles


def _check_alike(header: _Header, frames_lost: int, model: _Header, model_path: Path) -> None:
    planes, frames, *frame_shape = header.shape
    if planes != 1:
        raise ArfiError(f"it holds {planes} planes, but a sweep has one in each file.")
    if (header.format, (1, frames + frames_lost, *frame_shape)) != (model.format, model.shape):
        raise ArfiError(
            f"it holds {header.format} of {shape_text(header.shape)} {_AXES}, but "
            f"{model_path.name} holds {model.format} of {shape_text(model.shape)}."
        )
    for key in sorted({*model.stated, *header.stated} - {*_PER_PLANE}):
        own, expected = (np.ravel(each.stated.get(key, np.nan)) for each in (header, model))
        if not np.array_equal(own, expected[frames_lost * (key == "time_ms") :]):
            raise ArfiError(f"its {key} differs from that of {model_path.name}, in the same sweep.")
