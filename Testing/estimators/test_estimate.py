"""What holds for every method."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib.estimators import METHODS, network
from Testing.estimators.speckle import INNER, RATES, banded, estimate, shifted, step_found_um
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
@pytest.mark.parametrize("per_period", [1, 4])
def test_bands_of_about_a_millimetre_keep_most_of_their_step(method, per_period):
    rates = {"sampling_frequency_hz": per_period * 5e6}
    frames, is_high = banded(4, 4, 8 * per_period, lines=16, samples=160 * per_period, **rates)
    assert 0.5 * 4 < step_found_um(estimate(frames, method, **rates), is_high) < 1.05 * 4


@pytest.mark.parametrize("method", ["loupas", "ncc"])
@pytest.mark.parametrize("kernel_lines", [1, 2.5, 7])
def test_a_wide_image_shows_no_seam_between_its_bands(method, kernel_lines):
    frames = shifted(3, lines=150, snr_db=20)
    whole_um, part_um = (
        estimate(each, method, kernel_lines=kernel_lines) for each in (frames, frames[:, 45:85])
    )
    np.testing.assert_allclose(whole_um[50:80], part_um[5:-5], atol=1e-3)


def test_a_model_runs_as_its_own_method_and_no_other():
    frames, own = shifted(3, lines=4), {"model": network.shipped_file("chan2021")}
    np.testing.assert_array_equal(estimate(frames, "chan2021", **own), estimate(frames, "chan2021"))
    for method in "cnn", "loupas":
        with pytest.raises(arfi.ArfiError, match=f'"chan2021" model, which the method {method}'):
            estimate(frames, method, **own)


def test_a_network_that_runs_out_of_memory_raises_what_python_would():
    class Session:
        def get_inputs(self):
            return [SimpleNamespace(name="inputs")]

        def run(self, *_):
            raise RuntimeError("[ONNXRuntimeError] : 6 : Failed to allocate memory for buffer")

    with pytest.raises(MemoryError):
        network.Network(None, "cnn_line", 1, {}, Session())(None)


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
