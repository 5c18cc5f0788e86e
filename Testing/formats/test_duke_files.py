import numpy as np
import pytest
import scipy.io

from ARFIDisplacementLib import ArfiError, read

from . import truth
from .writers import (
    GEOMETRY,
    write_duke_bmode,
    write_duke_result,
    write_mat,
    write_native,
    write_qiba,
)


def test_a_real_finite_element_result_counts_in_seconds(shared_data):
    path = shared_data / "fem_result.mat"
    case = read(path)
    np.testing.assert_allclose(case.time_ms, [0, 2, 4])
    np.testing.assert_array_equal(case.read_displacement(0), scipy.io.loadmat(path)["arfidata"].T)


@pytest.mark.parametrize("version", ["5", "7.3"])
@pytest.mark.parametrize("correlation", [np.float32(0.8), np.uint8(204)])
def test_a_scanner_result_brings_its_correlation_and_picture(tmp_path, version, correlation):
    picture = np.zeros((4, 3, 2), np.uint8)
    picture[1, 2] = 255
    extras = {"bimg": picture, "blat": np.arange(3.0), "bax": np.arange(4.0)}
    extras["cc_coef"] = np.full((100, 8, 6), correlation)
    values = truth.displacement_um()[3]
    case = read(write_duke_result(tmp_path / "res.mat", values, version, **extras))
    np.testing.assert_array_equal(case.time_ms, truth.TIME_MS)
    np.testing.assert_array_equal(case.read_displacement(0), values)
    np.testing.assert_allclose(case.read_correlation(0), np.full(values.shape, 0.8))
    assert 20 * np.log10(case.bmode.read_envelope(0)[2, 1]) == pytest.approx(50)


def test_single_times_are_read_from_among_the_usable(tmp_path):
    values = np.broadcast_to(np.arange(6.0)[:, None, None], (6, 8, 96))
    case = read(write_duke_result(tmp_path / "res.mat", values), unusable_frames=3)
    assert case.read_displacement(0, [1, 2])[:, 0, 0].tolist() == [1, 3]


def test_a_result_with_a_fourth_axis_needs_its_order(tmp_path):
    path = write_duke_result(tmp_path / "res.mat", truth.displacement_um())
    options = {"angle_deg": truth.ANGLE_DEG, "probe_radius_mm": 10}
    with pytest.raises(ArfiError, match="axes = "):
        read(path, **options)
    case = read(path, axes=["sample", "line", "frame", "plane"], **options)
    np.testing.assert_array_equal(case.read_displacement(3), truth.displacement_um()[3])


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_a_result_by_beam_and_push_gives_the_on_axis_beams(tmp_path, version):
    values = np.random.default_rng(0).random((6, 2, 4, 96), np.float32)  # 2 pushes of 4 beams
    fields = {"lat": truth.LATERAL_MM.reshape(2, 4), "cc_coef": values.T / 2}
    path = write_duke_result(tmp_path / "res.mat", values, version, **fields)
    with pytest.raises(ArfiError, match="on_axis_beams = "):
        read(path)
    case = read(path, on_axis_beams=[2, 3])
    np.testing.assert_array_equal(case.fan.lateral_mm, truth.LATERAL_MM[[1, 2, 5, 6]])
    np.testing.assert_array_equal(case.read_displacement(0), values[:, :, 1:3].reshape(6, 4, 96))
    np.testing.assert_array_equal(case.read_correlation(0), case.read_displacement(0) / 2)


def test_an_encoder_in_radians_leaves_dukes_bmode_in_degrees(tmp_path):
    write_duke_bmode(tmp_path / "b.h5", np.ones((5, 8, 96)), truth.ANGLE_DEG, truth.LATERAL_MM)
    path = write_native(tmp_path / "case.h5", angle_deg=np.radians(truth.ANGLE_DEG))
    case = read(path, angle_unit="rad", bmode="b.h5")
    np.testing.assert_allclose(
        [case.fan.angle_deg, case.bmode.fan.angle_deg], [truth.ANGLE_DEG] * 2
    )


def test_a_result_from_qibas_scripts_counts_in_centimetres(tmp_path):
    variables = {"axial": truth.DEPTH_MM / 10, "lat": truth.LATERAL_MM / 10, "T": truth.TIME_MS}
    variables |= {"arfidata": truth.displacement_um()[3].T, "numrefs": 2, "push_focus": 0.02}
    fan = read(write_mat(tmp_path / "1_fromIQ_arfidata.mat", variables)).fan
    np.testing.assert_allclose(fan.depth_mm, truth.DEPTH_MM)
    np.testing.assert_allclose(fan.lateral_mm, truth.LATERAL_MM)


@pytest.mark.parametrize(
    ("value", "amplitude"), [(-20.0, 0.1), (np.uint8(102), 10), (102.0, 10), (102.5, 102.5)]
)
def test_bmode_in_decibels_or_grey_levels_becomes_linear(tmp_path, value, amplitude):
    image = np.full((5, 8, 96), value)
    path = write_duke_bmode(tmp_path / "b.h5", image, truth.ANGLE_DEG, truth.LATERAL_MM)
    with pytest.raises(ArfiError, match="probe_radius_mm = "):
        read(path)
    envelope = read(path, probe_radius_mm=10).bmode.read_envelope(0)
    np.testing.assert_allclose(envelope, amplitude, rtol=1e-6)


def result_at(tmp_path, t):
    return write_duke_result(tmp_path / "res.mat", np.ones((len(t), 8, 96), "f4"), t=t)


@pytest.mark.parametrize(("step_ms", "count"), [(0.004, 400), (0.002, 900), (0.1, 30), (0.25, 8)])
@pytest.mark.parametrize("per_ms", [1e-3, 1, 1e3])
def test_times_in_any_unit_come_out_in_ms(tmp_path, step_ms, count, per_ms):
    time_ms = step_ms * np.arange(count)
    np.testing.assert_allclose(read(result_at(tmp_path, per_ms * time_ms)).time_ms, time_ms)


def test_times_that_fit_two_units_need_theirs_stated(tmp_path):
    path = result_at(tmp_path, 0.002 * np.arange(40))
    with pytest.raises(ArfiError, match="time_unit = "):
        read(path)
    assert [read(path, time_unit=unit).time_ms[1] for unit in ("ms", "s")] == [0.002, 2]


def test_a_plane_with_an_early_push_has_one_time_fewer(tmp_path):
    values = np.broadcast_to(truth.TIME_MS[:, None, None], (6, 8, 96))
    for plane, first in enumerate([1, 0, 1]):
        write_duke_result(tmp_path / f"res_{plane}.mat", values[first:], t=truth.TIME_MS[first:])
    case = read(tmp_path, angle_deg=[0, 1, 2], probe_radius_mm=10)
    np.testing.assert_array_equal(case.time_ms, truth.TIME_MS[1:])
    for plane in range(3):
        np.testing.assert_array_equal(case.read_displacement(plane), values[1:])
    write_duke_result(tmp_path / "res_2.mat", values[:-1], t=truth.TIME_MS[:-1])
    with pytest.raises(ArfiError, match=r"res_2.*time_ms differs"):
        read(tmp_path, angle_deg=[0, 1, 2], probe_radius_mm=10)


def test_qibas_result_and_its_iq_share_their_time_zero(tmp_path):
    time_ms = np.array([-0.4, -0.2, 0.3, 0.5, 0.7, 0.9])
    variables = {"axial": truth.DEPTH_MM / 10, "lat": truth.LATERAL_MM / 10, "T": time_ms}
    variables |= {"arfidata": truth.displacement_um()[3].T, "numrefs": 2, "push_focus": 0.02}
    result = write_mat(tmp_path / "1_fromIQ_arfidata.mat", variables)
    with pytest.raises(ArfiError, match="push_duration_ms = "):
        read(result)
    np.testing.assert_allclose(read(result, push_duration_ms=0.25).time_ms, time_ms - 0.25)
    iq = write_qiba(tmp_path, 1, truth.baseband()[3], push_cycles=1000, T=time_ms)  # at 4 MHz
    np.testing.assert_allclose([read(result).time_ms, read(iq).time_ms], [time_ms - 0.25] * 2)


def test_bmode_in_positive_decibels_is_never_taken_for_amplitude(tmp_path):
    def envelope(image, **options):
        path = write_duke_bmode(tmp_path / "b.h5", image, truth.ANGLE_DEG, truth.LATERAL_MM)
        with read(path, probe_radius_mm=10, **options) as case:
            return case.bmode.read_envelope(2)

    amplitude = np.random.default_rng(0).rayleigh(200, (5, 8, 96)) + 1
    decibels = 20 * np.log10(amplitude)
    for image in (amplitude, decibels):
        np.testing.assert_allclose(envelope(image), amplitude[2], rtol=1e-5)
    for unclear in (decibels.round(), 4 * (decibels - 46).clip(0)):
        with pytest.raises(ArfiError, match="bmode_scale = "):
            envelope(unclear)
    np.testing.assert_allclose(envelope(decibels.round(), bmode_scale="db"), amplitude[2], 0.06)


@pytest.mark.parametrize(("key", "name"), [("lateral_mm", "lat"), ("depth_mm", "axial")])
def test_a_result_in_cm_is_refused_until_a_factor_is_given(tmp_path, key, name):
    in_mm = GEOMETRY[key]
    path = write_duke_result(tmp_path / "res.mat", truth.displacement_um()[0], **{name: in_mm / 10})
    with pytest.raises(ArfiError, match=f"{key}.*cm, not mm"):
        read(path)
    np.testing.assert_allclose(getattr(read(path, **{key: f"{name} * 10"}).fan, key), in_mm)
