from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from scipy.stats import norm

from ARFIDisplacementLib.contrast.statistics import compare, measure
from ARFIDisplacementLib.core.errors import ArfiError
from ARFIDisplacementLib.core.region import Segment, region_on
from ARFIDisplacementLib.core.volume import Volume

SHAPE = (20, 30, 40)
GRID = np.array([[0.5, 0, 0, -10], [0, 0.5, 0, 4], [0, 0, 0.5, -5], [0, 0, 0, 1]])
LEFT, RIGHT = np.s_[:, :, :20], np.s_[:, :, 20:]


def block(name, box, grid=GRID):
    mask = np.zeros(SHAPE, bool)
    mask[box] = True
    return Segment(name, mask, grid)


def two_tissues(lesion=(2.0, 0.6), background=(5.0, 0.8), seed=0):
    rng, array = np.random.default_rng(seed), np.empty(SHAPE, np.float32)
    array[LEFT] = rng.normal(*lesion, array[LEFT].shape)
    array[RIGHT] = rng.normal(*background, array[RIGHT].shape)
    return Volume(array, GRID)


def halves(volume):
    return measure(volume, block("Lesion", LEFT), block("Healthy", RIGHT))


def test_cnr_and_contrast_of_a_stiff_lesion():
    found = halves(two_tissues())
    assert found.cnr == pytest.approx(3.0, rel=0.02)
    assert found.contrast == pytest.approx(-0.6, rel=0.01)
    assert (found.lesion.mean, found.lesion.std) == pytest.approx((2.0, 0.6), rel=0.02)
    assert found.lesion.volume_mm3 == pytest.approx(10 * 15 * 10)
    assert found.lesion.measured_share == 1


@pytest.mark.parametrize("shift", [0.0, 1.0, 3.0, 30.0])
def test_generalized_cnr_is_the_gaussians_lack_of_overlap_despite_an_outlier(shift):
    volume = two_tissues((0, 1), (shift, 1))
    volume.array[0, 0, 0] = -1e6
    assert halves(volume).gcnr == pytest.approx(2 * norm.cdf(shift / 2) - 1, abs=0.04)


def test_regions_without_spread_have_infinite_or_no_contrast():
    assert halves(two_tissues((1, 0), (2, 0))).cnr == np.inf
    assert halves(two_tissues((1, 0), (1, 0))).cnr == 0


def test_methods_are_compared_on_the_voxels_valid_in_all():
    holed, spoilt = two_tissues(), two_tissues()
    holed.array[:5], spoilt.array[:5] = np.nan, 100
    found = compare({"a": holed, "b": spoilt}, block("Lesion", LEFT), block("Healthy", RIGHT))
    assert found["a"] == found["b"]
    assert found["b"].lesion.measured_share == pytest.approx(0.75)


def test_the_part_beyond_the_volume_lowers_the_share():
    shifted = GRID.copy()
    shifted[0, 3] -= 2.5
    found = measure(two_tissues(), block("Lesion", LEFT, shifted), block("Healthy", RIGHT))
    assert found.lesion.measured_share == pytest.approx(0.75)
    assert found.lesion.volume_mm3 == pytest.approx(1500)


@pytest.mark.parametrize(
    ("lesion", "cause"),
    [
        (block("Lesion", np.s_[:0]), "is empty"),
        (block("Lesion", LEFT, GRID + np.eye(4, k=3) * 500), "covers no voxel"),
        (block("Lesion", np.s_[0]), "no estimate"),
        (block("Lesion", RIGHT), "wholly inside"),
    ],
)
def test_a_region_that_cannot_be_measured_is_an_error(lesion, cause):
    volume = two_tissues()
    volume.array[0] = np.nan
    with pytest.raises(ArfiError, match=f"{cause}"):
        measure(volume, lesion, block("Healthy", RIGHT))


def on_grid(segment):
    region, mask = region_on(segment, SHAPE, GRID), np.zeros(SHAPE, bool)
    mask[region.box] = region.mask
    return mask


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.tuples(*[st.floats(0.2, 3)] * 3))
def test_any_oblique_grid_gives_each_voxel_its_nearest_neighbour(seed, spacing_mm):
    rng, own = np.random.default_rng(seed), np.eye(4)
    own[:3, :3] = Rotation.from_quat(rng.normal(size=4)).as_matrix() * spacing_mm
    own[:3, 3] = rng.uniform([-10, 4, -5], [10, 19, 5])
    mask = rng.random((5, 6, 7)) < 0.5

    k, j, i = np.indices(SHAPE).reshape(3, -1)
    exact = (np.linalg.inv(own) @ GRID @ [i, j, k, np.ones_like(i)])[2::-1].T
    nearest = exact.round().astype(int)
    inside = ((nearest >= 0) & (nearest < mask.shape)).all(axis=1)
    expected = inside & mask[tuple((nearest * inside[:, None]).T)]
    clear = (np.abs(exact - nearest) < 0.499).all(axis=1)
    assert np.array_equal(on_grid(Segment("", mask, own)).ravel()[clear], expected[clear])


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_voxel_order_changes_nothing_even_where_centres_lie_on_faces(order):
    mask = np.random.default_rng(0).random((6, 7, 8)) < 0.5
    coarse = GRID @ np.diag([2, 2, 2, 1])
    reverse = np.diag([-1.0, -1, -1, 1])
    reverse[:3, 3] = np.array(mask.shape[::-1]) - 1
    columns = [2 - axis for axis in order[::-1]] + [3]
    stored = Segment("", np.flip(mask).transpose(order), (coarse @ reverse)[:, columns])
    assert np.array_equal(on_grid(stored), on_grid(Segment("", mask, coarse)))


def test_a_slice_keeps_the_layer_that_its_plane_cuts():
    region = region_on(block("", np.s_[2:9, 3:7, 4:10]), SHAPE, GRID)
    layer = region.in_slice((0, 0, -3.1), (0, 0, -1))
    assert layer.mask.sum() == 4 * 6
    assert layer.centre_ras == pytest.approx([-6.75, 6.25, -3.0])


@given(width=st.integers(1, 20), seed=st.integers(0, 9))
def test_a_background_is_measured_without_the_lesion_in_it(width, seed):
    volume = two_tissues(seed=seed)
    overlapping = block("Healthy", np.s_[:, :, 20 - width :])
    found, expected = measure(volume, block("Lesion", LEFT), overlapping), halves(volume)
    assert vars(found.background) == pytest.approx(vars(expected.background))
    assert found.cnr == expected.cnr


@pytest.mark.parametrize("role", ["Lesion", "Healthy"])
def test_a_region_needs_half_of_its_voxels(role):
    volume = two_tissues()
    values = volume.array[LEFT if role == "Lesion" else RIGHT]
    values[:10] = np.nan
    assert halves(volume).cnr == pytest.approx(3, rel=0.05)
    values[10, 0, 0] = np.nan
    with pytest.raises(ArfiError, match=f"'{role}' has no CNR: only 49%"):
        halves(volume)
