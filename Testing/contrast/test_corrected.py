from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ARFIDisplacementLib import Result, write_folder
from ARFIDisplacementLib.core.quantities import MapKey
from Testing.contrast.tissue import painted_result


def layer(points, share):
    return (abs(np.hypot(points[..., 0], points[..., 1]) - 22) < 2.5) & (
        points[..., 2] < 24 * share - 11.9
    )


@pytest.mark.parametrize(
    ("share", "relative"), [(0, 1), (0.3, 0.6), (0.55, 0.7), (0.8, 0.4), (1, 0.55), (0.3, 1.5)]
)
def test_ordinary_tissue_reads_1_and_a_layer_keeps_its_contrast(share, relative):
    result = painted_result(lambda points: np.where(layer(points, share), relative, 1))
    corrected, depth_mm = result.samples("corrected_cnn"), result.fan.depth_mm
    assert corrected[:, 0, abs(depth_mm - 12) < 2].mean() == pytest.approx(relative, rel=0.08)
    ordinary = corrected[:, -1].mean(axis=0)[(abs(depth_mm - 12) > 3) | (share < 1)]
    np.testing.assert_allclose(ordinary, 1, atol=0.1)


def test_the_dips_between_the_foci_of_a_push_are_divided_away():
    def foci(points):
        return 1 + 0.08 * np.cos(2 * np.pi * np.hypot(points[..., 0], points[..., 1]) / 7.5)

    by_depth = painted_result(foci).samples("corrected_cnn").mean(axis=(0, 1))
    np.testing.assert_allclose(by_depth[2:-2], 1, atol=0.02)


def test_tissue_that_the_push_did_not_move_has_no_corrected_value():
    assert np.isnan(painted_result(lambda _: 0, 0.02).samples("corrected_cnn")).all()


def test_a_phantom_is_used_if_the_run_had_one():
    result = painted_result()
    maps = {**result.maps, MapKey("normalized", "cnn"): np.full((1, *result.fan.shape), 0.5)}
    result = replace(result, maps=maps, settings=result.settings.changed(normalize="phantom.h5"))
    assert (result.samples("corrected_cnn") == 0.5).all()


def test_it_takes_no_room_in_the_folder_and_older_results_have_it(tmp_path):
    write_folder(painted_result(), tmp_path)
    assert not list(tmp_path.glob("corrected*"))
    old = Result.load(Path(__file__).parents[1] / "stored/version_1/result.h5")
    assert np.nanmedian(old.volume("corrected_cnn")) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("strength", [0.1, 1, 4])
def test_colours_follow_the_strength_of_the_push(strength):
    result = painted_result(lambda _: strength, 0.2 * strength)
    assert result.limits() == pytest.approx((0, 10 * strength), rel=0.1)
    assert result.limits("corrected") == pytest.approx((0.4, 1.4), abs=0.02)
