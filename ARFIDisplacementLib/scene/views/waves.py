"""The shear wave that passes a point, as curves: one for each track, at its lateral position."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...result import Wave

AXES = ("Time (ms)", "Lateral position (mm)")
FITTED = "Fitted speed"
_MOST_CURVES = 8
_HEIGHT_STEPS = 1.5  # Of the highest crest, in steps from one curve to the next.


class WaveChart(NamedTuple):
    title: str
    time_ms: Floats
    series: dict[str, Floats]


def wave_chart(wave: Wave) -> WaveChart:
    """Slicer's plots draw no images, so the particle velocity lifts each curve from its place."""
    some = np.s_[:: -(-len(wave.lateral_mm) // _MOST_CURVES)]
    lateral_mm, velocity = wave.lateral_mm[some], wave.velocity_um_per_ms[some]
    step_mm = np.ptp(lateral_mm) / max(len(lateral_mm) - 1, 1) or 1.0
    lifts_mm = velocity * (_HEIGHT_STEPS * step_mm / (np.abs(velocity).max() or 1.0))
    series = {f"{mm:.1f} mm": mm + lift for mm, lift in zip(lateral_mm, lifts_mm, strict=True)}

    outwards = np.sign(lateral_mm[0] - wave.push_lateral_mm)
    line_mm = lateral_mm[0] + outwards * wave.speed_m_s * (wave.time_ms - wave.arrival_ms[0])
    is_near = np.abs(line_mm - lateral_mm.mean()) <= np.ptp(lateral_mm) / 2 + 2 * step_mm
    series[FITTED] = np.where(is_near, line_mm, np.nan)
    return WaveChart(f"Shear wave: {wave.title}", wave.time_ms, series)
