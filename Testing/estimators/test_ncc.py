"""NCC against the textbook one, on RF."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import resample

from Testing.estimators.speckle import INNER, banded, estimate, shifted


def on_rf(frames, kernel_samples, centre, factor=40):
    """Upsample, remodulate, correlate at every lag, and fit a parabola to the highest."""
    fine = resample(frames, factor * frames.shape[-1], axis=-1)
    reference, tracked = (fine * np.exp(2j * np.pi * np.arange(fine.shape[-1]) / factor)).real
    window = factor * centre + np.arange(factor * kernel_samples) - factor * kernel_samples // 2
    lags = np.arange(-factor // 2, factor // 2 + 1)
    moved = tracked[:, window + lags[:, None]]
    rho = np.einsum("ls,lks->lk", reference[:, window], moved) / np.linalg.norm(moved, axis=-1)
    best = rho.argmax(axis=1)
    before, peak, after = (rho[np.arange(len(rho)), best + side] for side in (-1, 0, 1))
    return (lags[best] + (before - after) / (2 * (before - 2 * peak + after))) * 154 / factor


def test_it_follows_the_correlation_of_rf_line_by_line():
    frames, _ = banded(9, 10, 7, lines=200, snr_db=35)
    found_um = estimate(frames, "ncc", kernel_wavelengths=7.5)[:, 80]
    expected_um = on_rf(frames, 15, 80)
    assert np.std(found_um - expected_um) < 0.2 * np.std(expected_um)
    assert found_um.mean() == pytest.approx(expected_um.mean(), rel=0.01)


@given(shift_um=st.floats(-60, 60), echo_share=st.floats(0.85, 1.1))
def test_the_fit_has_no_bias_between_its_lags(shift_um, echo_share):
    frames = shifted(shift_um, lines=8, snr_db=50, echo_share=echo_share)
    found_um = estimate(frames, "ncc", kernel_wavelengths=4, kernel_lines=3)[INNER]
    assert found_um.mean() == pytest.approx(shift_um, abs=0.1 + 0.005 * abs(shift_um))
