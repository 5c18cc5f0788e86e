"""How a reader study scales, and how often its 95% intervals hold the true value.

python -m Testing.benchmarks.reader_study scaling    # simulated studies of up to 200 cases
python -m Testing.benchmarks.reader_study coverage   # random studies with known answers
"""

import csv
import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import click
import numpy as np
from tabulate import tabulate

from ARFIDisplacementLib import run_batch
from ARFIDisplacementLib.batch import case_review
from ARFIDisplacementLib.batch.study import statistics
from ARFIDisplacementLib.core.region import Segment
from ARFIDisplacementLib.formats.segmentation import write_segmentation
from Testing.batch.running import QUICK, InProcess, write_tiny_case

GRID = np.array([[0.4, 0, 0, -14], [0, 0.4, 0, 15], [0, 0, 0.4, -8], [0, 0, 0, 1]])
POINTS = np.moveaxis(np.indices((40, 32, 70))[::-1], 0, -1) @ GRID[:3, :3] + GRID[:3, 3]
SITES = np.array([(7, 21, 2), (0, 22, -3), (-7, 21, 2), (-6, 21, -4)])
# Each reader's chance to see a lesion, and to mark a site that has none.
READERS = {"AB": (0.9, 0.05), "CD": (0.8, 0.1), "EF": (0.7, 0.1), "GH": (0.6, 0.2), "IJ": (0.5, 0)}


@click.group()
def main():
    pass


def ball(name, centre, radius_mm, score=None):
    return Segment(name, np.linalg.norm(POINTS - centre, axis=-1) < radius_mm, GRID, score=score)


def write_study(folder, cases):
    """One small scan, read again and again by a reference and five readers. Gives its table."""
    rng, healthy = np.random.default_rng(0), ball("Healthy", (-1, 22, 3.5), 2)
    write_tiny_case(folder / "scan.h5")
    rows = [("case", "path", "reader", "segmentation", "Site")]
    for case in range(cases):
        radii_mm, is_lesion = rng.uniform(1.5, 2.8, len(SITES)), rng.random(len(SITES)) < 0.3
        for reader, (sensitivity, false_share) in {"Histology": (1, 0), **READERS}.items():
            seen = rng.random(len(SITES)) < np.where(is_lesion, sensitivity, false_share)
            lesions = [
                ball(
                    f"Lesion {site + 1}",
                    rng.normal(SITES[site], 0.3),
                    rng.normal(radii_mm[site], 0.15),
                    rng.integers(1, 4) + 2 * is_lesion[site],
                )
                for site in np.flatnonzero(seen)
            ]
            write_segmentation([*lesions, healthy], file := folder / f"{case}.{reader}.seg.nrrd")
            rows.append((f"p{case:03}", "scan.h5", reader, file.name, "AB"[case % 2]))
    with (folder / "cases.csv").open("w", newline="") as table:
        csv.writer(table).writerows(rows)
    return folder / "cases.csv"


@main.command()
@click.option("--cases", "sizes", multiple=True, default=(25, 50, 200))
def scaling(sizes):
    """CPU time in one process, without the cases' own pages. Memory is that of the rerun."""
    rows = []
    for cases in (2, *sizes):  # The first run only loads the code.
        with (
            TemporaryDirectory() as folder,
            patch.object(case_review, "write_review", lambda _, path, *rest, **more: path.touch()),
        ):
            table, options = write_study(Path(folder), cases), {"reference_reader": "Histology"}

            def seconds(table=table, options=options):
                start = time.process_time()
                run_batch(table, table.with_name("out"), QUICK, executor=InProcess(), **options)
                return time.process_time() - start

            times = seconds(), seconds()
            tracemalloc.start()
            seconds()
            rows.append([cases, *times, tracemalloc.get_traced_memory()[1] / 1e6])
            tracemalloc.stop()
    headers = ["Cases", "First run, s", "Rerun, s", "Peak allocation, MB"]
    click.echo(tabulate(rows[1:], headers, "github", ".1f"))


def estimates(rng, patients):
    """Each measure of one random study, with its true value. A patient's lesions are alike."""
    lesions = rng.poisson(1.5, patients)
    patient = np.repeat(range(patients), lesions)
    found = rng.binomial(lesions, rng.beta(1.4, 0.6, patients))
    answers = (rng.random(patients) < 0.5) ^ (rng.random((2, patients)) < 0.1)
    sizes = rng.normal(0, 1, patients)[patient] + rng.normal(0, 1, patient.size)
    noise = rng.normal(0, 0.5, (2, patients))[:, patient] + rng.normal(0, 0.5, (2, patient.size))
    dice = (rng.beta(7, 3, patients)[patient] + rng.beta(7, 3, patient.size)) / 2
    return {
        "Sensitivity": (statistics.proportion(found, lesions), 0.7),
        "False findings": (statistics.rate(rng.poisson(rng.gamma(1, 0.6, patients))), 0.6),
        "Kappa": (statistics.kappa(*answers), 0.64),
        "Dice": (statistics.mean(dice, patient), 0.7),
        "ICC": (statistics.intraclass_correlation(*(sizes + noise), patient), 0.8),
    }


@main.command()
@click.option("--studies", default=500)
def coverage(studies):
    rng, rows = np.random.default_rng(0), []
    for patients in (15, 30, 100):
        found = [estimates(rng, patients) for _ in range(studies)]
        row = {"Patients": patients}
        for name in found[0]:
            pairs = [study[name] for study in found if study[name][0].low is not None]
            row[name] = f"{np.mean([each.low <= truth <= each.high for each, truth in pairs]):.0%}"
        rows.append(row)
    click.echo(tabulate(rows, "keys", "github"))


if __name__ == "__main__":
    main()
