import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from ARFIDisplacementLib import ArfiError, read

from . import truth
from .writers import GEOMETRY, write_native

AXES = ["plane", "frame", "line", "sample"]
FINE_MM = np.arange(384) * 0.077 / 4  # Eight samples per period.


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


def rf_case(tmp_path, rf, /, **changes):
    np.save(tmp_path / "rf.npy", rf)
    options = GEOMETRY | {"depth_mm": FINE_MM, "axes": AXES, "rf": True}
    return read(tmp_path / "rf.npy", **options | changes)


@pytest.mark.parametrize(("tone_hz", "stated_hz"), [(0.8e6, 5e6), (9.2e6, 5e6), (9.6e6, 6.2e6)])
def test_what_lies_outside_the_echos_band_is_removed_from_rf(tmp_path, tone_hz, stated_hz):
    rf = truth.analytic_echoes(FINE_MM).real
    phases = np.random.default_rng(0).uniform(0, 7, (*rf.shape[:3], 1))
    tone = 0.5 * rf.std() * np.cos(2 * np.pi * tone_hz * FINE_MM / 770e3 + phases)
    clean, spoiled = (
        truth.all_iq(rf_case(tmp_path, each, demodulation_frequency_hz=stated_hz))[..., 8:-8]
        for each in (rf, rf + tone)
    )
    assert np.linalg.norm(spoiled - clean) < 0.05 * np.linalg.norm(clean)


@pytest.mark.parametrize("stated_hz", [2e6, 2.8e6, 12e6])
def test_rf_far_from_its_stated_frequency_is_refused(tmp_path, stated_hz):
    with pytest.raises(ArfiError, match="demodulation_frequency_hz"):
        rf_case(tmp_path, truth.analytic_echoes(FINE_MM).real, demodulation_frequency_hz=stated_hz)


@pytest.mark.parametrize("is_rf", [True, False])
def test_samples_that_clipped_with_their_carrier_are_nan(tmp_path, is_rf):
    echoes = truth.analytic_echoes(FINE_MM)
    echoes[:, :, 2] *= 12
    for limit, lines in ((16384, [2]), (2**20, [])):
        stored = truth.pairs(echoes).round().clip(-limit, limit - 1)
        if is_rf:
            case = rf_case(tmp_path, stored[..., 0])
        else:
            case = rf_case(tmp_path, stored, rf=None, carrier_kept=True, axes=[*AXES, "iq"])
        unknown = np.isnan(truth.all_iq(case))
        assert np.flatnonzero(unknown.any(axis=(0, 1, 3))).tolist() == lines
        at_limit = (np.abs(stored[..., 0]) >= limit - 1)[..., :: 4 if is_rf else 1]
        assert unknown[at_limit].all()


@pytest.mark.parametrize("spacing_mm", [0.03, 0.1, 0.3, 0.6])
@pytest.mark.parametrize("beam_sigma_mm", [0.1, 0.3])
def test_speckle_tells_lines_in_cm_from_lines_that_are_close(tmp_path, spacing_mm, beam_sigma_mm):
    rng = np.random.default_rng(2)
    speckle = gaussian_filter1d(rng.normal(size=(64, 96, 2)), beam_sigma_mm / spacing_mm, axis=0)
    iq = speckle / speckle.std() + 0.3 * rng.normal(size=(5, 6, 64, 96, 2))
    path = write_native(tmp_path / "case.h5", iq=iq, lateral_mm=spacing_mm * np.arange(64))
    assert read(path).fan.shape[1] == 64
    if spacing_mm >= 0.1:
        with pytest.raises(ArfiError, match=r"lateral_mm.*cm, not mm"):
            read(path, lateral_mm=spacing_mm / 10 * np.arange(64))
