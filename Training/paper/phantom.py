"""The simulated sphere phantom: CNR, the difference image, and a cut in depth."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap

from ARFIDisplacementLib.contrast.statistics import compare
from ARFIDisplacementLib.core import colours
from ARFIDisplacementLib.core.arrays import Floats
from ARFIDisplacementLib.core.fan import Fan
from ARFIDisplacementLib.core.quantities import QUANTITIES
from ARFIDisplacementLib.estimators.run import prepare
from ARFIDisplacementLib.pipeline.ensemble.matching import matched_kernel
from ARFIDisplacementLib.scan_conversion import Grid, ScanConverter
from ARFIDisplacementLib.simulation import sphere_case
from ARFIDisplacementLib.simulation.imaging import rms
from ARFIDisplacementLib.simulation.pairs import SimulatedPair

from ..tables import Row
from ..yardsticks import INNER, line_rms_um, run
from .figures import saved_figure

_TIME_MS, _SNR_DB, _SPACING_MM = 0.5, 33.5, 0.15
_KEPT_SAMPLES, _CUT_MARGIN_MM = 160, 5


def experiments(tuned_kernel: dict[str, float], figure_path: Path) -> list[list[Row]]:
    case = sphere_case(
        planes=1, track_times_ms=(_TIME_MS,), snr_db=_SNR_DB, bmode=False, mechanics="prescribed"
    )
    fan, sampling = case.acquisition.fan, case.acquisition.sampling
    frames = case.acquisition.read_iq(0, [1, 2])
    pair = SimulatedPair(frames[0], frames[1], case.truth_um(0, _TIME_MS), sampling)
    kernel = matched_kernel(prepare("chan2021", sampling), frames[:1], frames[1:], sampling)
    wavelengths = kernel.kernel_wavelengths if kernel else np.nan
    images_um = {
        "chan2021": run("chan2021", pair).displacement_um,
        "Loupas": run("loupas", pair).displacement_um,
        f"Loupas at that edge width, {wavelengths:g} wavelengths": run(
            "loupas", pair, kernel_wavelengths=wavelengths
        ).displacement_um,
        "Tuned Loupas": run("loupas", pair, **tuned_kernel).displacement_um,
        "Truth": pair.truth_um,
    }
    _draw(images_um, fan, figure_path)
    converter = ScanConverter(fan, Grid.around([fan], _SPACING_MM))
    volumes = {name: converter(image_um[None]) for name, image_um in images_um.items()}
    rows = [
        {
            "Sphere phantom": name,
            "CNR": f"{found.cnr:.2f}",
            "Contrast": f"{found.contrast:+.0%}",
            "RMS error, µm": f"{line_rms_um(images_um[name], pair.truth_um).mean():.2f}",
            "RMS from Loupas, µm": f"{rms((images_um[name] - images_um['Loupas'])[INNER]):.2f}",
        }
        for name, found in compare(volumes, *case.segments(0.1)).items()
    ]
    return [rows, _truncation(pair, images_um["chan2021"])]


def _truncation(pair: SimulatedPair, whole_um: Floats) -> list[Row]:
    kept = np.s_[..., :_KEPT_SAMPLES]
    cut = replace(pair, reference=pair.reference[kept], tracked=pair.tracked[kept])
    change_um = run("chan2021", cut).displacement_um - whole_um[kept]
    margin = int(_CUT_MARGIN_MM / pair.sampling.sample_spacing_mm) + 1
    parts = {"All that is left": change_um, f"Past {_CUT_MARGIN_MM} mm": change_um[..., :-margin]}
    return [
        {"Deepest third cut off": name, "RMS change, µm": f"{rms(part):.1e}"}
        for name, part in parts.items()
    ]


def _draw(images_um: dict[str, Floats], fan: Fan, path: Path) -> None:
    extent = fan.lateral_mm[0], fan.lateral_mm[-1], fan.depth_mm[-1], fan.depth_mm[0]
    difference_um = images_um["chan2021"] - images_um["Loupas"]
    copper = ListedColormap(colours.DISPLACEMENT)
    with saved_figure(path, 10, 3.2) as figure:
        panels = figure.subplots(1, 3, sharey=True)
        for axes, name in zip(panels, ("chan2021", "Loupas"), strict=False):
            image = axes.imshow(images_um[name].T, copper, extent=extent)
            image.set_clim(colours.DISPLACEMENT_RANGE_UM)
            axes.set_title(f"{name}, simulated")
        figure.colorbar(image, ax=panels[:2], label="Displacement, µm")
        image = panels[2].imshow(difference_um.T, ListedColormap(colours.DIFFERENCE), extent=extent)
        image.set_clim(QUANTITIES["difference"].limits)
        panels[2].set_title("chan2021 minus Loupas")
        figure.colorbar(image, ax=panels[2], label="µm")
        panels[0].set_ylabel("Depth, mm")
        for axes in panels:
            axes.set_xlabel("Lateral, mm")
