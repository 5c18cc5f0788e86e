from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import convolve1d

from ARFIDisplacementLib.core.sampling import Sampling
from ARFIDisplacementLib.estimators.kernels import box_sum, patch_sum
from ARFIDisplacementLib.estimators.loupas import angle, correlation
from ARFIDisplacementLib.estimators.shift import undo_shift
from Testing.estimators.speckle import INNER, RATES, estimate, shifted
from Testing.pipeline.ensemble.echoes import noise


@pytest.mark.parametrize("shift_um", [-20, 0.5, 5])
@pytest.mark.parametrize("echo_share", [0.9, 1, 1.1])
def test_a_known_shift_returns_within_a_percent(shift_um, echo_share):
    found_um = estimate(shifted(shift_um, snr_db=60, echo_share=echo_share), "loupas")
    assert found_um[INNER].mean() == pytest.approx(shift_um, rel=0.01)


def test_it_agrees_with_ustb():
    """USTB takes I/Q that still has its carrier, and gates of even sizes."""
    pytest.importorskip("ustb")
    from pyuff_ustb import LinearScan
    from ustb.beamformed_data import BeamformedData
    from ustb.postprocess import ModifiedAutocorrelationDisplacementEstimation

    lines, samples, per_period = 12, 400, 4
    rates = {"sampling_frequency_hz": per_period * 5e6}
    frames = shifted(6, lines=lines, samples=samples, snr_db=35, echo_share=0.9, **rates)
    with_carrier = frames * np.exp(2j * np.pi * np.arange(samples) / per_period)
    depth_m = np.arange(samples) * 1540 / (2 * per_period * 5e6)
    scan = LinearScan(x_axis=1.6e-4 * np.arange(lines), z_axis=depth_m)
    step = ModifiedAutocorrelationDisplacementEstimation()
    step.input = BeamformedData(
        scan, np.moveaxis(with_carrier[[0, 1, 1]], 0, -1).reshape(-1, 1, 1, 3)
    )
    step.channel_data, step.packet_size, step.z_gate = SimpleNamespace(sound_speed=1540), 2, 24
    theirs_um = 1e6 * step.go().data[:, 0, 0, 0].reshape(lines, samples)

    ours_um = estimate(frames, "loupas", kernel_wavelengths=3, kernel_lines=2, **rates)
    theirs_um, ours_um = theirs_um[1:-1, 20:-20], ours_um[1:-1, 20:-20]
    assert ours_um.mean() == pytest.approx(theirs_um.mean(), rel=0.002)
    assert (
        np.corrcoef(ours_um.ravel(), theirs_um.ravel())[0, 1] > 0.8
    )  # Theirs is half a sample off.
    assert np.std(ours_um - theirs_um) < 0.01 * 6


@given(st.integers(0, 999), st.floats(0, 1))
def test_it_is_bounded_even_in_noise_and_silence(seed, silent_share):
    rng = np.random.default_rng(seed)
    frames = noise(rng, (2, 4, 50)) * (rng.random((4, 50)) > silent_share)
    half_wavelength_um = 154
    assert np.abs(estimate(frames, "loupas")).max() <= half_wavelength_um * 1.0001


@pytest.mark.parametrize("snr_db", [0, 10, 20])
def test_correlation_is_the_share_of_the_power_that_is_echo(snr_db):
    frames = shifted(0, snr_db=snr_db)
    found = correlation(*frames, Sampling(**RATES), kernel_wavelengths=30, kernel_lines=15)
    assert found.mean() == pytest.approx(1 / (1 + 10 ** (-snr_db / 10)), abs=0.02)


@given(st.integers(1, 40), st.floats(1, 30), st.sampled_from([0, 1]))
def test_a_box_sum_is_a_convolution(count, length, axis):
    values, length = np.random.default_rng(count).random((count, count)), round(length, 3)
    box = np.clip(length / 2 + 0.5 - np.abs(np.arange(-16, 17)), 0, 1)
    expected = convolve1d(values, box, axis, mode="constant")
    np.testing.assert_allclose(box_sum(values, length, axis), expected)


@given(st.integers(1, 12), st.integers(1, 12), st.floats(1, 15), st.floats(1, 15))
def test_a_patch_sum_is_two_box_sums_in_each_image(line_count, sample_count, lines, samples):
    values = np.random.default_rng(line_count).random((2, line_count, sample_count))
    expected = [box_sum(box_sum(image, lines, 0), samples, 1) for image in values]
    np.testing.assert_allclose(patch_sum(values, lines, samples), expected)


@given(st.floats(-400, 400))
def test_undoing_a_shift_gives_the_reference_back(shift_um):
    reference, tracked = shifted(shift_um, lines=4, snr_db=200)
    restored = undo_shift(tracked, shift_um, Sampling(**RATES))
    assert np.std((restored - reference)[INNER]) < 0.03


def test_the_angle_is_numpys_in_every_quadrant_and_on_the_axes():
    parts = np.array([-1e12, -3, -1e-12, 0, 1e-12, 0.5, 1e12, np.nan], np.float32)
    values = parts[:, None] + 1j * parts
    assert angle(values).dtype == np.float32
    np.testing.assert_allclose(angle(values), np.angle(values), atol=1e-6)
