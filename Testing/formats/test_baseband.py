import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, read

from . import truth
from .writers import GEOMETRY, write_native

AXES = ["plane", "frame", "line", "sample"]


def saved(tmp_path, echoes, depth_mm=truth.DEPTH_MM):
    return write_native(tmp_path / "case.h5", iq=truth.pairs(echoes), depth_mm=depth_mm)


@pytest.mark.parametrize("samples_per_period", [1.5, 2, 4, 8])
def test_a_kept_carrier_stops_the_reading_until_it_is_stated(tmp_path, samples_per_period):
    depth_mm = np.arange(96) * 0.154 / samples_per_period
    echoes = truth.analytic_echoes(depth_mm)
    path = saved(tmp_path, echoes, depth_mm)
    with pytest.raises(ArfiError, match=r"far from baseband.*fits carrier_kept = true"):
        read(path)
    iq = truth.all_iq(read(path, carrier_kept=True))
    np.testing.assert_allclose(iq, echoes / truth.carrier(depth_mm), atol=0.5)


def test_a_carrier_that_turns_backwards_names_conjugation(tmp_path):
    depth_mm = truth.DEPTH_MM / 2
    path = saved(tmp_path, truth.analytic_echoes(depth_mm).conj(), depth_mm)
    with pytest.raises(ArfiError, match="conjugate = true and carrier_kept = true"):
        read(path)


def test_baseband_that_is_said_to_keep_its_carrier_is_refused(tmp_path):
    with pytest.raises(ArfiError, match="fits carrier_kept = false"):
        read(saved(tmp_path, truth.baseband()), carrier_kept=True)


@pytest.mark.parametrize("echo_hz", [3.8e6, 5.9e6])
def test_an_echo_off_the_demodulation_frequency_is_accepted(tmp_path, echo_hz):
    iq = truth.analytic_echoes(echo_hz=echo_hz) / truth.carrier()
    np.testing.assert_allclose(truth.all_iq(read(saved(tmp_path, iq))), iq, atol=0.01)


def test_noise_and_holes_do_not_trip_the_check(tmp_path):
    noise = np.random.default_rng(0).normal(size=(5, 6, 8, 96, 2))
    noise[2, :, 3] = np.nan
    iq = truth.all_iq(read(write_native(tmp_path / "case.h5", iq=noise)))
    np.testing.assert_array_equal(np.isnan(iq), np.isnan(noise[..., 0]))


@pytest.mark.parametrize(("rate_hz", "dtype"), [(20e6, "f8"), (40e6, "i2"), (50e6, "u2")])
def test_rf_becomes_the_baseband_that_physics_gives(tmp_path, rate_hz, dtype):
    rf = truth.analytic_echoes(np.arange(0, 4, 770e3 / rate_hz)).real
    np.save(tmp_path / "rf.npy", np.round(rf + 32768 * (dtype == "u2")).astype(dtype))
    options = GEOMETRY | {"depth_mm": None, "first_depth_mm": 0, "sampling_frequency_hz": rate_hz}
    with pytest.raises(ArfiError, match="rf = true"):
        read(tmp_path / "rf.npy", axes=AXES, **options)
    acquisition = read(tmp_path / "rf.npy", axes=AXES, rf=True, **options)
    depth_mm = acquisition.fan.depth_mm
    np.testing.assert_allclose(np.diff(depth_mm), 0.077)
    expected = (truth.analytic_echoes(depth_mm) / truth.carrier(depth_mm))[..., 8:-8]
    error = truth.all_iq(acquisition)[..., 8:-8] - expected
    assert np.linalg.norm(error) < 0.02 * np.linalg.norm(expected)
