"""All that is known about a recording: the user's keys, over what the file states."""

from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import ArfiError
from . import validation
from .applicable import keys_without_effect
from .recording import Recording
from .sidecar import keys
from .sidecar.description import Description
from .sidecar.named_variables import names_variable

_NEEDED = {
    "bmode": (),
    "displacement": ("lateral_mm", "depth_mm", "time_ms"),
    "echoes": ("lateral_mm", "depth_mm", "time_ms", "demodulation_frequency_hz", "sound_speed_m_s"),
}
_PARTNERS = {
    "sampling_frequency_hz": {"first_depth_mm", "sound_speed_m_s"},
    "beam_offset_mm": {"push_lateral_mm"},
    "push_lateral_mm": {"beam_offset_mm"},
}


def complete_facts(recording: Recording, description: Description) -> dict[str, Any]:
    """One error lists all that neither states, and one all that would have no effect."""
    # The reader has put the values of named variables among what the file states.
    given = {k: v for k, v in description.options.items() if not names_variable(k, v)}
    facts = {
        **(description.defaults if recording.shape[0] > 1 else {}),
        **recording.stated,
        **given,
    }
    by_frequency = "sampling_frequency_hz" in facts and "depth_mm" not in description.options
    if missing := [key for key in _needed(recording, facts, by_frequency) if key not in facts]:
        is_sweep = recording.shape[0] > 1 and not recording.orientation_known
        sides = [key for key in keys.ORIENTATION_KEYS if is_sweep and key not in facts]
        advice = f"\nTo have left and right named, also give:\n{keys.lines(sides)}" if sides else ""
        partial = [key for key in description.options if {*missing} & _PARTNERS.get(key, set())]
        context = f"{partial[0]} is given, but " if partial else ""
        raise ArfiError(f"{description.missing(missing, context)}{advice}")
    without_effect = keys_without_effect(recording, facts)
    if "beam_offset_mm" in facts and "lateral_mm" in description.options:
        without_effect["lateral_mm"] = "push_lateral_mm and beam_offset_mm place the lines"
    description.refuse(without_effect)
    facts = {key: value for key, value in facts.items() if key not in without_effect}
    if by_frequency:
        speed_m_s = validation.constant("sound_speed_m_s", facts["sound_speed_m_s"])
        rate_hz = validation.constant("sampling_frequency_hz", facts["sampling_frequency_hz"])
        first_mm = validation.vector("first_depth_mm", facts["first_depth_mm"], 1)[0]
        facts["depth_mm"] = {"start": first_mm, "step": 500 * speed_m_s / rate_hz}
    if "lines_per_push" in facts:
        lines = validation.vector("lines_per_push", facts["lines_per_push"], 1)[0]
        if lines < 1 or lines % 1:
            raise ArfiError(f"lines_per_push is {lines:g}, but must be a whole number from 1.")
        facts["lines_per_push"] = int(lines)
    return {"angle_deg": 0.0, "probe_radius_mm": 0.0} | facts


def check_depths_agree(depth_mm: Floats, facts: dict[str, Any], description: Description) -> None:
    """Where the user gives depth in two ways, both must say the same."""
    step_mm = np.ptp(depth_mm) / (len(depth_mm) - 1)
    implied: dict[str, tuple[Any, Any]] = {"first_depth_mm": (depth_mm[0], step_mm / 2)}
    if "sound_speed_m_s" in facts:
        rate_hz = 500 * validation.constant("sound_speed_m_s", facts["sound_speed_m_s"]) / step_mm
        implied["sampling_frequency_hz"] = (rate_hz, rate_hz / 100)
    for key, (value, tolerance) in implied.items():
        if key in description.options and abs(facts[key] - value) > tolerance:
            raise ArfiError(
                f"{key} is {facts[key]:g}, but depth_mm makes it {value:g}. Give either depth_mm, "
                "or both sampling_frequency_hz and first_depth_mm."
            )


def _needed(recording: Recording, facts: dict[str, Any], by_frequency: bool) -> list[str]:
    needed = [*recording.needs, *_NEEDED[recording.content]]
    if recording.shape[0] > 1 or "bmode" in facts:
        needed += ["angle_deg", "probe_radius_mm"]
    if "sampling_frequency_hz" in facts:
        needed += ["sound_speed_m_s"]
    is_by_push = "push_lateral_mm" in facts or {"push", "beam"} & {*facts.get("axes", [])}
    instead = {"depth_mm": ["first_depth_mm"]} if by_frequency else {}
    if "beam_offset_mm" in facts or (is_by_push and "lateral_mm" not in facts):
        instead["lateral_mm"] = ["push_lateral_mm", "beam_offset_mm"]
    return list(dict.fromkeys(new for key in needed for new in instead.get(key, [key])))
