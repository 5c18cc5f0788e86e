"""What `verify` states, against the truth of simulated patients.

python -m Testing.benchmarks.verification errors --seeds 101 102 103
python -m Testing.benchmarks.verification lesions --seeds 101 102
python -m Testing.benchmarks.verification real --data FOLDER
"""

import argparse
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy import ndimage

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib.simulation import Anatomy, Body, Troubles, prostate_case, random_patient
from ARFIDisplacementLib.verification.accuracy import rms_um
from ARFIDisplacementLib.verification.tuning import loupas_with
from Testing.verification.real_echoes import disk_errors_um, liver_errors_um

SNRS_DB = 5, 15, 25, 35
TROUBLES = Troubles(attenuation_db_cm_mhz=0.5, clutter_db=-24, breathing_um_per_ms=2)
# Diameter and place along the probe, in mm.
LESIONS_MM = (2, -11), (3, -6), (8, 2.5), (5, 11)
LESION_DEPTHS_MM = 13, 23


def in_memory(case):
    """The acquisition and the true displacement, each simulated once."""
    source, iq, truth_um = case.acquisition, [], []
    for plane in range(source.fan.shape[0]):
        iq.append(source.read_iq(plane, range(len(source.time_ms))))
        truth_um.append(case.truth_um(plane, 0.5))
    return replace(source, read_iq=lambda plane, frames: iq[plane][frames,]), np.array(truth_um)


def true_snr_db(noisy, noise_free):
    """The median over all planes, from the same first frame with and without noise."""
    ratios = []
    for plane in range(noisy.fan.shape[0]):
        echo = noise_free.read_iq(plane, [0])[0]
        parts = np.abs([echo, noisy.read_iq(plane, [0])[0] - echo]) ** 2
        signal, noise = ndimage.uniform_filter(parts, (1, 13, 13))
        ratios.append(signal / np.maximum(noise, 1e-9))
    return 10 * np.log10(np.median(ratios))


def timed(work, *args, **options):
    start = time.process_time()
    return work(*args, threads=1, **options), time.process_time() - start


def errors(seeds, planes, lines):
    print("seed, troubled, nominal dB | SNR: true, stated minus true | error: true, stated / true")
    rows = []
    for (at, seed), troubled, half in product(enumerate(seeds), (False, True), (0, 2)):
        snr_db = SNRS_DB[half + (at + troubled) % 2]
        size = {"planes": planes, "lines": lines, "bmode": False, "troubled": troubled}
        case, truth_um = in_memory(random_patient(seed, snr_db=snr_db, **size))
        found, verify_s = timed(arfi.verify, case)
        tuned = loupas_with(*found.tuned_kernel)
        result, process_s = timed(arfi.process, case, method=["cnn", "loupas", tuned])
        true_db = true_snr_db(case, random_patient(seed, snr_db=200, **size).acquisition)
        true_um = {method: rms_um(result.samples(method) - truth_um) for method in found.methods}
        ratios = [found.error_um[method] / um for method, um in true_um.items()]
        within = np.abs(result.samples("cnn") - truth_um) - 2 * result.samples("std_cnn")
        rows.append([found.snr_db - true_db, *ratios])
        print(
            f"{seed} {troubled:d} {snr_db:2} | {true_db:4.1f} {rows[-1][0]:+.1f} |",
            *(
                f"{m} {um:.3f} {r:.2f} |"
                for (m, um), r in zip(true_um.items(), ratios, strict=True)
            ),
            f"within two deviations {np.mean(within[np.isfinite(within)] <= 0):.3f}",
            f"{found.within_two_std['cnn']:.3f} | time ratio {verify_s / process_s:.1f}",
            flush=True,
        )
    print("Lowest, median and highest:", np.quantile(rows, [0, 0.5, 1], axis=0).round(2), sep="\n")


def lesions(seeds, planes, lines, mechanics, snrs_db):
    """A gland is simulated with and without spheres of 6 m/s. A whole sweep without is verified."""
    bodies = [
        Body((0, 10 + depth_mm, along_mm), (size_mm / 2,) * 3, min(1.5, size_mm / 3), 6.0)
        for depth_mm, (size_mm, along_mm) in product(LESION_DEPTHS_MM, LESIONS_MM)
    ]
    plain = replace(Anatomy().gland, semi_axes_mm=(40, 18, 40))
    far = replace(Anatomy().urethra, centre_mm=(35, 30, 0))
    print("troubled, dB, method | for each size: (true contrast) truly kept, stated")
    for troubled, snr_db in product((False, True), snrs_db):
        sums = {}
        for seed in seeds:
            sequence = {"planes": planes, "sweep_deg": planes - 1.0, "lines": lines, "seed": seed}
            sequence |= {"snr_db": snr_db, "bmode": False, "mechanics": mechanics}
            sequence["troubles"] = TROUBLES if troubled else Troubles()
            (without, plain_um), (stiff, stiff_um) = (
                in_memory(prostate_case(anatomy=Anatomy(plain, far, far, each), **sequence))
                for each in ((), tuple(bodies))
            )
            whole = sequence | {"planes": 61, "sweep_deg": 60.0}
            healthy = prostate_case(anatomy=Anatomy(plain, far, far, ()), **whole)
            found = arfi.verify(healthy.acquisition, threads=1)
            methods = ["cnn", loupas_with(*found.tuned_kernel)]
            results = [arfi.process(case, method=methods, threads=1) for case in (without, stiff)]
            for method, body in product(results[0].methods, bodies):
                lost_um = results[0].samples(method) - results[1].samples(method)
                inside = (body.share(positions_ras(without.fan)) > 0.5) & np.isfinite(lost_um)
                size_mm = 2 * body.semi_axes_mm[0]
                stated = found.kept_at(method, size_mm, body.centre_mm[1] - 10)
                if stated is not None and inside.any():
                    kept = lost_um[inside].mean() / (plain_um - stiff_um)[inside].mean()
                    contrast = 1 - stiff_um[inside].mean() / plain_um[inside].mean()
                    by_size = sums.setdefault(method, {})
                    by_size.setdefault(size_mm, []).append([contrast, kept, stated])
        for method, by_size in sums.items():
            means = ((size, *np.mean(by_size[size], axis=0)) for size in sorted(by_size))
            cells = ("{:g} mm ({:.0%}) {:4.0%} {:4.0%} |".format(*each) for each in means)
            print(f"{troubled:d} {snr_db:2} {method:12} |", *cells, flush=True)


def real(folder):
    print("case, stated SNR | error: true, stated")
    cases = {f"liver at {snr_db} dB": liver_errors_um(folder, snr_db) for snr_db in (10, 20, 30)}
    for name, (found, true_um) in (cases | {"disk": disk_errors_um(folder)}).items():
        cells = (f"{m} {um:.3f} {found.error_um[m]:.3f} |" for m, um in true_um.items())
        print(f"{name}, {found.snr_db:.1f} |", *cells)


def positions_ras(fan):
    angle_rad, radius_mm = np.radians(fan.angle_deg)[:, None, None], 10 + fan.depth_mm
    return radius_mm * np.sin(angle_rad), radius_mm * np.cos(angle_rad), fan.lateral_mm[:, None]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["errors", "lesions", "real"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103, 104])
    parser.add_argument("--data", type=Path, help="the folder of the liver and the disk")
    parser.add_argument("--planes", type=int, default=15)
    parser.add_argument("--lines", type=int, default=240)
    parser.add_argument("--mechanics", default="waves", choices=["waves", "prescribed"])
    parser.add_argument("--snr-db", type=int, nargs="+", default=SNRS_DB, help="of the lesions")
    given = parser.parse_args()
    if given.what == "errors":
        errors(given.seeds, given.planes, given.lines)
    elif given.what == "real":
        real(given.data)
    else:
        lesions(given.seeds, given.planes, given.lines, given.mechanics, given.snr_db)
