"""Is each sample right or NaN, on random simulated patients with the troubles of real scans?

python -m Testing.benchmarks.troubled [--first-seed N] [--patients N] [--against CHECKOUT]

A wrong region is a connected set of measured samples, each over 25% from the truth, that fills
10 mm³ or more. The default seeds are for testing only: develop on others.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import ndimage

from ARFIDisplacementLib import process, read
from ARFIDisplacementLib.formats.readers import native
from ARFIDisplacementLib.simulation import random_patient
from Training.tables import markdown

HELD_OUT_SEED = 18000
SHOWN_MS, TOLERANCE, REGION_MM3 = 0.5, 0.25, 10.0
SIZE = {"planes": 15, "lines": 160, "bmode": False}
IN_CHECKOUT = (
    "import sys, numpy, ARFIDisplacementLib as arfi;"
    "numpy.save(sys.argv[2], arfi.process(arfi.read(sys.argv[1])).samples('cnn'))"
)


def sample_volumes_mm3(fan):
    radius_mm = fan.probe_radius_mm + fan.depth_mm
    steps = np.radians(np.gradient(fan.angle_deg)), np.gradient(fan.lateral_mm)
    return np.abs(np.einsum("p,l,s->pls", *steps, radius_mm * np.gradient(fan.depth_mm)))


def score(found_um, truth_um, usable, volumes_mm3):
    regions, _ = ndimage.label(np.abs(found_um - truth_um) > TOLERANCE * np.abs(truth_um))
    sizes_mm3 = np.bincount(regions.ravel(), volumes_mm3.ravel())[1:]
    measured = np.isfinite(found_um)
    return {
        "wrong_mm3": sizes_mm3[sizes_mm3 >= REGION_MM3],
        "largest_mm3": sizes_mm3.max(initial=0),
        "usable_measured": volumes_mm3[usable & measured].sum() / volumes_mm3[usable].sum(),
        "rms_um": np.sqrt(np.nanmean((found_um - truth_um) ** 2)),
    }


def run_patient(seed, against):
    """The score of each version, which all read the same file."""
    case = random_patient(seed, troubled=True, **SIZE)
    planes = range(SIZE["planes"])
    truth_um = np.array([case.truth_um(plane, SHOWN_MS) for plane in planes])
    usable = np.array([case.usable_echo(plane) for plane in planes])
    with TemporaryDirectory() as folder:
        path, saved = Path(folder, "case.h5"), Path(folder, "found.npy")
        native.write(case.acquisition, path)
        with read(path) as acquisition:
            found_um = {"This version": np.array(process(acquisition).samples("cnn"))}
        if against:
            environment = os.environ | {"PYTHONPATH": str(against.resolve())}
            command = [sys.executable, "-c", IN_CHECKOUT, path, saved]
            subprocess.run(command, cwd=folder, env=environment, check=True)
            found_um[against.name] = np.load(saved)
    volumes_mm3 = sample_volumes_mm3(case.acquisition.fan)
    return {name: score(each, truth_um, usable, volumes_mm3) for name, each in found_um.items()}


def summary(name, scores):
    wrong_mm3 = np.concatenate([each["wrong_mm3"] for each in scores])
    shares = [each["usable_measured"] for each in scores]
    return {
        "Version": name,
        "Patients with a wrong region": sum(each["wrong_mm3"].size > 0 for each in scores),
        "Wrong regions": wrong_mm3.size,
        "Their volume, mm³": f"{wrong_mm3.sum():.0f}",
        "Largest, mm³": f"{max(each['largest_mm3'] for each in scores):.0f}",
        "Usable tissue measured": f"{np.mean(shares):.1%}",
        "In the worst patient": f"{min(shares):.1%}",
        "Median RMS, µm": f"{np.median([each['rms_um'] for each in scores]):.2f}",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=HELD_OUT_SEED)
    parser.add_argument("--patients", type=int, default=40)
    parser.add_argument("--against", type=Path, help="the folder of another version")
    arguments = parser.parse_args()
    patients = []
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.patients):
        patients.append(run_patient(seed, arguments.against))
        own = patients[-1]["This version"]
        print(
            f"Seed {seed}: largest wrong set {own['largest_mm3']:.0f} mm³, "
            f"{own['usable_measured']:.1%} measured",
            file=sys.stderr,
        )
    print(markdown([summary(name, [each[name] for each in patients]) for name in patients[0]]))


if __name__ == "__main__":
    main()
