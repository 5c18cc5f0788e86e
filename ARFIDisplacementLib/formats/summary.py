"""What was read, in words, for `arfi info`, the panel and reports."""

import numpy as np

from ..core.acquisition import Acquisition, Sweep
from ..core.arrays import Floats
from ..core.fan import Fan
from .sidecar.keys import ORIENTATION_KEYS

_GAP_STEPS = 3
_OUT_AND_BACK = 1.2  # Travel over span. An encoder's jitter adds less.


def summarize(case: Sweep) -> dict[str, str]:
    """Rows of label and text. They hold no path, and no samples are read."""
    rows = {"Format": case.notes.get("format", "in memory")}
    rows |= geometry(case.fan)
    lacking = [key for key in ORIENTATION_KEYS if key not in case.notes]
    known = case.fan.orientation_known
    rows["Orientation"] = "known" if known else f"unknown (give {', '.join(lacking)})"
    if isinstance(case, Acquisition):
        rows |= _ensemble(case)
    elif case.read_displacement:
        rows["Times"] = f"{_spread(case.time_ms, 'ms')}, of displacement already estimated"
    else:
        rows["Times"] = "none: B-mode only"
    if beams := case.off_axis:
        low_mm, high_mm = beams.offset_mm.min(), beams.offset_mm.max()
        count = beams.offset_mm.shape[1]
        rows["Off-axis beams"] = f"{count} for each push, from {low_mm:.3g} to {high_mm:.3g} mm"
    if case.bmode:
        planes, lines, samples = case.bmode.fan.shape
        rows["B-mode"] = (
            f"{planes} x {lines} x {samples} (planes x lines x samples), "
            f"{_range(case.bmode.fan.angle_deg, '°')}"
        )
    else:
        rows["B-mode"] = "from the reference frames" if isinstance(case, Acquisition) else "none"
    if notes := [f"{key} = {value}" for key, value in case.notes.items() if key != "format"]:
        rows["Read with"] = "; ".join(notes)
    return rows


def geometry(fan: Fan) -> dict[str, str]:
    planes = _spread(fan.angle_deg, "°")
    steps = np.diff(np.unique(fan.angle_deg))
    if repeats := len(fan.angle_deg) - len(steps) - 1:
        planes += f", {repeats} repeated"
    if len(steps) and steps.max() > _GAP_STEPS * np.median(steps):
        planes += f", widest gap {steps.max():.3g}°"
    return {
        "Planes": planes,
        "Lines": _spread(fan.lateral_mm, "mm"),
        "Depth samples": _spread(fan.depth_mm, "mm"),
        "Probe radius": f"{fan.probe_radius_mm:g} mm",
    }


def _ensemble(acquisition: Acquisition) -> dict[str, str]:
    before, usable = acquisition.time_ms < 0, acquisition.usable
    sampling = acquisition.sampling
    low, high = (f(acquisition.demodulation_frequency_hz) / 1e6 for f in (np.min, np.max))
    demodulation = f"{low:.4g}" if low == high else f"{low:.4g} to {high:.4g}"
    rows = {
        "Times": _spread(acquisition.time_ms, "ms"),
        "Frames": f"{np.sum(before & usable)} reference, {np.sum(~before & usable)} tracked, "
        f"{np.sum(~usable)} flagged unusable",
        "Demodulation": f"{demodulation} MHz",
        "Sampling": f"{sampling.sampling_frequency_hz / 1e6:.4g} MHz",
        "Sound speed": f"{acquisition.sound_speed_m_s:g} m/s",
    }
    if acquisition.lines_per_push:
        rows["Lines per push"] = str(acquisition.lines_per_push)
    if acquisition.push_lateral_mm is not None:
        rows["Pushes"] = _spread(acquisition.push_lateral_mm, "mm")
    return rows


def _spread(values: Floats, unit: str) -> str:
    unit = unit if unit == "°" else f" {unit}"
    steps = np.diff(np.unique(values))
    if not len(steps):
        return f"{len(values)}, at {values[0] + 0.0:.4g}{unit}"
    return f"{len(values)}, {_range(values, unit)}, {np.median(steps):.3g}{unit} apart"


def _range(values: Floats, unit: str) -> str:
    """The two extremes in the order in which they were reached, and any way back."""
    first, last = values[np.sort([values.argmin(), values.argmax()])] + 0.0  # Never "-0".
    travel = np.abs(np.diff(values)).sum()
    back = " (out and back)" if travel > _OUT_AND_BACK * abs(last - first) else ""
    return f"from {first:.4g} to {last:.4g}{unit}{back}"
