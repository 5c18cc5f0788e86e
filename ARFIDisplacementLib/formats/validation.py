"""Checks that axes and constants are finite, in the expected units and within the limits."""

import math
from collections.abc import Container
from typing import Any

import numpy as np

from ..core.arrays import Complexes, Floats, Mask
from ..core.errors import ArfiError
from ..core.fan import Fan
from ..core.sampling import Sampling

LIMITS = {"planes": 20_000, "frames": 10_000, "lines": 8_192, "samples": 65_536}
MAX_FRAME_SAMPLES = 2**24
MAX_TOTAL_SAMPLES = 2**35
MIN_FRAME_INTERVAL_MS = 0.005
_MAX_SWEEP_DEG = 400

# The plausible range of each constant, and the likely units of a value below and above it.
_RANGES = {
    "sound_speed_m_s": (300, 1e4, "mm/µs or km/s, not m/s", "mm/s or cm/s, not m/s"),
    "demodulation_frequency_hz": (1e5, 2e8, "MHz or kHz, not Hz", "another unit than Hz"),
    "sampling_frequency_hz": (1e5, 2e9, "MHz or kHz, not Hz", "another unit than Hz"),
    "probe_radius_mm": (0.2, 500, "metres, not mm", "µm, not mm"),
}


def check_size(shape: tuple[int, ...]) -> None:
    """`shape` is (planes, frames, lines, samples)."""
    for (name, limit), count in zip(LIMITS.items(), shape, strict=True):
        if count == 0:
            raise ArfiError(f"the data is empty: it has no {name}.")
        if count > limit:
            raise ArfiError(f"the data has {count:,} {name}, past the limit of {limit:,}.")
    for part, count, limit in (
        ("one frame", math.prod(shape[2:]), MAX_FRAME_SAMPLES),
        ("the data", math.prod(shape), MAX_TOTAL_SAMPLES),
    ):
        if count > limit:
            raise ArfiError(f"{part} has {count:,} samples, past the limit of {limit:,}.")


def vector(name: str, values: Any, count: int, counted: str = "") -> Floats:
    """`count` finite numbers, from a row or a column of any numeric type."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise ArfiError(f"{name} must hold real numbers.")
    if array.size != count or np.squeeze(array).ndim > 1:
        found = " x ".join(map(str, np.squeeze(array).shape)) or "1"
        needed = f"the data has {count} {counted}" if counted else "it must be one number"
        raise ArfiError(f"{name} has {found} value(s), but {needed}.")
    if not np.isfinite(array).all():
        raise ArfiError(f"{name} holds a value that is not finite (NaN or infinity).")
    return array.astype(float).ravel()


def constant(name: str, values: Any, samples: int = 1) -> float | Floats:
    """One number or, where `samples` is given, one for each sample."""
    if np.size(values) > 1 and samples > 1:
        array = vector(name, values, samples, "samples")
    else:
        array = vector(name, values, 1)
    low, high, too_low, too_high = _RANGES[name]
    least, most = array.min(), array.max()
    if least <= 0 and not (name == "probe_radius_mm" and least == 0):
        raise ArfiError(f"{name} is {least:g}, but must be positive.")
    if 0 < least < low or most > high:
        value, unit = (most, too_high) if most > high else (least, too_low)
        raise _wrong_unit(name, f"is {value:g}", unit)
    return float(least) if least == most else array


def check_angles(name: str, angle_deg: Floats) -> None:
    steps = np.diff(np.unique(angle_deg))
    if len(steps) and np.ptp(angle_deg) < 2 * np.pi and _are_radian_steps(steps):
        raise ArfiError(
            f"{name} {_span(angle_deg)}, which looks like radians, not degrees. State the unit: "
            'angle_unit = "rad", or "deg" if the sweep really is this narrow.'
        )
    if min(np.ptp(angle_deg), np.ptp(np.unwrap(angle_deg, period=360))) > _MAX_SWEEP_DEG:
        raise ArfiError(
            f"{name} {_span(angle_deg)}, which looks like encoder counts, not degrees. Set "
            'counts_per_turn, or angle_unit = "deg" if the probe really made more than one turn.'
        )


def _are_radian_steps(steps: Floats) -> bool:
    """Finer than any sweep, or whole numbers once they are converted."""
    converted = np.degrees(steps)
    return bool(np.median(steps) < 0.4 or np.abs(converted - converted.round()).max() < 0.01)


def check_lines(name: str, lateral_mm: Floats) -> None:
    """`lateral_mm` is sorted."""
    steps = np.diff(lateral_mm)
    if (steps == 0).any():
        raise ArfiError(f"{name} puts two lines at {lateral_mm[np.argmin(steps)]:g} mm.")
    if len(steps) and np.median(steps) < 0.005:
        raise _wrong_unit(name, _span(lateral_mm), "metres, not mm")
    if np.ptp(lateral_mm) > 2000:
        raise _wrong_unit(name, _span(lateral_mm), "µm, not mm")


def even_depths(name: str, depth_mm: Floats) -> Floats:
    """`depth_mm` starts at its shallow end. Where it was rounded, as in a table, that is undone."""
    if len(depth_mm) < 2:
        raise ArfiError(f"{name} has one sample, and a line needs at least two.")
    index = np.arange(len(depth_mm))
    step, first = np.polyfit(index, depth_mm, 1)
    unevenness = np.abs(depth_mm - first - step * index).max()
    if not np.ptp(depth_mm) or unevenness > 0.2 * step:
        raise ArfiError(f"{name} is not evenly spaced. Resample the data in depth.")
    if depth_mm[-1] <= 0:
        raise ArfiError(f"{name} {_span(depth_mm)}, but depth is positive away from the probe.")
    if depth_mm[-1] < 0.5 and step < 0.002:
        raise _wrong_unit(name, _span(depth_mm), "metres, not mm")
    if depth_mm[-1] > 2000:
        raise _wrong_unit(name, _span(depth_mm), "µm, not mm")
    return first + step * index if unevenness > 1e-3 * step else depth_mm.copy()


def check_radius(fan: Fan) -> None:
    """A transrectal probe's radius is some 10 mm. One as thin as a needle does not see far."""
    radius_mm = fan.probe_radius_mm
    if fan.shape[0] > 1 and 0 < radius_mm < min(2, fan.depth_mm[-1] / 10):
        raise _wrong_unit("probe_radius_mm", f"is {radius_mm:g}", "cm, not mm")


def check_clinical_size(fan: Fan, given: Container[str]) -> None:
    """For displacement and B-mode, which have no wavelength. Axes that the user gave are trusted.

    A clinical scanner's lines are at least 0.1 mm apart, and it sees over 10 mm deep.
    """
    line_steps_mm, depth_mm = np.diff(fan.lateral_mm), fan.depth_mm
    too_small = {
        "lateral_mm": len(line_steps_mm) and np.median(line_steps_mm) < 0.04,
        "depth_mm": depth_mm[-1] < 6 and depth_mm[1] - depth_mm[0] < 0.02,
    }
    for key in (key for key in too_small if too_small[key] and key not in given):
        raise ArfiError(
            f"{key} {_span(getattr(fan, key))}, which looks like cm, not mm. Name its variable "
            f'with a factor, as in {key} = "name * 10", or without one if it is in mm.'
        )


def check_line_spacing(frames: Complexes, fan: Fan, sampling: Sampling) -> None:
    """Diffraction makes lines a quarter wavelength apart see almost the same speckle.

    Even at F/0.7 they correlate by 0.75. Lines that do not are further apart than is stated.
    `frames` are two neighbouring frames, whose own correlation shows what noise takes away.
    """
    lag = int(sampling.wavelength_mm / 4 / (sampling.line_spacing_mm or np.inf))
    lag = min(lag, fan.shape[1] // 2)
    if lag and (in_time := line_correlation(frames[0], frames[-1])) > 0.5:
        across = line_correlation(frames[0, lag:], frames[0, :-lag])
        if across < 0.5 * in_time:
            raise ArfiError(
                f"lateral_mm {_span(fan.lateral_mm)}, but the speckle changes too fast for lines "
                f"{sampling.line_spacing_mm:.3g} mm apart. That looks like cm, not mm. Convert it."
            )


def line_correlation(one: Complexes, other: Complexes) -> float:
    """Of two (line, sample) arrays, line by line, as each push has its own background motion."""
    one, other = one.astype(complex), other.astype(complex)
    energy = np.linalg.norm(one, axis=1) @ np.linalg.norm(other, axis=1)
    return float(np.abs(np.vecdot(one, other)).sum() / energy) if energy else 0.0


def check_iq_depths(depth_mm: Floats, sampling: Sampling) -> None:
    """The wavelength shows up units that the depths' size alone does not."""
    if sampling.samples_per_period > 9 and depth_mm[-1] < 25 * sampling.wavelength_mm:
        raise _wrong_unit("depth_mm", _span(depth_mm), "cm, not mm")
    if sampling.samples_per_period < 0.2:
        raise ArfiError(
            f"depth_mm has steps of {sampling.sample_spacing_mm:.3g} mm, too coarse for an echo "
            f"at {sampling.carrier_hz / 1e6:.3g} MHz. Check it and demodulation_frequency_hz."
        )


def check_times(time_ms: Floats, min_interval_ms: float) -> None:
    steps = np.diff(time_ms)
    if (steps <= 0).any():
        raise ArfiError("time_ms must increase from each frame to the next.")
    if len(steps) and not min_interval_ms <= np.median(steps) < 50:
        unit, code = ("seconds", "s") if np.median(steps) < 50 else ("µs", "us")
        raise ArfiError(
            f"time_ms {_span(time_ms)}, which looks like {unit}, not ms. "
            f'Convert it, or state the unit: time_unit = "{code}".'
        )


def check_ensemble(time_ms: Floats, usable: Mask) -> None:
    if not (usable & (time_ms >= 0)).any():
        raise ArfiError(
            f"there is no usable frame after the push: time_ms {_span(time_ms)}, and time 0 is "
            "the end of the last push."
        )


def _span(values: Floats) -> str:
    return f"runs from {values.min():g} to {values.max():g}"


def _wrong_unit(name: str, finding: str, unit: str) -> ArfiError:
    return ArfiError(f"{name} {finding}, which looks like {unit}. Convert it.")
