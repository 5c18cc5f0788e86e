"""A recording and its description become a checked case. Every format passes through here."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core.acquisition import Acquisition, BMode, Precomputed, ReadMaps, Sweep
from ..core.arrays import Floats, Mask
from ..core.errors import ArfiError
from . import axes, validation
from .baseband import Convention, to_baseband
from .bmode import assemble_bmode
from .facts import check_depths_agree, complete_facts
from .lines import stored_apart
from .recording import Recording
from .sidecar import keys
from .sidecar.description import Description

_RECORDED = (
    *("rf", "on_axis_beams", "angle_unit", "counts_per_turn", "time_unit", "push_duration_ms"),
    *("bmode_angle_offset_deg", *keys.ORIENTATION_KEYS),
)


def assemble(recording: Recording, description: Description, source: Path) -> Sweep:
    validation.check_size(recording.shape)
    facts = complete_facts(recording, description)
    notes = {**recording.notes, "format": recording.format}
    notes |= {key: _text(facts[key]) for key in _RECORDED if key in facts}
    bmode: BMode | None = None
    if recording.content == "bmode":
        bmode, notes["bmode_scale"] = assemble_bmode(recording, recording, facts, source)
        validation.check_clinical_size(bmode.fan, description.options)
        check_depths_agree(bmode.fan.depth_mm, facts, description)
        return Precomputed(bmode.fan, np.empty(0), None, None, bmode, source, notes)

    layout = axes.layout(recording, facts)
    check_depths_agree(layout.fan.depth_mm, facts, description)
    time_ms, usable = axes.times(recording, facts), _usable(recording, facts)
    if recording.bmode:
        bmode, notes["bmode_scale"] = assemble_bmode(recording.bmode, recording, facts, source)
    off_axis = None
    if beams := recording.off_axis:
        off_axis = layout.off_axis(beams.read, stored_apart(beams, facts), source)
    elif layout.lines.off_axis:
        off_axis = layout.off_axis(recording.read, layout.lines.off_axis, source)
    if recording.content == "displacement":
        validation.check_clinical_size(layout.fan, description.options)
        displacement, correlation = (
            read and _of_usable(layout.arranged(read, source), usable)
            for read in (recording.read, recording.read_correlation)
        )
        return Precomputed(
            layout.fan,
            time_ms[usable],
            displacement,
            correlation,
            bmode,
            source,
            notes,
            layout.lines.per_push,
            layout.lines.push_lateral_mm,
            off_axis and replace(off_axis, read=_of_usable(off_axis.read, usable)),
        )

    validation.check_ensemble(time_ms, usable)
    if not layout.lines.per_push and not facts.keys() & {"on_axis_beams", "beam_offset_mm"}:
        description.refuse({"lines_per_push": "the lines of one push are not neighbours"})
    rf = facts.get("rf", False)
    convention = Convention(
        conjugate=facts.get("conjugate", False) and not rf,
        carrier_kept=facts.get("carrier_kept", False) or rf,
        rf=rf,
        unsigned=recording.unsigned,
        confirmed=rf or "carrier_kept" in description.options,
    )
    notes |= {key: _text(getattr(convention, key)) for key in ("conjugate", "carrier_kept")}
    stored = Acquisition(
        layout.fan,
        time_ms,
        usable,
        _demodulation_hz(facts, recording.shape[3], layout.depth_step),
        float(validation.constant("sound_speed_m_s", facts["sound_speed_m_s"])),
        layout.arranged(recording.read, source),
        bmode,
        layout.lines.per_push,
        source,
        notes,
        layout.lines.push_lateral_mm,
        off_axis,
    )
    return to_baseband(stored, convention)


def _usable(recording: Recording, facts: dict[str, Any]) -> Mask:
    frames = recording.shape[1]
    usable = np.ones(frames, bool) if recording.usable is None else recording.usable.copy()
    for number in keys.as_list(facts.get("unusable_frames", [])):
        if number > frames:
            raise ArfiError(f"unusable_frames names frame {number}, but there are {frames}.")
        usable[number - 1] = False
    return usable


def _of_usable(read: axes.ReadImage, usable: Mask) -> ReadMaps:
    def read_maps(plane: int, times: Sequence[int] | None = None) -> Floats:
        frames = np.flatnonzero(usable)
        chosen = frames if times is None else frames[list(times)]
        return read(plane, chosen.tolist()).astype(np.float32, copy=False)

    return read_maps


def _demodulation_hz(facts: dict[str, Any], samples: int, step: int) -> float | Floats:
    key = "demodulation_frequency_hz"
    frequency_hz = validation.constant(key, facts[key], samples)
    return frequency_hz[::step] if isinstance(frequency_hz, np.ndarray) else frequency_hz


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
