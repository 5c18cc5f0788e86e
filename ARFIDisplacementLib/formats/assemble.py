"""A recording and its description become a checked case. Every format passes through here."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.acquisition import Acquisition, BMode, Precomputed, ReadMaps, Sweep
from ..core.arrays import Floats, Mask
from ..core.errors import ArfiError
from . import axes, validation
from .baseband import Convention, to_baseband
from .bmode import assemble_bmode
from .paths import naming
from .recording import ReadFrames, Recording
from .sidecar import keys
from .sidecar.description import Description

_NEEDED = {
    "bmode": (),
    "displacement": ("lateral_mm", "depth_mm", "time_ms"),
    "echoes": ("lateral_mm", "depth_mm", "time_ms", "demodulation_frequency_hz", "sound_speed_m_s"),
}
_RECORDED = ("rf", "on_axis_beams", "angle_unit", "time_unit", "bmode_angle_offset_deg")


def assemble(recording: Recording, description: Description, source: Path) -> Sweep:
    validation.check_size(recording.shape)
    facts = _complete_facts(recording, description)
    notes = {**recording.notes, "format": recording.format}
    notes |= {k: _text(facts[k]) for k in (*_RECORDED, *keys.ORIENTATION_KEYS) if k in facts}
    bmode: BMode | None = None
    if recording.content == "bmode":
        bmode, notes["bmode_scale"] = assemble_bmode(recording, recording, facts, source)
        return Precomputed(bmode.fan, np.empty(0), None, None, bmode, source, notes)

    layout = axes.layout(recording, facts)
    _check_depths_agree(layout.fan.depth_mm, facts)
    time_ms = axes.times(recording, facts)
    if recording.bmode:
        bmode, notes["bmode_scale"] = assemble_bmode(recording.bmode, recording, facts, source)

    def lazily(read: ReadFrames) -> ReadFrames:
        arranged = layout.arranged(read)

        def read_named(plane: int, frames: Sequence[int]) -> NDArray[Any]:
            with naming(source):
                return arranged(plane, frames)

        return read_named

    usable = _usable(recording, facts)
    if recording.content == "displacement":
        correlation = recording.read_correlation and _of_usable(
            lazily(recording.read_correlation), usable
        )
        displacement = _of_usable(lazily(recording.read), usable)
        return Precomputed(
            layout.fan, time_ms[usable], displacement, correlation, bmode, source, notes
        )

    validation.check_ensemble(time_ms, usable)
    rf = facts.get("rf", False)
    convention = Convention(
        conjugate=facts.get("conjugate", False) and not rf,
        carrier_kept=facts.get("carrier_kept", False) or rf,
        rf=rf,
        unsigned=recording.unsigned,
        confirmed=rf or "carrier_kept" in description.settings,
    )
    notes |= {key: _text(getattr(convention, key)) for key in ("conjugate", "carrier_kept")}
    stored = Acquisition(
        layout.fan,
        time_ms,
        usable,
        _demodulation_hz(recording, facts, layout.depth_step),
        float(validation.constant("sound_speed_m_s", facts["sound_speed_m_s"])),
        lazily(recording.read),
        bmode,
        layout.lines_per_push(facts.get("lines_per_push")),
        source,
        notes,
    )
    return to_baseband(stored, convention)


def _complete_facts(recording: Recording, description: Description) -> dict[str, Any]:
    """The user's settings over the file's. One error lists all that neither states."""
    facts = {**recording.stated, **description.settings}
    needed = [*recording.needs, *_NEEDED[recording.content]]
    if recording.shape[0] > 1 or "bmode" in facts:
        needed += ["angle_deg", "probe_radius_mm"]
    by_frequency = "sampling_frequency_hz" in facts and "depth_mm" not in description.settings
    if by_frequency:
        needed = ["first_depth_mm" if key == "depth_mm" else key for key in needed]
        needed += ["sound_speed_m_s"]
    if missing := [key for key in dict.fromkeys(needed) if key not in facts]:
        is_sweep = recording.shape[0] > 1 and not recording.orientation_known
        sides = [key for key in keys.ORIENTATION_KEYS if is_sweep and key not in facts]
        advice = f"\nTo have left and right named, also give:\n{keys.lines(sides)}" if sides else ""
        raise ArfiError(f"{description.missing(missing)}{advice}")
    if by_frequency:
        speed_m_s = validation.constant("sound_speed_m_s", facts["sound_speed_m_s"])
        rate_hz = validation.constant("sampling_frequency_hz", facts["sampling_frequency_hz"])
        facts["depth_mm"] = {"start": facts["first_depth_mm"], "step": 500 * speed_m_s / rate_hz}
    if "lines_per_push" in facts:
        lines = validation.vector("lines_per_push", facts["lines_per_push"], 1)[0]
        if lines < 1 or lines % 1:
            raise ArfiError(f"lines_per_push is {lines:g}, but must be a whole number from 1.")
        facts["lines_per_push"] = int(lines)
    return {"angle_deg": 0.0, "probe_radius_mm": 0.0} | facts


def _check_depths_agree(depth_mm: Floats, facts: dict[str, Any]) -> None:
    """Where depth is given in two ways, neither may be dropped in silence."""
    step_mm = np.ptp(depth_mm) / (len(depth_mm) - 1)
    implied: dict[str, tuple[Any, Any]] = {"first_depth_mm": (depth_mm[0], step_mm / 2)}
    if "sound_speed_m_s" in facts:
        rate_hz = 500 * validation.constant("sound_speed_m_s", facts["sound_speed_m_s"]) / step_mm
        implied["sampling_frequency_hz"] = (rate_hz, rate_hz / 100)
    for key, (value, tolerance) in implied.items():
        if abs(facts.get(key, value) - value) > tolerance:
            raise ArfiError(
                f"{key} is {facts[key]:g}, but depth_mm makes it {value:g}. Give either depth_mm, "
                "or both sampling_frequency_hz and first_depth_mm."
            )


def _usable(recording: Recording, facts: dict[str, Any]) -> Mask:
    frames = recording.shape[1]
    usable = np.ones(frames, bool) if recording.usable is None else recording.usable.copy()
    for number in keys.as_list(facts.get("unusable_frames", [])):
        if number > frames:
            raise ArfiError(f"unusable_frames names frame {number}, but there are {frames}.")
        usable[number - 1] = False
    return usable


def _of_usable(read: ReadFrames, usable: Mask) -> ReadMaps:
    def read_maps(plane: int, times: Sequence[int] | None = None) -> Floats:
        frames = np.flatnonzero(usable)
        chosen = frames if times is None else frames[list(times)]
        return read(plane, chosen.tolist()).astype(np.float32, copy=False)

    return read_maps


def _demodulation_hz(recording: Recording, facts: dict[str, Any], step: int) -> float | Floats:
    stated = axes.looked_up(recording, facts["demodulation_frequency_hz"])
    frequency_hz = validation.constant("demodulation_frequency_hz", stated, recording.shape[3])
    return frequency_hz[::step] if isinstance(frequency_hz, np.ndarray) else frequency_hz


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
