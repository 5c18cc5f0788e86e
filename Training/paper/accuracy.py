"""Errors on the test lines, and the Cramér-Rao bound beside them."""

from pathlib import Path

import numpy as np

from ARFIDisplacementLib.core.arrays import Floats
from ARFIDisplacementLib.core.sampling import Sampling
from ARFIDisplacementLib.estimators.loupas import correlation
from ARFIDisplacementLib.simulation.pairs import PAPER_BEAM, SimulatedPair

from ..tables import Row
from ..yardsticks import INNER, line_rms_um, run
from .figures import saved_figure

_SPLIT_UM = 5
_KERNEL_WAVELENGTHS = 1.5


def errors(test: SimulatedPair, tuned_kernel: dict[str, float], figure_path: Path) -> list[Row]:
    """Each method's RMS error: over all samples, and over those below and above 5 µm."""
    tuned = f"Tuned Loupas, {tuned_kernel['kernel_wavelengths']:g} wavelengths"
    estimates_um = {
        "chan2021": run("chan2021", test).displacement_um,
        "Loupas": run("loupas", test).displacement_um,
        tuned: run("loupas", test, **tuned_kernel).displacement_um,
        "cnn": run("cnn", test).displacement_um,
    }
    _draw_examples(test, estimates_um, figure_path)
    is_small = np.abs(test.truth_um) < _SPLIT_UM
    loupas_um = line_rms_um(estimates_um["Loupas"], test.truth_um).mean()
    rows = []
    for name, estimate_um in estimates_um.items():
        rms_um = line_rms_um(estimate_um, test.truth_um)
        rows.append(
            {
                "Method": name,
                "RMS, µm": f"{rms_um.mean():.2f} ± {rms_um.std():.2f}",
                "Of Loupas": f"{rms_um.mean() / loupas_um:.2f}",
                f"Below {_SPLIT_UM} µm": _rms_within(estimate_um - test.truth_um, is_small),
                f"Above {_SPLIT_UM} µm": _rms_within(estimate_um - test.truth_um, ~is_small),
            }
        )
    return rows


def bounds(test: SimulatedPair) -> list[Row]:
    """The bound from the paper's stated inputs, and from the correlation that our lines have."""
    measured = float(np.median(correlation(test.reference, test.tracked, test.sampling)[INNER]))
    return [
        {
            "Cramér-Rao bound": name,
            "µm": f"{cramer_rao_um(test.sampling, coefficient, snr_db):.2f}",
        }
        for name, coefficient, snr_db in [
            ("Correlation 0.98, 40 dB", 0.98, 40),
            ("Correlation 1, 40 dB", 1, 40),
            (f"Our median correlation, {measured:.4f}, noise included", measured, np.inf),
        ]
    ]


def cramer_rao_um(sampling: Sampling, coefficient: float, snr_db: float) -> float:
    """The least jitter of a time delay, for Loupas' kernel and the simulated pulse's -6 dB band."""
    seconds_per_mm = 2e-3 / sampling.sound_speed_m_s
    kernel_s = _KERNEL_WAVELENGTHS * sampling.wavelength_mm * seconds_per_mm
    sigma_hz = 1 / (2 * np.pi * PAPER_BEAM.axial_sigma_mm * seconds_per_mm)
    band = np.sqrt(8 * np.log(2)) * sigma_hz / sampling.carrier_hz
    loss = ((1 + 10 ** (-snr_db / 10)) / coefficient) ** 2 - 1
    information = 2 * sampling.carrier_hz**3 * np.pi**2 * kernel_s * (band**3 + 12 * band)
    return float(1e3 * np.sqrt(3 * loss / information) / seconds_per_mm)


def _rms_within(errors_um: Floats, chosen: np.ndarray) -> str:
    """Per line, over the lines that have such samples."""
    counts = chosen[INNER].sum(axis=-1)
    squares = (errors_um**2 * chosen)[INNER].sum(axis=-1)
    return f"{np.sqrt(squares[counts > 0] / counts[counts > 0]).mean():.2f}"


def _draw_examples(test: SimulatedPair, estimates_um: dict[str, Floats], path: Path) -> None:
    by_error = np.argsort(line_rms_um(estimates_um["chan2021"], test.truth_um))
    depth_mm = np.arange(test.truth_um.shape[-1]) * test.sampling.sample_spacing_mm
    with saved_figure(path, 9, 6) as figure:
        panels = figure.subplots(3, sharex=True)
        for axes, percentile in zip(panels, (10, 50, 90), strict=True):
            case = by_error[len(by_error) * percentile // 100]
            for name, colour in ("Loupas", "tab:green"), ("chan2021", "tab:orange"):
                axes.plot(depth_mm, estimates_um[name][case, 0], colour, lw=1, label=name)
            axes.plot(depth_mm, test.truth_um[case, 0], "black", lw=1, label="Truth")
            title = f"The simulated test line at the {percentile}th percentile of error"
            axes.set(title=title, ylabel="Displacement, µm")
        panels[-1].set_xlabel("Depth, mm")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
