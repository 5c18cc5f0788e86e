"""What is stated without truth, against the truth."""

from dataclasses import replace
from math import erf

import numpy as np
import pytest
from scipy import ndimage

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib.estimators.loupas import loupas
from ARFIDisplacementLib.simulation import Troubles
from ARFIDisplacementLib.verification.accuracy import rms_um
from ARFIDisplacementLib.verification.tuning import loupas_with


def assert_errors_are_true(found, case, truth_um, methods=None):
    result = arfi.process(case, method=["cnn", "loupas", loupas_with(*found.tuned_kernel)])
    middle = len(truth_um) // 2
    for method in methods or found.methods:
        true_um = rms_um((result.samples(method) - truth_um)[middle])
        assert found.error_um[method] == pytest.approx(true_um, rel=0.3), method


def test_the_error_of_the_cnn_on_a_drifting_phantom_is_that_simulated(usual, verified):
    assert_errors_are_true(verified, *usual, ["cnn"])
    assert "Take care" not in verified.verdict


def test_the_echoes_and_errors_of_a_drifting_phantom_are_those_simulated(usual, verified):
    case, truth_um = usual
    assert verified.snr_db == pytest.approx(20, abs=0.5)
    np.testing.assert_allclose(verified.snr_db_by_depth, 20, atol=1.5)
    assert verified.push_um == pytest.approx(np.quantile(truth_um, 0.95), rel=0.05)
    assert 1 < verified.background_um_per_ms < 4
    assert verified.clipped_share == 0
    assert all(verified.inside_training["cnn"].values())
    assert_errors_are_true(verified, case, truth_um, set(verified.methods) - {"cnn"})
    assert verified.scale["cnn"] == pytest.approx(1, abs=0.02)
    assert verified.best_method == "cnn"


def test_attenuation_clutter_and_spoiled_frames_are_measured_or_left_out(phantom):
    troubles = Troubles(attenuation_db_cm_mhz=0.6, clutter_db=-18, dead_lines=1, dropout_share=0.1)
    spoiled = {"push_frames": True, "reverberation_frames": 1, "flag_unusable": False}
    case, truth_um = phantom(snr_db=28, recovery_ms=0.6, troubles=troubles, seed=32, **spoiled)
    found = arfi.verify(case)
    # 0.6 dB/cm/MHz at 5 MHz, there and back, from the simulator's SNR at 15 mm.
    expected_db = 28 - 0.6 * (np.array(found.depths_mm) - 15)
    np.testing.assert_allclose(found.snr_db_by_depth, expected_db, atol=1.5)
    assert found.clutter_db == pytest.approx(-18, abs=3)
    assert_errors_are_true(found, case, truth_um)


def test_clipping_is_measured_and_passes_neither_for_clutter_nor_for_blur(phantom):
    found = arfi.verify(phantom(planes=1, troubles=Troubles(clipping_db=3), seed=39)[0])
    # I and Q are normal with a variance of a half, and either may pass 3 dB.
    assert found.clipped_share == pytest.approx(1 - erf(10 ** (3 / 20)) ** 2, rel=0.25)
    assert found.verdict.endswith("CNN is outside its training in clipping.")
    assert found.kept_at("loupas", 5, 15) > 0.85


def test_a_planted_lesion_keeps_what_a_simulated_one_keeps(phantom, verified):
    sequence = {"snr_db": 20, "planes": 9, "sweep_deg": 8.0, "diameter_mm": 5.0, "seed": 33}
    (plain, plain_um), (stiff, stiff_um) = (phantom(lesion=on, **sequence) for on in (False, True))
    methods = ["cnn", loupas_with(*verified.tuned_kernel)]
    before, after = (arfi.process(case, method=methods) for case in (plain, stiff))
    lost = 1 - stiff_um / plain_um
    inside = lost > lost.max() / 2
    for method in before.methods:
        found_um = (before.samples(method) - after.samples(method))[inside]
        kept = np.nanmean(found_um) / (plain_um - stiff_um)[inside].mean()
        assert verified.kept_at(method, 5, 20) == pytest.approx(kept, abs=0.1)


def blurring(reference, tracked, sampling):
    sharp_um = loupas(reference, tracked, sampling, kernel_wavelengths=3, kernel_lines=3)
    return ndimage.gaussian_filter(sharp_um, 9)


def too_low(reference, tracked, sampling):
    return 0.8 * loupas(reference, tracked, sampling, kernel_wavelengths=4, kernel_lines=7)


def test_methods_that_blur_or_are_off_in_scale_are_named_and_tuned_loupas_wins(usual):
    found = arfi.verify(usual[0], method=[blurring, too_low])
    assert found.best_method == "loupas_tuned"
    assert found.verdict.startswith("Tuned Loupas (")
    assert "blurring blurs" in found.verdict
    assert "too_low reads 20% too low" in found.verdict
    assert "too_low blurs" not in found.verdict
    assert found.error_um["too_low"] == pytest.approx(0.2 * rms_um(usual[1]), rel=0.15)
    assert (
        (found.smallest_lesion_mm["blurring"] or 99) > 5 > found.smallest_lesion_mm["loupas_tuned"]
    )


def test_a_network_far_outside_its_training_is_named(phantom):
    found = arfi.verify(phantom(snr_db=8, lines=32, seed=34)[0], method="chan2021")
    assert found.inside_training["chan2021"]["snr_db"] is False
    assert "is outside its training in SNR" in found.verdict.partition("Take care: Chan 2021")[2]
    assert found.error_um["chan2021"] > 2 * found.error_um["loupas_tuned"]


def test_two_frames_give_an_error_and_say_what_they_cannot_give(phantom):
    frames = {"reference_times_ms": (-0.7,), "track_times_ms": (0.5,)}
    # The CNN's errors are several mm wide here, so it takes a whole image to hold enough of them.
    case, truth_um = phantom(snr_db=18, planes=1, lines=240, samples=240, seed=35, **frames)
    found = arfi.verify(case)
    assert (found.decorrelation, found.clutter_db, found.background_um_per_ms) == (None,) * 3
    assert len(found.notes) == 3
    assert all("too short" in note for note in found.notes)
    assert found.snr_db == pytest.approx(18, abs=1)
    assert_errors_are_true(found, case, truth_um)


def test_one_line_gives_an_error_but_no_lesions(phantom):
    found = arfi.verify(phantom(lines=1, planes=1, seed=36)[0])
    assert 0 < found.error_um["cnn"] < found.error_um["loupas"]
    assert found.smallest_lesion_mm["cnn"] is None
    assert "too small for planted lesions" in found.verdict


def test_planes_without_an_echo_give_way_to_their_neighbours(phantom):
    case, _ = phantom(planes=15, sweep_deg=14.0, lines=16, samples=96, seed=37)
    empty = replace(case, read_iq=lambda at, frames: case.read_iq(at, frames) * (abs(at - 7) > 0))
    found = arfi.verify(empty, method="loupas")
    assert found.measured_share > 0.9
    assert found.snr_db_by_plane[7] is None


@pytest.mark.parametrize("gain", [1e-12, 1e12])
def test_the_gain_of_the_echoes_changes_nothing(phantom, gain):
    case, _ = phantom(planes=1, lines=32, samples=96, seed=38)
    scaled = replace(case, read_iq=lambda *which: gain * case.read_iq(*which))
    first, second = (arfi.verify(each, method="loupas") for each in (case, scaled))
    assert second.snr_db == pytest.approx(first.snr_db, abs=0.01)
    assert second.error_um == pytest.approx(first.error_um, rel=0.02)


def test_settings_that_only_add_other_maps_change_nothing(phantom):
    case, _ = phantom(planes=1, lines=32, samples=96, seed=38)
    more = {"all_times": True, "normalize": "self", "shear_wave": True}
    first, second = (arfi.verify(case, method="loupas", **each) for each in ({}, more))
    assert second.summary() == first.summary()


def test_conjugated_echoes_are_refused_as_by_process(usual):
    case = replace(usual[0], read_iq=lambda *which: usual[0].read_iq(*which).conj())
    with pytest.raises(arfi.ArfiError, match="conjugated"):
        arfi.verify(case, method="loupas")
