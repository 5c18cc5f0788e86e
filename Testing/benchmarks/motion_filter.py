"""The bias of the motion filter's settings on simulated planes, as a Markdown table.

python -m Testing.benchmarks.motion_filter
"""

from dataclasses import replace
from functools import cache

import numpy as np

from ARFIDisplacementLib import process
from ARFIDisplacementLib.simulation import sphere_case
from Training.tables import markdown
from Training.yardsticks import INNER

RECOVERY_MS = (0.5, 1.0, 1.5, 2.0, 2.5)
SEED = 2021


def main():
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
            seed=SEED,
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
    print(markdown(rows))


if __name__ == "__main__":
    main()
