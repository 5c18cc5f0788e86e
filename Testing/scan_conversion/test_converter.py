from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RegularGridInterpolator

from ARFIDisplacementLib import ArfiError
from ARFIDisplacementLib.core.fan import Fan
from ARFIDisplacementLib.scan_conversion import Grid, ScanConverter, nearest_samples, scan_convert

FAN = Fan(np.arange(-30.0, 31, 2), np.linspace(-1, 2, 7), np.linspace(2, 14, 31), 8.0)
seeds = st.integers(0, 2**16)
spacings = st.floats(0.3, 0.9)


@st.composite
def fans(draw):
    """Ascending and uneven, without gaps."""
    rng = np.random.default_rng(draw(seeds))
    steps_deg = draw(st.floats(0.5, 8)) * rng.uniform(0.6, 1.4, draw(st.integers(2, 20)))
    return Fan(
        draw(st.floats(-170, 170)) + steps_deg.cumsum() - steps_deg.sum() / 2,
        draw(st.floats(-9, 9)) + rng.uniform(0.2, 0.8, draw(st.integers(2, 8))).cumsum(),
        draw(st.floats(0.1, 5)) + 0.4 * np.arange(draw(st.integers(2, 25))),
        draw(st.floats(0, 12)),
    )


def random_values(fan):
    return np.random.default_rng(0).uniform(1, 2, fan.shape).astype(np.float32)


def polar(volume):
    """Each voxel's angle, lateral position and radius."""
    right, anterior, superior = volume.points_ras(np.ones(volume.array.shape, bool)).T
    found = np.degrees(np.arctan2(right, anterior)), superior, np.hypot(right, anterior)
    return [values.reshape(volume.array.shape) for values in found]


def assert_same(volume, expected):
    np.testing.assert_allclose(volume.ijk_to_ras, expected.ijk_to_ras, atol=1e-9)
    np.testing.assert_allclose(volume.array, expected.array, atol=1e-4)


@given(fans(), spacings)
def test_it_agrees_with_scipy_inside_the_fan_and_is_nan_outside(fan, spacing_mm):
    values = random_values(fan)
    converter = ScanConverter(fan, Grid.around([fan], spacing_mm))
    volume = converter(values)
    angle_deg, lateral_mm, radius_mm = polar(volume)
    start_deg = fan.angle_deg[0] - 1
    at = (angle_deg - start_deg) % 360 + start_deg, lateral_mm, radius_mm - fan.probe_radius_mm
    axes = fan.angle_deg, fan.lateral_mm, fan.depth_mm
    expected = RegularGridInterpolator(axes, values, bounds_error=False)(at)
    on_border = np.any(
        [abs(x - axis[end]) < 1e-3 for x, axis in zip(at, axes, strict=True) for end in (0, -1)], 0
    )
    np.testing.assert_allclose(volume.array[~on_border], expected[~on_border], atol=1e-3)
    np.testing.assert_array_equal(converter.inside, np.isfinite(volume.array))


@given(fans(), spacings)
def test_the_grid_holds_every_sample(fan, spacing_mm):
    angle_rad, radius_mm = np.radians(fan.angle_deg)[:, None], fan.probe_radius_mm + fan.depth_mm
    samples_ras = radius_mm * np.sin(angle_rad), radius_mm * np.cos(angle_rad), fan.lateral_mm
    for axis_mm, at_mm in zip(Grid.around([fan], spacing_mm).axes_ras, samples_ras, strict=True):
        assert axis_mm[0] - 0.501 * spacing_mm <= at_mm.min()
        assert at_mm.max() <= axis_mm[-1] + 0.501 * spacing_mm


@given(fans(), seeds)
def test_the_order_of_planes_lines_and_depths_does_not_matter(fan, seed):
    rng, values = np.random.default_rng(seed), random_values(fan)
    planes, lines = rng.permutation(fan.shape[0]), rng.permutation(fan.shape[1])
    shuffled = Fan(
        fan.angle_deg[planes], fan.lateral_mm[lines], fan.depth_mm[::-1], fan.probe_radius_mm
    )
    assert_same(
        scan_convert(values[planes][:, lines, ::-1], shuffled, 0.5), scan_convert(values, fan, 0.5)
    )


@given(fans(), seeds)
def test_repeated_angles_and_whole_turns_change_nothing(fan, seed):
    rng, values = np.random.default_rng(seed), random_values(fan)
    planes = np.arange(fan.shape[0]).repeat(rng.integers(1, 5, fan.shape[0]))
    turned = replace(fan, angle_deg=fan.angle_deg[planes] + 360 * rng.integers(-1, 2, len(planes)))
    assert_same(scan_convert(values[planes], turned, 0.5), scan_convert(values, fan, 0.5))


@given(fans())
def test_opposite_angles_give_the_mirror_image(fan):
    values = random_values(fan)
    mirrored = scan_convert(values, replace(fan, angle_deg=-fan.angle_deg), 0.5)
    expected = scan_convert(values, fan, 0.5).array[..., ::-1]
    np.testing.assert_allclose(mirrored.array, expected, atol=1e-3)


def test_repeats_are_averaged_and_fill_each_others_holes():
    twice = replace(FAN, angle_deg=FAN.angle_deg.repeat(2), lateral_mm=FAN.lateral_mm.repeat(2))
    values = np.ones(twice.shape)
    values[1::2] = 3
    values[:, ::2, 10:20] = np.nan
    assert_same(scan_convert(values, twice), scan_convert(np.full(FAN.shape, 2), FAN))


def test_pauses_with_a_jittering_encoder_open_no_gaps():
    jitter_deg = np.random.default_rng(0).normal(0, 0.02, 6 * FAN.shape[0])
    paused = replace(FAN, angle_deg=FAN.angle_deg.repeat(6) + jitter_deg)
    volume = scan_convert(np.ones(paused.shape), paused)
    angle_deg, _, radius_mm = polar(volume)
    assert np.isfinite(volume.array[(abs(angle_deg) < 29) & (abs(radius_mm - 16) < 5)]).all()


@given(st.integers(2, 14), st.integers(3, 14), st.sampled_from([0, 180, 360]))
def test_a_gap_in_the_sweep_is_left_empty(first, count, middle_deg):
    whole = replace(FAN, angle_deg=(FAN.angle_deg + middle_deg) % 360)
    kept = np.delete(np.arange(FAN.shape[0]), np.s_[first : first + count])
    values, grid = random_values(FAN), Grid.around([whole], 0.5)
    volume = ScanConverter(replace(whole, angle_deg=whole.angle_deg[kept]), grid)(values[kept])
    angle_deg = (polar(volume)[0] - middle_deg + 180) % 360 - 180
    in_gap = (angle_deg > FAN.angle_deg[first - 1] + 1e-3) & (
        angle_deg < FAN.angle_deg[first + count] - 1e-3
    )
    expected = np.where(in_gap, np.nan, ScanConverter(whole, grid)(values).array)
    np.testing.assert_allclose(volume.array, expected, atol=1e-4)


def test_one_missing_plane_is_bridged():
    fan = replace(FAN, angle_deg=np.delete(FAN.angle_deg, 9))
    assert_same(scan_convert(np.ones(fan.shape), fan), scan_convert(np.ones(FAN.shape), FAN))


def test_a_full_turn_has_no_seam():
    fan = replace(FAN, angle_deg=np.arange(0.0, 361, 5))
    volume = scan_convert(np.ones(fan.shape), fan, 0.5)
    assert volume.array.shape[1:] == (89, 89)
    assert np.isfinite(volume.array[abs(polar(volume)[2] - 16) < 6]).all()


@pytest.mark.parametrize("angle_deg", [0, 17, 45, 90, 200])
def test_a_single_plane_is_one_voxel_thick_and_has_no_holes(angle_deg):
    fan = replace(FAN, angle_deg=np.array([angle_deg], float))
    volume = scan_convert(np.broadcast_to(fan.depth_mm, fan.shape), fan, 0.2)
    found_deg, _, radius_mm = polar(volume)
    off_plane_mm = abs(radius_mm * np.sin(np.radians(found_deg - angle_deg)))
    has_value = np.isfinite(volume.array)
    assert off_plane_mm[has_value].max() <= 0.101
    assert has_value[(off_plane_mm < 0.099) & (abs(radius_mm - 16) < 5.9)].all()
    np.testing.assert_allclose(volume.array[has_value], radius_mm[has_value] - 8, atol=1e-3)


def test_a_single_line_is_one_slice():
    fan = replace(FAN, lateral_mm=np.array([0.33]))
    volume = scan_convert(np.ones(fan.shape), fan, 0.2)
    assert volume.array.shape[0] == 1
    assert np.isfinite(volume.array).mean() > 0.5


def test_a_sample_without_a_value_empties_only_the_voxels_that_draw_on_it():
    values = np.ones(FAN.shape)
    values[20, 2, 15] = np.nan
    volume, whole = scan_convert(values, FAN, 0.1), scan_convert(np.ones(FAN.shape), FAN, 0.1)
    angle_deg, lateral_mm, radius_mm = polar(volume)
    is_near = (abs(angle_deg - 10) < 2) & (abs(lateral_mm) < 0.499) & (abs(radius_mm - 16) < 0.3999)
    np.testing.assert_array_equal(np.isnan(volume.array), np.isnan(whole.array) | is_near)


def test_a_point_finds_its_own_sample_and_one_outside_finds_none():
    reversed_fan = replace(FAN, angle_deg=FAN.angle_deg[::-1])
    inside = 16 * np.sin(np.radians(10)), 16 * np.cos(np.radians(10)), 0.6
    found = nearest_samples(reversed_fan, np.array([inside, (0, 5, 0), (0, 16, 9)]), 0.2)
    assert found.tolist() == [[10, 3, 15]]


@pytest.mark.parametrize("spacing_mm", [0.002, 1e-300])
def test_a_grid_past_the_limit_is_refused_with_a_spacing_that_fits(spacing_mm):
    with pytest.raises(ArfiError, match="the limit is 400,000,000") as error:
        Grid.around([FAN], spacing_mm)
    assert np.prod(Grid.around([FAN], float(str(error.value).split()[-3])).shape) > 1e8


def test_values_of_another_shape_are_refused():
    with pytest.raises(ArfiError, match="do not fit"):
        scan_convert(np.ones((2, 3, 4)), FAN)


@given(seed=st.integers(0, 99))
def test_a_voxel_has_a_cause_exactly_where_it_has_no_estimate(seed):
    rng = np.random.default_rng(seed)
    fan = Fan(rng.choice(np.arange(-9.0, 9), 20), np.arange(6) * 0.3, np.arange(12) * 0.2, 10.0)
    codes = rng.choice([0, 2, 5], fan.shape, p=[0.9, 0.05, 0.05]).astype(np.float32)
    converter = ScanConverter(fan, Grid.around([fan], 0.25))
    missing = np.isnan(converter(np.where(codes, np.nan, 1)).array)
    converted = converter.codes(codes).array
    np.testing.assert_array_equal(converted != 0, missing)
    assert set(converted[converter.inside]) <= {0, 2, 5}
