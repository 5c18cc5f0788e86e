"""The quick wave model against the solver: `python -m Testing.benchmarks.mechanics`."""

import numpy as np

from ARFIDisplacementLib.simulation import prostate_case, random_anatomy
from Training.tables import markdown

SEEDS = range(300, 330)  # The model was fitted on other patients.
TIMES_MS = tuple(np.arange(-2, 33) / 16)
SHOWN_MS = (0.125, 0.25, 0.5, 0.75, 1.0, 2.0)
OFF_AXIS_MM = (-4.8, -3.2, 3.2, 4.8)


def one_push(seed, mechanics, *, lesion):
    """Through the lesion's centre, as (time, beam, sample), and the samples in the lesion."""
    anatomy = random_anatomy(seed, lesions=1)
    right, anterior, superior = anatomy.lesions[0].centre_mm
    case = prostate_case(
        anatomy=anatomy.moved(-superior), lesion=lesion, mechanics=mechanics, planes=1, lines=4,
        centre_deg=np.degrees(np.arctan2(right, anterior)), off_axis_mm=OFF_AXIS_MM,
        reference_times_ms=(), track_times_ms=TIMES_MS,
    )  # fmt: skip
    from_centre_mm = case.acquisition.fan.depth_mm + 10 - np.hypot(right, anterior)
    return case.beams.truth_um(0)[:, 0], abs(from_centre_mm) < anatomy.lesions[0].semi_axes_mm[
        1
    ] / 2


def arrival_ms(curve_um):
    """When the displacement reaches half of its peak."""
    rising = np.maximum.accumulate(curve_um[: curve_um.argmax() + 1])
    return np.interp(rising[-1] / 2, rising, TIMES_MS[: len(rising)])


def measures(seed, mechanics):
    moved_um, inside = one_push(seed, mechanics, lesion=True)
    healthy_um, _ = one_push(seed, mechanics, lesion=False)
    shown = [TIMES_MS.index(time_ms) for time_ms in SHOWN_MS]
    on_axis_um, without_um = moved_um[shown, 3], healthy_um[shown, 3]
    contrast = on_axis_um[:, inside].mean(axis=1) / without_um[:, inside].mean(axis=1) - 1
    arrivals_ms = np.apply_along_axis(arrival_ms, 0, moved_um[:, [0, 1, 6, 7]][..., inside])
    return on_axis_um, contrast, arrivals_ms.mean(axis=1).reshape(2, 2)


def main():
    (solved_um, solved, solved_ms), (quick_um, quick, quick_ms) = (
        map(np.array, zip(*(measures(seed, mechanics) for seed in SEEDS), strict=True))
        for mechanics in ("solver", "waves")
    )
    errors = quick_um / solved_um - 1
    on_axis = [
        {
            "Time, ms": time_ms,
            "On the axis, RMS": f"{np.sqrt(np.mean(errors[:, at] ** 2)):.1%}",
            "Worst sample": f"{abs(errors[:, at]).max():.0%}",
            "Contrast, solver": f"{solved[:, at].mean():+.2f}",
            "Contrast, quick": f"{quick[:, at].mean():+.2f}",
            "Worst lesion's difference": f"{abs(quick - solved)[:, at].max():.2f}",
        }
        for at, time_ms in enumerate(SHOWN_MS)
    ]
    late_us = 1e3 * (quick_ms - solved_ms)
    off_axis = [
        {
            "From the push, mm": offset_mm,
            "Arrival, solver, ms": f"{solved_ms[:, [0, 1], beams].mean():.3f}",
            "Quick less solver, µs": f"{late_us[:, [0, 1], beams].mean():+.0f}",
            "RMS, µs": f"{np.sqrt(np.mean(late_us[:, [0, 1], beams] ** 2)):.0f}",
        }
        for offset_mm, beams in ((3.2, [1, 0]), (4.8, [0, 1]))
    ]
    print(markdown(on_axis), markdown(off_axis), sep="\n\n")


if __name__ == "__main__":
    main()
