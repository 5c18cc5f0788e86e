"""Where each line lies, which push it tracks, and which lines make the image."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Floats, Integers
from ..core.errors import ArfiError
from . import validation
from .axis_values import axis_values
from .recording import Recording
from .sidecar import keys


@dataclass(frozen=True, eq=False)
class OffAxisLines:
    """The stored lines `indices` lie `offset_mm` from their pushes. Both are (push, beam)."""

    indices: Integers
    push_lateral_mm: Floats
    offset_mm: Floats


@dataclass(frozen=True, eq=False)
class ImageLines:
    """The stored lines `indices` lie at `lateral_mm`, which ascends towards the probe's tip.

    `per_push` is None if it is unknown, or if the lines of different pushes interleave.
    `off_axis` are the other stored lines, if their positions are known.
    """

    indices: Integers
    lateral_mm: Floats
    per_push: int | None
    push_lateral_mm: Floats | None
    off_axis: OffAxisLines | None


def image_lines(recording: Recording, facts: Mapping[str, Any], label: str = "") -> ImageLines:
    stored = recording.shape[2]
    beams = _beams_per_push(recording, facts)
    push, beam = np.divmod(np.arange(stored), beams or stored)
    on_axis = _on_axis(facts, beams, stored)
    kept = np.arange(stored) if on_axis is None else (push[::beams, None] * beams + on_axis).ravel()
    per_push = beams if on_axis is None else len(on_axis)
    if facts.get("lines_per_push", beams) not in (beams, per_push):
        raise ArfiError(f"lines_per_push is {facts['lines_per_push']}, but each push has {beams}.")

    push_mm = None
    if "push_lateral_mm" in facts:
        push_mm = axis_values(facts, "push_lateral_mm", push[-1] + 1, "push(es)")
    if push_mm is not None and "beam_offset_mm" in facts:
        offset_mm = axis_values(facts, "beam_offset_mm", beam.max() + 1, "beam(s) for each push")
        placed_mm: Floats = push_mm[push] + offset_mm[beam]
    else:
        placed_mm = _stated_lateral_mm(facts, kept, stored, per_push, label)
    lateral_mm = placed_mm[kept] if len(placed_mm) == stored else placed_mm
    sign = _sign(facts)
    order = np.argsort(sign * lateral_mm, kind="stable")

    pushes_in_order = push[kept][order]
    starts = np.flatnonzero(np.diff(pushes_in_order)) + 1
    if len(starts) > push[-1] and on_axis is None and recording.beams_per_push:
        raise ArfiError(
            "the beams of neighbouring pushes overlap. Name those that make the image:\n"
            + keys.lines(["on_axis_beams"])
        )
    validation.check_lines(f"{label}lateral_mm", sign * lateral_mm[order])
    is_grouped = per_push and np.array_equal(starts, range(per_push, len(kept), per_push))
    return ImageLines(
        kept[order],
        sign * lateral_mm[order],
        per_push if is_grouped else None,
        sign * push_mm[pushes_in_order[[0, *starts]]]
        if is_grouped and push_mm is not None
        else None,
        _off_axis(sign * placed_mm, kept, push[-1] + 1, None if push_mm is None else sign * push_mm)
        if len(kept) < len(placed_mm)
        else None,
    )


def _off_axis(
    placed_mm: Floats, kept: Integers, pushes: int, push_mm: Floats | None
) -> OffAxisLines:
    """A push whose position is not stated lies in the middle of the beams on its axis."""
    indices = np.setdiff1d(np.arange(len(placed_mm)), kept).reshape(pushes, -1)
    if push_mm is None:
        push_mm = placed_mm[kept].reshape(pushes, -1).mean(axis=1)
    return OffAxisLines(indices, push_mm, placed_mm[indices] - push_mm[:, None])


def stored_apart(beams: Recording, facts: Mapping[str, Any]) -> OffAxisLines:
    """The lines of a recording that holds only off-axis beams."""
    indices = np.arange(beams.shape[2]).reshape(-1, beams.beams_per_push or 1)
    push_mm, offset_mm = (beams.stated[key] for key in ("push_lateral_mm", "beam_offset_mm"))
    push_mm = validation.vector("off_axis/push_lateral_mm", push_mm, len(indices), "push(es)")
    if np.shape(offset_mm) != indices.shape:
        offset_mm = validation.vector(
            "off_axis/beam_offset_mm", offset_mm, indices.shape[1], "beam(s) for each push"
        )
    offset_mm = np.broadcast_to(offset_mm, indices.shape).ravel()
    offset_mm = validation.vector("off_axis/beam_offset_mm", offset_mm, indices.size)
    sign = _sign(facts)
    return OffAxisLines(indices, sign * push_mm, sign * offset_mm.reshape(indices.shape))


def _sign(facts: Mapping[str, Any]) -> int:
    return -1 if facts.get("lateral_towards") == "handle" else 1


def _beams_per_push(recording: Recording, facts: Mapping[str, Any]) -> int | None:
    """Of the stored lines. A push's position without this number means one push for them all."""
    stored = recording.shape[2]
    beams = recording.beams_per_push or facts.get("lines_per_push")
    if not beams and isinstance(offsets := facts.get("beam_offset_mm"), list | np.ndarray):
        return np.size(offsets)
    if not beams and isinstance(facts.get("push_lateral_mm"), dict):
        raise ArfiError("push_lateral_mm = {start, step} needs lines_per_push.")
    return beams or (stored if "push_lateral_mm" in facts else None)


def _on_axis(facts: Mapping[str, Any], beams: int | None, stored: int) -> Integers | None:
    if "on_axis_beams" not in facts:
        return None
    if not beams or stored % beams:
        raise ArfiError(
            f"on_axis_beams needs to know how the {stored} lines divide into pushes. Set "
            'lines_per_push to all the beams of one push, or name "push" and "beam" in axes.'
        )
    numbers = keys.as_list(facts["on_axis_beams"])
    if not numbers or max(numbers) > beams or len(set(numbers)) < len(numbers):
        raise ArfiError(f"on_axis_beams must name different beams from 1 to {beams}.")
    return np.array(numbers) - 1


def _stated_lateral_mm(
    facts: Mapping[str, Any], kept: Integers, stored: int, per_push: int | None, label: str
) -> Floats:
    """`{start, step}` places the lines that are kept. A list may also cover all that are stored."""
    value = facts["lateral_mm"]
    if isinstance(value, dict) and "push_step" in value:
        if not per_push:
            raise ArfiError("push_step in lateral_mm needs lines_per_push.")
        push, beam = np.divmod(np.arange(len(kept)), per_push)
        return np.asarray(value["start"] + beam * value["step"] + push * value["push_step"], float)
    return axis_values(facts, "lateral_mm", len(kept), "lines", label, or_count=stored)
