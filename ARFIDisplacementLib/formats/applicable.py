"""Which keys can change how a recording is read. The others are refused, never ignored."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .recording import Recording

_OF_IQ = ("conjugate", "carrier_kept")
_OF_ECHOES = (*_OF_IQ, "rf", "demodulation_frequency_hz")
_OF_FRAMES = ("time_ms", "time_unit", "push_duration_ms", "unusable_frames")
_OF_PUSHES = ("lines_per_push", "on_axis_beams", "push_lateral_mm", "beam_offset_mm")
_OF_BMODE = ("bmode_angle_deg", "bmode_angle_offset_deg", "bmode_scale")


def keys_without_effect(recording: Recording, facts: Mapping[str, Any]) -> dict[str, str]:
    """Each with the reason. `facts` are the user's options over what the file states."""
    content, lateral = recording.content, facts.get("lateral_mm")
    angles = [facts.get(key) for key in ("angle_deg", "bmode_angle_deg")]
    places_lines = bool(facts.keys() & {"on_axis_beams", "beam_offset_mm", "push_lateral_mm"})
    places_lines |= isinstance(lateral, dict) and "push_step" in lateral
    rules: list[tuple[bool, tuple[str, ...], str]] = [
        (content == "bmode", (*_OF_FRAMES, *_OF_PUSHES, "bmode"), "the file holds B-mode alone"),
        (content != "echoes", _OF_ECHOES, "the file holds no I/Q or RF"),
        (
            content != "echoes" and "sampling_frequency_hz" not in facts,
            ("sound_speed_m_s",),
            "the file holds no I/Q or RF",
        ),
        (content != "echoes" and not places_lines, ("lines_per_push",), "nothing is estimated"),
        (bool(facts.get("rf")), _OF_IQ, "the samples are RF"),
        (content != "bmode" and not recording.bmode, _OF_BMODE, "the case has no B-mode sweep"),
        (
            not any(isinstance(each, Path) for each in angles),
            ("angle_column",),
            "the angles are not in a table",
        ),
        (
            all(each is None for each in angles),
            ("angle_unit", "counts_per_turn"),
            "no angle is given",
        ),
        ("counts_per_turn" in facts, ("angle_unit",), "counts_per_turn gives the unit"),
    ]
    return {key: reason for holds, keys, reason in reversed(rules) if holds for key in keys}
