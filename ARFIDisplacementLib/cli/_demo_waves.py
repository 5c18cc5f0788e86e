"""The demo's shear waves: one plane through the lesion, with the beams beside each push."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from .. import simulation
from ..contrast.statistics import Contrast, measure
from ..core.colours import NO_ESTIMATE
from ..core.quantities import QUANTITIES, SHEAR_WAVE_SPEED
from ..figures import DPI, figure_style
from ..pipeline import process
from ..result import Result
from ..review.page import RESEARCH_NOTICE

_TRACK_TIMES_MS = tuple(0.125 * frame for frame in range(1, 15))
_HEALTHY_SHIFT_MM = 12.0  # The mirror image lies in another plane, so this is along the probe.


def write_wave_demo(folder: Path) -> Contrast:
    """Write `shear_waves.h5` and `shear_waves.png`, and measure the lesion's speed."""
    centre_ras = np.array(simulation.Anatomy().lesions[0].centre_mm, float)
    case = simulation.prostate_case(
        planes=1,
        lines=240,
        centre_deg=float(np.degrees(np.arctan2(*centre_ras[:2]))),
        track_times_ms=_TRACK_TIMES_MS,
        keep_off_axis=True,
        bmode=False,
    )
    result = process(case.acquisition, shear_wave=True)
    result.save(folder / "shear_waves.h5")
    with figure_style():
        _picture(result, centre_ras).savefig(folder / "shear_waves.png", dpi=DPI)
    lesion = case.segments()[0]
    ijk_to_ras = lesion.ijk_to_ras.copy()
    ijk_to_ras[2, 3] -= np.copysign(_HEALTHY_SHIFT_MM, centre_ras[2])
    healthy = replace(lesion, name="Healthy", ijk_to_ras=ijk_to_ras)
    return measure(result.volume(SHEAR_WAVE_SPEED), lesion, healthy)


def _picture(result: Result, point_ras: np.ndarray) -> Figure:
    figure, fan = Figure((10.5, 3.2), layout="constrained"), result.fan
    *of_maps, of_wave = figure.subplots(1, 3)
    for axes, key in zip(of_maps, (result.key("cnn"), SHEAR_WAVE_SPEED), strict=True):
        quantity = QUANTITIES[key.quantity]
        low, high = quantity.limits
        palette = ListedColormap(quantity.palette).with_extremes(bad=NO_ESTIMATE)
        values = result.samples(key)[0].T
        mesh = axes.pcolormesh(
            fan.lateral_mm, fan.depth_mm, values, cmap=palette, vmin=low, vmax=high
        )
        axes.set(title=result.title(key), xlabel="Lateral position (mm)", ylabel="Depth (mm)")
        axes.set(aspect="equal", ylim=fan.depth_mm[[-1, 0]])
        figure.colorbar(mesh, label=quantity.unit)
    if wave := result.wave(point_ras):
        wave.draw(of_wave)
        of_wave.set_title("A wave in the lesion")
        of_maps[1].plot(wave.lateral_mm, np.full_like(wave.lateral_mm, wave.depth_mm), "k.")
    figure.supxlabel(f"Simulated prostate. {RESEARCH_NOTICE}", size=7, color="0.4")
    return figure
