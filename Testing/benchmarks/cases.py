"""Accuracy of whole simulated cases through `process`, as Markdown tables.

python -m Testing.benchmarks.cases [accuracy] [lesions] [motion] [--seed N]
"""

import argparse
from dataclasses import replace
from functools import cache, partial
from itertools import product

import numpy as np
from scipy.ndimage import uniform_filter

from ARFIDisplacementLib import process
from ARFIDisplacementLib.contrast.statistics import compare
from ARFIDisplacementLib.estimators.run import prepare
from ARFIDisplacementLib.scan_conversion import ScanConverter
from ARFIDisplacementLib.simulation import Anatomy, prostate_case, sphere_case
from Training.tables import markdown
from Training.yardsticks import INNER, TUNING_LINES, TUNING_WAVELENGTHS

SHOWN_MS = 0.5
TRACKED_MS = (0.25, 0.375, 0.5, 0.625, 0.75, 1.25, 2.5, 5.25, 5.375, 5.5)
KERNELS = list(product(TUNING_WAVELENGTHS, TUNING_LINES))
RECOVERY_MS = (0.5, 1.0, 1.5, 2.0, 2.5)


def simulate(make_case, planes, **options):
    """Planes 1° apart. Gives the case, its acquisition held in memory, and the truth."""
    case = make_case(
        mechanics="prescribed",
        planes=planes,
        sweep_deg=planes - 1.0,
        track_times_ms=TRACKED_MS,
        bmode=False,
        **options,
    )
    frames = range(len(case.acquisition.time_ms))
    iq = [case.acquisition.read_iq(plane, frames) for plane in range(planes)]
    acquisition = replace(case.acquisition, read_iq=lambda plane, some: iq[plane][list(some)])
    return case, acquisition, np.array([case.truth_um(plane, SHOWN_MS) for plane in range(planes)])


def rms_um(errors_um):
    """Taken per line and averaged, leaving out the ends."""
    return np.sqrt(np.nanmean(errors_um[INNER] ** 2, axis=-1)).mean()


def tuned_loupas_um(acquisition, truth_um):
    """The error of the best box on the last reference and the frame shown, at each sample."""
    pair = np.flatnonzero(acquisition.time_ms < 0)[-1], list(acquisition.time_ms).index(SHOWN_MS)
    frames = np.stack([acquisition.read_iq(plane, pair) for plane in range(len(truth_um))], axis=1)

    def errors_um(kernel, planes):
        loupas = prepare(
            "loupas", acquisition.sampling, kernel_wavelengths=kernel[0], kernel_lines=kernel[1]
        )
        return loupas(*frames[:, planes]).displacement_um - truth_um[planes]

    best = min(KERNELS, key=lambda kernel: rms_um(errors_um(kernel, np.s_[::3])))
    return errors_um(best, np.s_[:])


def accuracy(seed):
    rows = []
    for name, make_case, planes, snr_db in [
        ("Prostate", partial(prostate_case, anatomy=Anatomy()), 61, 10),
        ("Sphere", sphere_case, 25, 10),
        ("Prostate", partial(prostate_case, anatomy=Anatomy()), 61, 22),
    ]:
        _, whole, truth_um = simulate(make_case, planes, lines=80, snr_db=snr_db, seed=seed)
        tuned_um = tuned_loupas_um(whole, truth_um)
        one_pair = replace(whole, usable=np.isin(whole.time_ms, (whole.time_ms[1], SHOWN_MS)))
        for given, acquisition, denoise in [
            ("Defaults", whole, True),
            ("`--no-denoise`", whole, False),
            ("Two frames alone", one_pair, True),
        ]:
            result = process(acquisition, denoise=denoise)
            errors_um = result.samples("cnn") - truth_um
            measured = np.isfinite(errors_um)
            yardstick_um = rms_um(np.where(measured, tuned_um, np.nan))
            inside = (abs(errors_um) < 2 * result.samples("std_cnn"))[INNER][measured[INNER]]
            rows.append(
                {
                    "Case": f"{name}, {snr_db} dB",
                    "Run": given,
                    "RMS, µm": f"{rms_um(errors_um):.2f}",
                    "Of tuned Loupas": f"{rms_um(errors_um) / yardstick_um:.2f}",
                    "Mean error": f"{np.nanmean(errors_um[INNER]) / truth_um[INNER].mean():+.1%}",
                    "Within 2 standard deviations": f"{inside.mean():.0%}",
                    "Measured": f"{measured.mean():.1%}",
                }
            )
    return [rows]


def lesions(seed):
    rows, spots = [], []
    for snr_db, diameter_mm in product((10, 22), (2, 5, 10, 0)):
        size_mm = diameter_mm or 5
        _, acquisition, truth_um = simulate(
            sphere_case,
            planes=2 * size_mm + 9,
            lines=8 * (2 * size_mm + 5),
            samples=176,
            lesion=diameter_mm > 0,
            diameter_mm=size_mm,
            snr_db=snr_db,
            seed=seed,
        )
        result = process(acquisition, method="both")
        volumes = {"truth": ScanConverter(result.fan, result.grid)(truth_um)}
        volumes |= {method: result.volume(method) for method in result.methods}
        found = compare(volumes, *sphere_case(diameter_mm=size_mm).segments(0.1))
        label = {"Lesion": f"{diameter_mm} mm" if diameter_mm else "None", "SNR, dB": snr_db}
        rows.append(
            label
            | {f"CNR, {name}": f"{each.cnr:.2f}" for name, each in found.items()}
            | {f"Contrast, {name}": f"{found[name].contrast:+.0%}" for name in ("truth", "cnn")}
            | {"Matched kernel": "{:g} by {:g}".format(*result.provenance.matched_kernel)}
        )
        if diameter_mm in (2, 0):
            spots.append(label | stiffest_spot(result))
    return [rows, spots]


def stiffest_spot(result):
    """The lowest mean of any 1 mm cube, against the median of its depth, as a viewer would look."""
    focal_gain = np.nanmedian(result.samples("cnn"), axis=(0, 1))
    volume = ScanConverter(result.fan, result.grid)(result.samples("cnn") / focal_gain)
    relative = volume.array
    is_whole = uniform_filter(np.isfinite(relative).astype(float), 5, mode="constant") > 0.999
    means = np.where(is_whole, uniform_filter(np.nan_to_num(relative), 5), np.inf)
    centre_mm = volume.points_ras(means == means.min())[0]
    return {
        "Stiffest 1 mm cube": f"{means.min() - 1:+.0%}",
        "From the sphere's centre, mm": f"{np.linalg.norm(centre_mm - (0, 30, 0)):.1f}",
    }


def motion(seed):
    @cache
    def plane(recovery_ms, drift_um_per_ms=0.0, snr_db=60, lines=8):
        case = sphere_case(
            lesion=False,
            planes=1,
            lines=lines,
            track_times_ms=tuple(np.arange(45) / 8),
            recovery_ms=recovery_ms,
            drift_um_per_ms=drift_um_per_ms,
            snr_db=snr_db,
            bmode=False,
            seed=seed,
        )
        return case.acquisition

    def line_means_um(acquisition, end_ms=5.5, **settings):
        cut = replace(acquisition, usable=acquisition.time_ms <= end_ms)
        result = process(cut, method="loupas", sign_check=False, **settings)
        return np.nanmean(result.samples("loupas")[0][INNER], axis=-1)

    unfiltered_um = {ms: line_means_um(plane(ms), motion_filter=False).mean() for ms in RECOVERY_MS}
    still_um = line_means_um(plane(1.0, 0.0, 22, 160), motion_filter=False)
    rows = []
    for name, settings in {
        "Line, latest frames (default)": {},
        "Line, from 4.5 ms": {"recovery_ms": 4.5},
        "Line, from 3.3 ms": {"recovery_ms": 3.3},
        "Parabola, latest frames": {"motion_order": 2},
        "Parabola, from 3.3 ms": {"motion_order": 2, "recovery_ms": 3.3},
        "Default, ensemble ends at 4 ms": {"end_ms": 4},
        "Default, ensemble ends at 3 ms": {"end_ms": 3},
        "Off": {"motion_filter": False},
    }.items():
        left_um = line_means_um(plane(1.0, 15.0, 22, 160), **settings) - still_um
        shares = {
            ms: line_means_um(plane(ms), **settings).mean() / unfiltered_um[ms]
            for ms in RECOVERY_MS
        }
        rows.append(
            {"Fit": name}
            | {f"{ms:g} ms": f"{share - 1:+.1%}" for ms, share in shares.items()}
            | {"With drift": f"{left_um.mean() / still_um.mean():+.1%}"}
            | {"Stripes, µm": f"{left_um.std():.2f}"}
        )
    return [rows]


def main():
    parts = {part.__name__: part for part in (accuracy, lesions, motion)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    parser.add_argument("--seed", type=int, default=2021)
    arguments = parser.parse_args()
    for name in arguments.parts:
        for rows in parts[name](arguments.seed):
            print(markdown(rows), end="\n\n")


if __name__ == "__main__":
    main()
