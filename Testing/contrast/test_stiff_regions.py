import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import distance_transform_edt

from ARFIDisplacementLib import ArfiError, find_stiff_regions, read_segmentation
from ARFIDisplacementLib.contrast.gland_outline import gland_among
from ARFIDisplacementLib.contrast.stiff_regions import stiff_region_at
from ARFIDisplacementLib.contrast.stiffness_map import _distance_mm
from ARFIDisplacementLib.formats.segmentation import write_segmentation
from Testing.contrast.tissue import ellipsoid, focal_gain_um, painted_result, within

SHALLOW, DEEP = (5, 16, -4), (-9, 30, 4)


def two_lesions(points):
    return np.select([within(points, SHALLOW, 3), within(points, DEEP, (5, 4, 4))], [0.7, 0.5], 1)


@pytest.fixture(scope="module")
def result():
    return painted_result(two_lesions)


def test_regions_are_found_at_any_depth_with_their_size_and_the_clearest_first(result):
    deep, shallow = find_stiff_regions(result)
    np.testing.assert_allclose([deep.centre_ras, shallow.centre_ras], [DEEP, SHALLOW], atol=0.5)
    assert (deep.contrast, shallow.contrast) == pytest.approx((-0.5, -0.3), abs=0.05)
    assert deep.other_side_contrast == pytest.approx(-0.5, abs=0.05)
    assert (deep.longest_diameter_mm, shallow.longest_diameter_mm) == pytest.approx(
        (10, 6), abs=1.2
    )
    assert deep.volume_mm3 == pytest.approx(4 / 3 * np.pi * 80, rel=0.25)


@pytest.mark.parametrize(
    "relative",
    [
        lambda p: 1,
        lambda p: np.where(within(p, DEEP, 5), 1.6, 1),
        lambda p: np.where(within(p, DEEP, 5), np.nan, 1),
        lambda p: np.where(
            (abs(p[..., 0] / p[..., 1] - 0.3) < 0.12) & (abs(p[..., 2]) < 3), 0.5, 1
        ),
    ],
    ids=["noise", "soft", "cyst", "poor contact"],
)
def test_nothing_else_is_listed(relative):
    assert find_stiff_regions(painted_result(relative, noise_um=1.0)) == []


def test_a_stripe_of_leftover_motion_is_not_listed_where_the_push_is_weak():
    def stripe(p):
        across = np.exp(-((np.arctan2(p[..., 0], p[..., 1]) / 0.3) ** 2) - (p[..., 2] / 3) ** 2)
        return 1 - 1.1 * across / focal_gain_um(np.hypot(p[..., 0], p[..., 1]) - 10)

    assert find_stiff_regions(painted_result(stripe)) == []


def test_regions_on_both_sides_do_not_hide_each_other():
    both = painted_result(lambda p: np.where(within(abs(p), (10, 24, 0), 4), 0.6, 1))
    assert sorted(round(each.centre_ras[0]) for each in find_stiff_regions(both)) == [-10, 10]


@pytest.mark.parametrize("angle_deg", [0, -17])
def test_a_single_plane_is_searched_too(angle_deg):
    centre = 26 * np.sin(np.radians(angle_deg)), 26 * np.cos(np.radians(angle_deg)), 2
    plane = painted_result(lambda p: np.where(within(p, centre, 4), 0.6, 1), angle_deg=[angle_deg])
    (found,) = find_stiff_regions(plane)
    np.testing.assert_allclose(found.centre_ras, centre, atol=0.6)


def test_only_the_gland_is_searched_and_it_must_lie_in_the_sweep(result):
    (found,) = find_stiff_regions(
        result, gland_among([ellipsoid("Gland", (0, 18, -3), (15, 7, 12))])
    )
    assert str(found.place) == "right mid posterior"
    with pytest.raises(ArfiError, match="covers no measured tissue"):
        find_stiff_regions(result, gland_among([ellipsoid("Gland", (-25, 9, 0), 4)]))


def test_a_click_outlines_the_region_under_it_and_nothing_in_ordinary_tissue(result):
    clicked = stiff_region_at(result, np.add(DEEP, (3.5, 1, 0)))
    np.testing.assert_allclose(clicked.centre_ras, DEEP, atol=0.5)
    for point_ras, cause in [((10, 30, 4), "not stiffer"), ((0, 2, 0), "no estimate")]:
        with pytest.raises(ArfiError, match=cause):
            stiff_region_at(result, point_ras)


def test_the_command_writes_segments_that_are_measured_against_their_mirror_images(
    result, run_arfi, tmp_path
):
    result.save(tmp_path / "result.h5")
    out, gland = tmp_path / "found.seg.nrrd", tmp_path / "gland.nrrd"
    write_segmentation([ellipsoid("1", (0, 25, 0), (20, 14, 15))], gland)
    listed = json.loads(run_arfi("find", tmp_path, "--out", out, "--gland", gland, "--json").stdout)
    assert [each["place"]["side"] for each in listed] == ["left", "right"]
    assert [each.name for each in read_segmentation(out).segments] == [e["name"] for e in listed]
    words = "--lesion", "Stiff region 1", "--background", "mirror", "--gland", gland, "--json"
    measured = json.loads(run_arfi("cnr", tmp_path, out, *words).stdout)
    assert measured["corrected"]["contrast"] == pytest.approx(-0.5, abs=0.03)
    assert measured["lesion_depth_mm"] == pytest.approx(measured["background_depth_mm"], abs=0.1)
    assert (measured["caution"], measured["place"]["half"]) == ("", "anterior")
    assert "input" in run_arfi("find", tmp_path, "--out", gland, "--gland", gland).stderr


def test_the_command_lists_nothing_where_nothing_stands_out(run_arfi, tmp_path):
    painted_result().save(tmp_path / "result.h5")
    done = run_arfi("find", tmp_path, "--out", tmp_path / "found.seg.nrrd", "--json")
    assert json.loads(done.stdout) == []
    assert (tmp_path / "found.seg.nrrd").exists()


@given(st.integers(1, 4), st.integers(1, 12), st.integers(2, 40), st.sampled_from([0, 0.5, 1]))
def test_a_sweep_of_any_size_and_with_any_gaps_can_be_searched(planes, lines, samples, gaps):
    whole, rng = painted_result(angle_deg=np.arange(planes) * 3), np.random.default_rng(samples)
    fan = replace(
        whole.fan, lateral_mm=whole.fan.lateral_mm[:lines], depth_mm=whole.fan.depth_mm[:samples]
    )
    values = np.where(rng.random(fan.shape) < gaps, np.nan, rng.normal(3, 3, fan.shape))
    small = replace(whole, fan=fan, maps=dict.fromkeys(whole.maps, np.float32([values])))
    assert all(each.segment.mask.any() and each.contrast < 0 for each in find_stiff_regions(small))
    assert np.less(*small.limits("corrected"))


def test_distances_within_reach_are_scipys():
    mask = np.random.default_rng(0).random((5, 30, 40)) < 0.001
    expected_mm, found_mm = distance_transform_edt(~mask, 0.5), _distance_mm(mask, 4.0)
    assert 0.2 < (expected_mm <= 4).mean() < 0.8
    np.testing.assert_allclose(np.minimum(found_mm, 4.01), np.minimum(expected_mm, 4.01), 1e-6)
