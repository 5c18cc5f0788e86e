"""How often CNR's 95% interval holds the true value.

python -m Testing.benchmarks.cnr_coverage fields    # random fields with a known CNR
python -m Testing.benchmarks.cnr_coverage scans     # simulated scans, through the pipeline
"""

import click
import numpy as np
from scipy import fft
from tabulate import tabulate

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib import simulation
from ARFIDisplacementLib.contrast.interval import cnr_interval
from ARFIDisplacementLib.contrast.statistics import compare
from ARFIDisplacementLib.estimators import method_title

# Each part of a field is (its share of the variance, its Gaussian blur in voxels along k, j, i).
SCENES = {
    "independent voxels": {"parts": [(1, (0, 0, 0))]},
    "speckle": {"parts": [(1, (1, 1, 1))]},
    "smoothed": {"parts": [(1, (2, 2, 2))]},
    "heavily smoothed": {"parts": [(1, (3, 3, 3))]},
    "smoothed, no lesion": {"parts": [(1, (2, 2, 2))], "cnr": 0},
    "smoothed, CNR 5": {"parts": [(1, (2, 2, 2))], "cnr": 5},
    "smoothed, skewed": {"parts": [(1, (2, 2, 2))], "skewed": True},
    "streaks along depth": {"parts": [(1, (0.5, 30, 1))]},
    "a stripe for each push": {"parts": [(1, (0.5, 30, 30))]},
    "speckle on patches": {"parts": [(0.5, (0.7, 0.7, 0.7)), (0.5, (3, 3, 3))]},
    "speckle on faint patches": {"parts": [(0.95, (0.5, 0.5, 0.5)), (0.05, (3, 3, 3))]},
    "one slice, smoothed": {"parts": [(1, (0, 2, 2))], "radius": 15, "flat": True},
    "a small lesion": {"parts": [(1, (1, 1, 1))], "radius": 4},
}


def on_random_fields(trials, parts, cnr=1.5, radius=10, flat=False, skewed=False):
    """Our coverage, that of an interval for independent voxels, and our width over the ideal."""
    shape = (1 if flat else 2 * radius + 12, *[2 * radius + 12] * 2)
    offsets = np.indices(shape) - np.reshape(shape, (3, 1, 1, 1)) // 2
    ball = (offsets**2).sum(axis=0) <= radius**2
    frequencies = np.meshgrid(*map(fft.fftfreq, shape), indexing="ij")
    power = 0
    for share, blur in parts:
        part = np.exp(-4 * np.pi**2 * np.tensordot(np.square(blur), np.square(frequencies), 1))
        power = power + share * part / part.mean()
    gain = np.sqrt(power)[..., : shape[2] // 2 + 1].astype(np.float32)

    rng, intervals, estimates = np.random.default_rng(2021), [], []
    for _ in range(trials):
        noise = rng.standard_normal((2, *shape), np.float32)
        fields = fft.irfftn(fft.rfftn(noise, shape) * gain, shape)[:, ball]
        if skewed:
            fields = (np.exp(fields / 2 - 1 / 8) - 1) / np.sqrt(np.exp(1 / 4) - 1)
        lesion, background = 0.6 * fields[0], 0.8 * fields[1] + cnr
        intervals.append(cnr_interval([lesion, background], [ball, ball]))
        noise_rms = np.hypot(lesion.std(), background.std())
        estimates.append((background.mean() - lesion.mean()) / noise_rms)
    low, high = np.transpose(intervals)
    naive_half_width = 1.96 * np.sqrt((1 + cnr**2 * (0.6**4 + 0.8**4) / 2) / ball.sum())
    return (
        np.mean((low <= cnr) & (cnr <= high)),
        np.mean(np.abs(np.subtract(estimates, cnr)) <= naive_half_width),
        np.median(high - np.abs(estimates)) / (1.96 * np.std(estimates)),
    )


def scan(seed):
    """One phantom under new speckle and noise: its contrasts, and the kernel matched to the CNN."""
    case = simulation.sphere_case(
        diameter_mm=6, planes=9, sweep_deg=12.0, lines=136, samples=176,
        track_times_ms=(0.5,), bmode=False, seed=seed, mechanics="prescribed",
    )  # fmt: skip
    result = arfi.process(case.acquisition, method="both", threads=1)
    volumes = {method: result.volume(method) for method in result.methods}
    fixed = arfi.process(case.acquisition, method="loupas", kernel_wavelengths=3, kernel_lines=3)
    volumes["Loupas, 3 wavelengths by 3 lines"] = fixed.volume("loupas")
    return compare(volumes, *case.segments(0.2), interval=True), result.provenance.matched_kernel


def on_scans(contrasts):
    """The CNR of all scans' voxels pooled, how many intervals hold it, and their width."""
    means, stds = np.transpose(
        [[(r.mean, r.std) for r in (each.lesion, each.background)] for each in contrasts], (2, 0, 1)
    )
    variances = np.square(stds).mean(axis=0) + means.var(axis=0)
    true_cnr = np.ptp(means.mean(axis=0)) / np.sqrt(variances.sum())
    low, high = np.transpose([each.cnr_interval or (np.nan, np.nan) for each in contrasts])
    estimates = [each.cnr for each in contrasts]
    return (
        true_cnr,
        np.mean((low <= true_cnr) & (true_cnr <= high)),
        np.nanmedian(high - estimates) / (1.96 * np.std(estimates)),
    )


@click.command()
@click.argument("kind", type=click.Choice(["fields", "scans"]))
@click.option("--trials", type=int, help="[default: 1000 fields, 100 scans]")
def main(kind, trials):
    if kind == "fields":
        rows = [(name, *on_random_fields(trials or 1000, **each)) for name, each in SCENES.items()]
        headers = "Field", "Coverage", "If voxels were independent", "Width over the ideal"
        layouts = "", ".1%", ".0%", ".2f"
    else:
        scans, kernels = zip(*map(scan, range(trials or 100)), strict=True)
        wavelengths, lines = (f"{min(each):g} to {max(each):g}" for each in np.transpose(kernels))
        print(f"The matched kernel ran from {wavelengths} wavelengths, by {lines} lines.\n")
        rows = [(method_title(m), *on_scans([each[m] for each in scans])) for m in scans[0]]
        headers = "Method", "True CNR", "Coverage", "Width over the ideal"
        layouts = "", ".2f", ".0%", ".2f"
    print(tabulate(rows, headers, "github", floatfmt=layouts))


if __name__ == "__main__":
    main()
