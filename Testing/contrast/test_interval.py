import numpy as np
import pytest

from ARFIDisplacementLib.contrast.interval import cnr_interval
from Testing.benchmarks.cnr_coverage import SCENES, on_random_fields


@pytest.mark.parametrize(
    "scene",
    ["independent voxels", "speckle", "smoothed", "streaks along depth", "one slice, smoothed"],
)
def test_the_interval_covers_the_true_cnr_without_being_needlessly_wide(scene):
    coverage, naive_coverage, width = on_random_fields(200, **SCENES[scene])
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
