"""What holds for every method."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib.estimators import METHODS
from Testing.estimators.speckle import INNER, RATES, estimate, shifted
from Testing.pipeline.ensemble.echoes import noise

every_method = pytest.mark.parametrize(
    "method", [name for name in METHODS if name != "loupas_matched"]
)


@every_method
@pytest.mark.parametrize("per_period", [1, 1.6, 4, 8])
def test_motion_away_from_the_probe_is_positive_at_any_rate(method, per_period):
    rates = {"sampling_frequency_hz": per_period * 5e6}
    frames = shifted(4, lines=16, samples=int(100 * per_period), **rates)
    assert estimate(frames, method, **rates)[INNER].mean() == pytest.approx(4, rel=0.04)


@every_method
@pytest.mark.parametrize("gain", [1e-30, 3e-3, 1e30])
def test_gain_changes_nothing(method, gain):
    frames = shifted(3, lines=8)
    np.testing.assert_allclose(estimate(gain * frames, method), estimate(frames, method), atol=1e-3)


@every_method
def test_leading_axes_are_independent(method):
    frames = np.stack([shifted(shift_um, lines=6, seed=shift_um) for shift_um in range(6)], axis=1)
    together_um = estimate(frames.reshape(2, 2, 3, 6, -1), method)
    assert (together_um.shape, together_um.dtype) == ((2, 3, 6, 160), np.float32)
    np.testing.assert_allclose(together_um[1, 1], estimate(frames[:, 4], method), atol=1e-4)


@every_method
@settings(max_examples=15)
@given(lines=st.integers(1, 9), samples=st.integers(2, 40), silent_share=st.floats(0, 1))
def test_finite_input_of_any_size_gives_finite_output(method, lines, samples, silent_share):
    rng = np.random.default_rng(samples)
    frames = noise(rng, (2, lines, samples)) * (rng.random((2, lines, samples)) >= silent_share)
    found_um = estimate(frames, method)
    assert found_um.shape == (lines, samples)
    assert np.isfinite(found_um).all()


@every_method
def test_a_missing_sample_is_nan_and_spoils_no_other(method):
    frames = shifted(3, lines=8)
    frames[1, 2, 50] = np.nan
    assert np.argwhere(np.isnan(estimate(frames, method))).tolist() == [[2, 50]]


@pytest.mark.parametrize("method", ["cnn", "loupas"])
def test_the_demodulation_frequency_may_fall_with_depth(method):
    frequency_hz = np.linspace(5.5e6, 4.5e6, 160)
    left_rad = 2 * np.pi * np.cumsum(5e6 - frequency_hz) / 5e6
    frames = shifted(5) * np.exp(1j * left_rad)
    found_um = estimate(frames, method, demodulation_frequency_hz=frequency_hz)
    for part_um in found_um[:, 8:40], found_um[:, -40:-8]:
        assert part_um.mean() == pytest.approx(5, rel=0.02)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"method": "kasai"}, "Choose from cnn, loupas, ncc"),
        ({"reference": np.ones((4, 160))}, "real, not complex"),
        ({"reference": np.ones((4, 100), complex)}, "same lines and samples"),
        ({"sampling_frequency_hz": 5}, "Give it in Hz"),
        ({"sound_speed_m_s": 1.54}, "Give it in m/s"),
        ({"line_spacing_mm": 1.6e-4}, "Give it in mm"),
        ({"demodulation_frequency_hz": [5e6, 5e6]}, "one for each sample"),
        ({"method": "loupas", "return_std": True}, "no standard deviation"),
        ({"demodulation_frequency_hz": 3e7, "sampling_frequency_hz": 3e7}, "Use Loupas"),
        ({"method": "chan2021", "demodulation_frequency_hz": 7.5e6}, "Use Loupas"),
        ({"model": "absent.onnx"}, "absent.onnx: there is no such model"),
        ({"model": __file__}, "not a displacement model"),
    ],
)
def test_what_cannot_work_names_its_cure(change, message):
    reference, tracked = shifted(1, lines=4)
    with pytest.raises(arfi.ArfiError, match=message):
        arfi.estimate(**{"reference": reference, "tracked": tracked} | RATES | change)
