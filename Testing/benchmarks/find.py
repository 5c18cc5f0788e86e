"""How well `find_stiff_regions` finds the lesions of random simulated patients.

    python -m Testing.benchmarks.find --cache FOLDER

Odd seeds are troubled, and even ones clean. The limits were chosen on seeds below 2000, so the
figures of the manual come from others. A lesion counts if it is 5 mm or more across and, in the
true displacement, moves at least 25% less than its healthy site. It is found if a region's centre
lies in it or their Dice is 0.25 or more. A region that matches no lesion and no nodule is false.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib.contrast.gland_outline import gland_among
from ARFIDisplacementLib.scan_conversion import ScanConverter
from ARFIDisplacementLib.simulation import random_patient

TRACK_TIMES_MS = (0.375, 0.5, 0.625, 5, 5.5)


def processed(seed, lesions, cache):
    """The case, its result, and the true displacement on the result's grid."""
    case = random_patient(
        seed, troubled=seed % 2 == 1, lesions=lesions, track_times_ms=TRACK_TIMES_MS, bmode=False
    )
    stored, truth = cache / f"{seed}-{lesions}.h5", cache / f"{seed}-{lesions}.npy"
    if not stored.exists():
        arfi.process(case.acquisition, spacing_mm=0.4, threads=1).save(stored)
    result = arfi.Result.load(stored)
    if not truth.exists():
        np.save(truth, np.float16([case.truth_um(p, 0.5) for p in range(result.fan.shape[0])]))
    return case, result, ScanConverter(result.fan, result.grid)(np.load(truth)).array


def score(case, result, truth_um, regions, counts, dices, name):
    right, anterior, superior = result.grid.axes_ras
    position = right, anterior[:, None], superior[:, None, None]
    bodies = {name: body for name, (body, _) in case.tissue.bodies.items()}
    masks = {n: (b.depth_inside_mm(position) > 0) & result.swept for n, b in bodies.items()}

    def dice(region, body):
        """0 unless they match."""
        own, true = region.segment.mask, masks[body]
        overlap = 2 * (own & true).sum() / (own.sum() + true.sum())
        return overlap * (overlap >= 0.25 or bodies[body].depth_inside_mm(region.centre_ras) > 0)

    for lesion in (each for each in bodies if each.startswith("Lesion") and masks[each].any()):
        means = [truth_um[masks[n]].mean() for n in (lesion, lesion.replace("Lesion", "Healthy"))]
        contrast, best = means[0] / means[1] - 1, max((dice(r, lesion) for r in regions), default=0)
        is_target = 2 * max(bodies[lesion].semi_axes_mm) >= 5 and contrast <= -0.25
        kind = "lesions" if is_target else "fainter or smaller lesions"
        counts.update({kind: 1, f"{kind} found": int(best > 0)})
        if is_target:
            dices.append(best)
            print(f"  {name}: {lesion}, contrast {contrast:.2f}, Dice {best:.2f}")
    for region in regions:
        matched = {n.split()[0] for n in bodies if n[:3] in ("Les", "Nod") and dice(region, n)}
        if not matched:
            print(f"  {name}: false {region} at {region.centre_ras.round()}")
        if "Lesion" not in matched:
            counts["nodules listed" if matched else "false regions"] += 1
    counts["patients"] += 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(2000, 2040))
    parser.add_argument("--lesions", type=int, help="In each patient. By default, none to three.")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    totals = {}
    for seed in options.seeds:
        case, result, truth_um = processed(seed, options.lesions, options.cache)
        for outline, gland in (("no", None), ("with", gland_among(case.segments(0.5)))):
            group = f"{'troubled' if seed % 2 else 'clean'}, {outline} outline"
            tally = totals.setdefault(group, (Counter(), []))
            regions = arfi.find_stiff_regions(result, gland)
            score(case, result, truth_um, regions, *tally, f"{seed} {outline} outline")
    for outline in ("no", "with"):
        parts = [each for group, each in totals.items() if group.endswith(f"{outline} outline")]
        both = sum((each[0] for each in parts), Counter()), [d for each in parts for d in each[1]]
        totals[f"all, {outline} outline"] = both
    for group, (counts, dices) in sorted(totals.items()):
        print(f"{group}: {dict(counts)}, median Dice {np.median(dices or np.nan):.2f}")


if __name__ == "__main__":
    main()
