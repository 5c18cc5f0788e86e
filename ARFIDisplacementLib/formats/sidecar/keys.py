"""The keys that describe a recording, in TOML files and as keyword options."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import PurePath
from typing import Any

from ...core.errors import ArfiError


@dataclass(frozen=True)
class Key:
    accepts: Callable[[Any], bool]
    example: str
    meaning: str


def _of(kind: type) -> Callable[[Any], bool]:
    return lambda value: type(value) is kind


def _one_or_list(accepts: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: all(map(accepts, value)) if type(value) is list else accepts(value)


def _one_of(*words: str) -> Callable[[Any], bool]:
    return lambda value: value in words


def _number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _count(value: Any) -> bool:
    return type(value) is int and value >= 1


def _axis(value: Any) -> bool:
    if type(value) is dict:
        return value.keys() - {"push_step"} == {"start", "step"} and _numbers([*value.values()])
    return _numbers(value)


_flag, _text = _of(bool), _of(str)
_numbers, _texts, _counts = _one_or_list(_number), _one_or_list(_text), _one_or_list(_count)
AXIS_NAMES = ("plane", "frame", "line", "sample", "iq", "push", "beam")

KEYS = {
    "version": Key(_count, "1", "of this TOML format"),
    "data": Key(_texts, '"plane_*.mat"', "a file, a folder, a pattern or a list of files"),
    "variable": Key(_texts, '"iq"', 'the array\'s name, or ["I", "Q"]'),
    "axes": Key(
        _one_or_list(_one_of(*AXIS_NAMES)),
        '["sample", "line", "frame"]',
        f"in the array's order, from {', '.join(AXIS_NAMES)}",
    ),
    "rf": Key(_flag, "true", "the samples are RF, not I/Q"),
    "angle_deg": Key(_axis, '"angles.csv"', "one per plane: a table, a list or {start, step}"),
    "angle_column": Key(lambda v: _text(v) or _count(v), "2", "a header, or a number from 1"),
    "angle_unit": Key(_one_of("deg", "rad"), '"deg"', 'or "rad"'),
    "counts_per_turn": Key(lambda v: _number(v) and v > 0, "4096", "for angles in encoder counts"),
    "lateral_mm": Key(_axis, "{start = 0.0, step = 0.16}", "one per line; or a list or a table"),
    "push_lateral_mm": Key(_axis, "{start = 0.0, step = 0.62}", "one per push"),
    "beam_offset_mm": Key(_axis, "{start = -0.24, step = 0.16}", "one per beam, from its push"),
    "depth_mm": Key(_axis, "{start = 0.0, step = 0.154}", "one per sample"),
    "sampling_frequency_hz": Key(_number, "5e6", "with first_depth_mm, in place of depth_mm"),
    "first_depth_mm": Key(_number, "0.0", "the depth of the first sample"),
    "time_ms": Key(_axis, "{start = -0.25, step = 0.125}", "one per frame; references are < 0"),
    "time_unit": Key(_one_of("ms", "s", "us"), '"ms"', 'or "s" or "us"'),
    "push_duration_ms": Key(
        lambda v: _number(v) and 0 <= v < 50, "0.38", "for times that count from the push's start"
    ),
    "unusable_frames": Key(_counts, "[3, 4]", "push and reverberation frames, counted from 1"),
    "demodulation_frequency_hz": Key(_numbers, "5e6", "for RF, the centre frequency"),
    "sound_speed_m_s": Key(_number, "1540.0", "as used in beamforming"),
    "probe_radius_mm": Key(_number, "10.0", "from the axis of rotation to the transducer face"),
    "lines_per_push": Key(_count, "4", "neighbouring lines that track one push"),
    "on_axis_beams": Key(_counts, "[7, 8, 9, 10]", "a push's beams on its axis, counted from 1"),
    "conjugate": Key(_flag, "true", "the stored I + jQ is the conjugate of ours"),
    "carrier_kept": Key(_flag, "true", "the I/Q still has its carrier along depth"),
    "angles_towards": Key(
        _one_of("right", "left"), '"right"', 'or "left": the patient\'s side at larger angles'
    ),
    "lateral_towards": Key(
        _one_of("tip", "handle"), '"tip"', 'or "handle": the probe\'s end at larger lateral_mm'
    ),
    "midline_deg": Key(_number, "0.0", "the angle that looks anterior"),
    "bmode": Key(_text, '"bmode.h5"', "a Duke rotational B-mode file"),
    "bmode_angle_deg": Key(_axis, '"bmode_angles.csv"', "in place of the B-mode's own angles"),
    "bmode_angle_offset_deg": Key(_number, "0.5", "added to the B-mode's angles, for backlash"),
    "bmode_scale": Key(_one_of("linear", "db", "grey"), '"linear"', 'or "db" or "grey"'),
}
ORIENTATION_KEYS = ("angles_towards", "lateral_towards", "midline_deg")
AXIS_KEYS = tuple(name for name, key in KEYS.items() if key.accepts is _axis)
_NEVER_VARIABLES = ("version", "axes")
_WORD_KEYS = {"axes", "angle_unit", "time_unit", "bmode_scale", "angles_towards", "lateral_towards"}


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options under their proper names, each of the right type. None means not given.

    Text that is no value of its key names a table or a variable, which the reader looks for.
    """
    result = {}
    for written, value in options.items():
        name = written.strip().casefold()
        if name not in KEYS and isinstance(value, dict) and not value.keys() & {"start", "step"}:
            raise ArfiError(f"keys have no sections. Remove the heading [{written}].")
        if name not in KEYS:
            close = get_close_matches(name, KEYS, n=1, cutoff=0.5)
            hint = f"Did you mean {close[0]}?" if close else f"Known: {', '.join(KEYS)}."
            raise ArfiError(f"there is no key {written!r}. {hint}")
        if name in result:
            raise ArfiError(f"{name} is given twice.")
        if value is None:
            continue
        result[name] = _plain(value, fold=name in _WORD_KEYS)
        if not (KEYS[name].accepts(result[name]) or _may_be_a_name(name, result[name])):
            raise ArfiError(f"{name} cannot be {value!r:.60}. Write it like this:\n{lines([name])}")
    return result


def from_variable(name: str, value: Any) -> Any:
    """As the key `name` takes it. MATLAB stores counts and flags as doubles."""
    value = _plain(value, fold=name in _WORD_KEYS)
    if KEYS[name].accepts is _flag:
        return bool(value) if value in (0, 1) else value
    whole = [int(v) if type(v) is float and v.is_integer() else v for v in as_list(value)]
    return value if KEYS[name].accepts(value) else whole if type(value) is list else whole[0]


def _may_be_a_name(name: str, value: Any) -> bool:
    if type(value) is dict:
        return KEYS[name].accepts({part: 0 if _text(v) else v for part, v in value.items()})
    return _text(value) and any(map(str.isalnum, value)) and name not in _NEVER_VARIABLES


def _plain(value: Any, fold: bool) -> Any:
    """What TOML would have given for an array, a tuple, a path or a word in capitals."""
    if hasattr(value, "tolist"):
        value = value.squeeze().tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(item, fold) for item in value]
    if isinstance(value, dict):
        return {str(key).casefold(): _plain(item, fold) for key, item in value.items()}
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, str | PurePath):
        return str(value).strip().casefold() if fold else str(value)
    return value


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def lines(names: Iterable[str]) -> str:
    """Example TOML for these keys."""
    return "\n".join(f"  {name} = {KEYS[name].example}  # {KEYS[name].meaning}" for name in names)
