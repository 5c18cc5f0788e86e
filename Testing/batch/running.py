"""Quick runs of a cohort, and their tables."""

import csv

from ARFIDisplacementLib import Settings, simulation
from ARFIDisplacementLib.executors import Outcome

QUICK = Settings(method="loupas", spacing_mm=0.6)


def write_tiny_case(path):
    """Just enough of the prostate to hold the segments "Lesion" and "Healthy"."""
    sharp_lesion = simulation.Body((9, 21, 2), (4.6, 3.4, 4.6), edge_mm=0.2, speed_m_s=7.2)
    case = simulation.prostate_case(
        anatomy=simulation.Anatomy(lesions=(sharp_lesion,)),
        planes=7,
        sweep_deg=60.0,
        lines=56,
        samples=112,
        track_times_ms=(0.5, 0.75),
        bmode=False,
        mechanics="prescribed",
    )
    simulation.write_case(case, path)


class InProcess:
    def threads_per_item(self, items):
        return 1

    def map(self, function, items):
        for item in items:
            try:
                yield Outcome(item, function(item))
            except Exception as error:
                yield Outcome(item, error=error)


def table_of(out, name="cohort.csv"):
    with (out / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
