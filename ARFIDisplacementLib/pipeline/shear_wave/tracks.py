"""The beams that lie far enough from their push to see its wave pass, joined into tracks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.acquisition import Acquisition, Sweep
from ...core.arrays import Floats, Integers
from ...core.errors import ArfiError

# Nearer than this, tissue moves with the push itself: simulated waves seem 10 to 50% too fast.
MIN_OFFSET_MM = 1.4
_TRACK_WIDTH_MM = 0.7  # Beams that are closer together than this see much the same motion.
_MAX_STEP_MM = 3.0  # Over a longer step, the wave changes shape too much to be compared.

Read = Callable[[int, Sequence[int]], NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Tracks:
    """A track is one beam of a push, or the mean of neighbouring beams.

    Attributes
    ----------
    readers : list of callable
        Each gives (frame, push, beam, sample). Their beams are counted one after another.
    members : ndarray, shape (track, beam)
        1 where a beam belongs to a track, and otherwise 0.
    push_lateral_mm : ndarray, shape (push,)
    offset_mm : ndarray, shape (push, track)
        Ascending, and negative on one side of the push.
    near, far : ndarray, shape (pair,)
        Neighbouring tracks on one side. The wave passes `near` first.
    """

    readers: list[Read]
    members: Floats
    push_lateral_mm: Floats
    offset_mm: Floats
    near: Integers
    far: Integers

    @property
    def lateral_mm(self) -> Floats:
        return self.push_lateral_mm[:, None] + self.offset_mm

    @property
    def step_mm(self) -> Floats:
        """The distance within each pair, as (push, pair)."""
        return np.abs(self.offset_mm[:, self.far] - self.offset_mm[:, self.near])


def tracks_of(case: Sweep) -> Tracks:
    """From the off-axis beams, and from the image's own lines where they reach far enough."""
    parts = (
        [(beams.push_lateral_mm, beams.offset_mm, beams.read)] if (beams := case.off_axis) else []
    )
    if image := _image_beams(case):
        parts.append(image)
    if not parts:
        raise _no_beams()
    push_mm = parts[0][0]
    beam_mm = np.concatenate([offset_mm for _, offset_mm, _ in parts], axis=1)
    members = _members(np.median(beam_mm, axis=0))
    offset_mm = beam_mm @ members.T / members.sum(axis=1)

    usual_mm = np.median(offset_mm, axis=0)
    steps_mm = np.diff(offset_mm, axis=1)
    is_pair = (steps_mm > 0).all(axis=0) & (steps_mm <= _MAX_STEP_MM).all(axis=0)
    first = np.flatnonzero(is_pair & (usual_mm[1:] * usual_mm[:-1] > 0))
    if not len(first):
        raise _no_beams()
    is_left = usual_mm[first] < 0
    readers = [read for *_, read in parts]
    return Tracks(readers, members, push_mm, offset_mm, first + is_left, first + ~is_left)


def _image_beams(case: Sweep) -> tuple[Floats, Floats, Read] | None:
    read = case.read_iq if isinstance(case, Acquisition) else case.read_displacement
    push_mm, per_push = case.push_lateral_mm, case.lines_per_push
    if read is None or push_mm is None or len(push_mm) * (per_push or 0) != case.fan.shape[1]:
        return None
    offset_mm = case.fan.lateral_mm.reshape(len(push_mm), -1) - push_mm[:, None]
    if np.abs(offset_mm).max() < MIN_OFFSET_MM:
        return None
    order = np.arange(len(push_mm))
    if case.off_axis:  # Its pushes are in recorded order, and those of the image ascend.
        order = np.abs(case.off_axis.push_lateral_mm[:, None] - push_mm).argmin(axis=1)

    def read_beams(plane: int, frames: Sequence[int]) -> NDArray[Any]:
        return read(plane, frames).reshape(len(frames), *offset_mm.shape, -1)[:, order]

    return push_mm[order], offset_mm[order], read_beams


def _members(beam_mm: Floats) -> Floats:
    groups: list[list[int]] = []
    for beam in np.argsort(beam_mm):
        if abs(beam_mm[beam]) < MIN_OFFSET_MM:
            continue
        if not groups or beam_mm[beam] - beam_mm[groups[-1][0]] >= _TRACK_WIDTH_MM:
            groups.append([])
        groups[-1].append(beam)
    members = np.zeros((len(groups), len(beam_mm)), np.float32)
    for track, group in enumerate(groups):
        members[track, group] = 1
    return members


def _no_beams() -> ArfiError:
    return ArfiError(
        "Shear-wave speed needs beams off the push's axis, and this case has none that can be "
        f"used: two on one side, at least {MIN_OFFSET_MM:g} mm from the push and "
        f"{_TRACK_WIDTH_MM:g} to {_MAX_STEP_MM:g} mm apart. If the file holds such beams, give "
        "push_lateral_mm, and for several pushes also beam_offset_mm. Otherwise turn off "
        "shear_wave (--shear-wave)."
    )
