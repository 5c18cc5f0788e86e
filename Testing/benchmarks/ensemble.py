"""Accuracy of method `cnn` on whole simulated ensembles, as Markdown tables.

python -m Testing.benchmarks.ensemble [waves] [lesions] [spots] [deviation] [real] --files DIR

The cases are kept in DIR. With `--release PYTHONPATH`, that copy of the library runs on them too.
The part `real` needs `--data`, the folder of the liver and the disk.
"""

import argparse
import os
import subprocess
import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib.formats.readers import native
from ARFIDisplacementLib.simulation import SimulatedCase, random_patient
from ARFIDisplacementLib.simulation.push import Push
from ARFIDisplacementLib.simulation.sequence import Sequence
from ARFIDisplacementLib.simulation.tissue import Properties, sphere_phantom
from Testing.verification.real_echoes import liver
from Training.disk import inside, plane_fit
from Training.tables import markdown
from Training.yardsticks import INNER

TRACKED_MS = tuple(np.arange(1, 45) / 8)
JUDGED_MS = tuple(np.arange(2, 17) / 8)
SHOWN = JUDGED_MS.index(0.5)
PLANES = 9
SEQUENCE = {"planes": PLANES, "lines": 64, "track_times_ms": TRACKED_MS, "bmode": False}
RUN_RELEASE = """import json, sys, numpy as np, ARFIDisplacementLib as arfi
times = json.loads(sys.argv[3])
result = arfi.process(arfi.read(sys.argv[1]), all_times=len(times) > 1, threads=1)
np.save(sys.argv[2], [[result.samples(n, ms) for ms in times] for n in ("cnn", "std_cnn")])
"""


@dataclass(frozen=True)
class Bench:
    files: Path
    seed: int
    repeats: int
    release: str | None
    data: Path | None = None

    def run(self, name, make_case, times_ms=(0.5,)):
        """The truth, then (estimate, deviation) by column; all as (repeat, time, plane, ...)."""
        runs = [self._one(name, make_case, self.seed + n, times_ms) for n in range(self.repeats)]
        found = {key: np.stack([run[1][key] for run in runs], axis=1) for key in runs[0][1]}
        return np.array([run[0] for run in runs]), found

    def _one(self, name, make_case, seed, times_ms):
        path = self.files / f"{name}-{seed}.h5"
        truth = path.with_suffix(".truth.npy")
        if not truth.exists():
            case = make_case(seed=seed)
            native.write(case.acquisition, path)
            by_plane = [[case.truth_um(p, ms) for ms in times_ms] for p in range(PLANES)]
            np.save(truth, np.swapaxes(by_plane, 0, 1))
        return np.load(truth), self.estimates(path, times_ms)

    def estimates(self, path, times_ms=(0.5,)):
        earlier = self.files / f"{path.stem}.release.npy"
        with arfi.read(path) as case:
            result = arfi.process(case, all_times=len(times_ms) > 1, threads=1)
        names = "cnn", "std_cnn"
        found = {"now": np.array([[result.samples(n, ms) for ms in times_ms] for n in names])}
        if self.release:
            if not earlier.exists():
                words = [
                    sys.executable,
                    "-c",
                    RUN_RELEASE,
                    path,
                    earlier,
                    str(np.array(times_ms).tolist()),
                ]
                environment = os.environ | {"PYTHONPATH": self.release}
                subprocess.run(words, env=environment, cwd=self.files, check=True)
            found["release"] = np.load(earlier)
        return found


def phantom(*, seed, tissue=None, lines=64, **sequence):
    """Planes 1° apart through a sphere at 20 mm depth."""
    settings = SEQUENCE | {"lines": lines, "samples": 176, "sweep_deg": PLANES - 1.0} | sequence
    return SimulatedCase(tissue or sphere_phantom(lesion=False), Sequence(seed=seed, **settings))


def rough_tissue(seed):
    """Compliance that varies by a fifth, over a millimetre or two."""
    rng = np.random.default_rng(seed)
    per_mm, phases = rng.normal(0, 1.3, (40, 3)).tolist(), rng.uniform(0, 7, 40).tolist()

    def properties(position):
        turns = (
            p + sum(map(np.multiply, k, position)) for k, p in zip(per_mm, phases, strict=True)
        )
        return Properties(np.exp(0.2 / np.sqrt(20) * sum(map(np.sin, turns))), 1 + 0 * position[0])

    def of_speckle(position):
        is_cloud = np.ndim(position[0]) == 1
        return Properties(*np.ones((2, len(position[0])))) if is_cloud else properties(position)

    return replace(sphere_phantom(lesion=False), properties=of_speckle)


def rms_um(errors_um):
    """For each time: taken per line and averaged, leaving out the ends."""
    return np.nanmean(np.sqrt(np.nanmean(errors_um[INNER] ** 2, axis=-1)), axis=(0, 2, 3))


def inside_two_deviations(truth_um, found):
    errors_um, std_um = (found[0] - truth_um)[INNER], found[1][INNER]
    return np.mean((np.abs(errors_um) < 2 * std_um)[np.isfinite(errors_um)])


def waves(bench):
    rows = []
    sphere = sphere_phantom(diameter_mm=5, stiffness_ratio=2.25, speed_m_s=3)
    kinds = {
        "Patient": partial(random_patient, lesions=2, drift_um_per_ms=2, **SEQUENCE),
        "Sphere": partial(phantom, tissue=sphere, drift_um_per_ms=2),
    }
    for snr_db in 5, 10, 20, 35:
        solved = partial(kinds["Sphere"], lines=40, mechanics="solver")
        for kind, make_case in (kinds | ({"Solver": solved} if snr_db == 10 else {})).items():
            times_ms = JUDGED_MS if snr_db == 10 else (0.5,)
            truth_um, found = bench.run(
                f"{kind}{snr_db}", partial(make_case, snr_db=snr_db), times_ms
            )
            in_all = sum(0 * each[0] for each in found.values())
            errors = {key: rms_um(each[0] + in_all - truth_um) for key, each in found.items()}
            at = times_ms.index(0.5)
            row = {"Case": kind, "SNR, dB": snr_db}
            row |= {f"RMS, µm, {key}": f"{each[at]:.3f}" for key, each in errors.items()}
            if bench.release:
                ratios = errors["now"] / errors["release"]
                worst = f"{ratios.max():.2f}" if len(ratios) > 1 else ""
                row |= {"Ratio": f"{ratios[at]:.2f}", "Worst ratio, 0.25 to 2 ms": worst}
            row["Mean error, µm"] = f"{np.nanmean((found['now'][0] - truth_um)[:, at]):+.3f}"
            row["Within 2 deviations"] = f"{inside_two_deviations(truth_um, found['now']):.1%}"
            rows.append(row)
    return rows


def lesions(bench):
    rows = []
    for diameter_mm, snr_db, darker_db, push_um in [
        (5, 22, 15, 9),
        (5, 15, 0, 2.25),
        (2.5, 10, 0, 9),
        (2, 10, 0, 9),
    ]:
        tissue = sphere_phantom(
            diameter_mm=diameter_mm, stiffness_ratio=2, echogenicity=10 ** (-darker_db / 20)
        )
        make_case = partial(
            phantom,
            tissue=tissue,
            lines=96,
            snr_db=snr_db,
            push=Push(peak_um=push_um),
            mechanics="prescribed",
        )
        truth_um, found = bench.run(f"lesion{diameter_mm * 10:.0f}-{snr_db}", make_case)
        fan = make_case(seed=0).acquisition.fan
        across_mm = 30 * np.radians(fan.angle_deg)[:, None, None]
        off_axis_mm = np.hypot(across_mm, fan.depth_mm - 20)
        is_lesion = np.hypot(off_axis_mm, fan.lateral_mm[:, None]) < 0.4 * diameter_mm
        is_beside = (off_axis_mm < 0.4 * diameter_mm) & (np.abs(fan.lateral_mm[:, None]) > 5)

        def contrast(values_um, is_lesion=is_lesion, is_beside=is_beside):
            return np.nanmean(values_um[..., is_lesion]) / np.nanmean(values_um[..., is_beside]) - 1

        row = {"Lesion, mm": diameter_mm, "SNR, dB": snr_db, "Darker by, dB": darker_db}
        row |= {"Push, µm": push_um, "True contrast": f"{contrast(truth_um):+.2f}"}
        kept = {key: contrast(each[0]) / contrast(truth_um) for key, each in found.items()}
        rows.append(row | {f"Kept, {key}": f"{share:.0%}" for key, share in kept.items()})
    return rows


def spots(bench):
    """The lowest mean of any 1 mm cube of a uniform phantom, against the median of its depth."""
    rows = []
    for mechanics in "waves", "prescribed":
        make_case = partial(phantom, lines=96, snr_db=10, mechanics=mechanics)
        _, found = bench.run(f"uniform-{mechanics}", make_case)
        row = {"Uniform phantom at 10 dB": mechanics}
        for key, (values_um, _) in found.items():
            deep_um = values_um[:, 0, ..., 32:-8]
            relative = deep_um / np.nanmedian(deep_um, axis=(1, 2), keepdims=True)
            cubes = uniform_filter(np.nan_to_num(relative, nan=1), (1, 2, 6, 6))
            row[f"Darkest spot, {key}"] = f"{cubes.min() - 1:+.1%}"
        rows.append(row)
    return rows


def deviation(bench):
    rows = []
    for snr_db in 5, 10, 20, 35:
        row = {"SNR, dB": snr_db}
        for kind in "smooth", "rough":

            def make_case(seed, kind=kind, snr_db=snr_db):
                tissue = rough_tissue(seed) if kind == "rough" else sphere_phantom()
                return phantom(seed=seed, tissue=tissue, snr_db=snr_db, mechanics="prescribed")

            truth_um, found = bench.run(f"{kind}{snr_db}", make_case)
            for key, each in found.items():
                share, error_um = inside_two_deviations(truth_um, each), rms_um(each[0] - truth_um)
                row[f"{kind.title()}, {key}"] = f"{share:.1%} ({error_um[0]:.2f} µm)"
        rows.append(row)
    return rows


def real(bench):
    """Errors are over the samples that all columns measure."""
    if not bench.data:
        return []
    rows = []

    def add_row(name, found, score, judged=True):
        in_all = sum(0 * each[0, 0, 0] for each in found.values())
        row = {"Real echoes": name}
        for key, each in found.items():
            values_um = each[0, 0, 0]
            row[f"RMS, µm, {key}"] = f"{score(values_um + in_all):.3f}"
            row[f"Measured, {key}"] = f"{np.isfinite(values_um).mean(where=judged):.0%}"
        rows.append(row)

    for snr_db in 10, 20, 30:
        case, truth_um = liver(bench.data / "mouse_liver_rf.mha", snr_db)
        if not (path := bench.files / f"liver{snr_db}.h5").exists():
            native.write(case, path)
        add_row(
            f"Liver, {snr_db} dB",
            bench.estimates(path),
            lambda um, truth_um=truth_um: rms_um((um - truth_um)[None, None, None])[0],
        )
    with arfi.read(path := bench.data.resolve() / "rotating_disk.h5") as disk:
        fan = disk.fan
    found = bench.estimates(path, (0.0, 0.1))
    add_row("Disk", found, lambda values_um: plane_fit(values_um, fan)[1], inside(fan))
    return rows


def main():
    parts = {part.__name__: part for part in (waves, lesions, spots, deviation, real)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    parser.add_argument("--files", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=2021)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--release")
    parser.add_argument("--data", type=Path)
    given = parser.parse_args()
    given.files.mkdir(parents=True, exist_ok=True)
    bench = Bench(given.files.resolve(), given.seed, given.repeats, given.release, given.data)
    for name in given.parts:
        if rows := parts[name](bench):
            print(markdown(rows), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
