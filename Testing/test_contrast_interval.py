"""Coverage, on random fields whose CNR is known. Run this file to print the manual's table."""

import numpy as np
import pytest
from scipy import fft

from ARFIDisplacementLib.contrast_interval import cnr_interval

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


def simulate(trials, parts, cnr=1.5, radius=10, flat=False, skewed=False):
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


@pytest.mark.parametrize(
    "scene",
    ["independent voxels", "speckle", "smoothed", "streaks along depth", "one slice, smoothed"],
)
def test_the_interval_covers_the_true_cnr_without_being_needlessly_wide(scene):
    coverage, naive_coverage, width = simulate(200, **SCENES[scene])
    assert 0.91 <= coverage < 1
    assert width < 1.6
    assert naive_coverage < 0.5 or scene == "independent voxels"


def test_a_handful_of_voxels_gives_no_interval():
    values = np.random.default_rng(0).random((2, 8))
    assert cnr_interval(values, np.ones((2, 2, 2, 2), bool)) is None


def test_a_trend_across_the_regions_still_gives_an_interval():
    ramp = np.indices((12, 12, 12))[1].ravel() / 12
    low, high = cnr_interval([ramp, ramp + 2], np.ones((2, 12, 12, 12), bool))
    assert 0 < low < 2 / np.hypot(ramp.std(), ramp.std()) < high


if __name__ == "__main__":
    for name, scene in SCENES.items():
        print("| {} | {:.1%} | {:.0%} | {:.2f} |".format(name, *simulate(2000, **scene)))
