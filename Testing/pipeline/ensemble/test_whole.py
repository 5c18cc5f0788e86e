"""Method cnn on all frames and neighbouring planes, through `process`."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from ARFIDisplacementLib import process
from ARFIDisplacementLib.core.settings import Settings
from ARFIDisplacementLib.estimators.ensemble_loupas import EnsembleLoupas
from ARFIDisplacementLib.pipeline.ensemble import Schedule
from ARFIDisplacementLib.pipeline.ensemble.matching import match_to_components
from ARFIDisplacementLib.pipeline.ensemble.survey import spread_planes
from ARFIDisplacementLib.pipeline.ensemble.whole import find_basis

from .echoes import (
    LONG_MS,
    REFERENCES_MS,
    SPARSE_MS,
    acquire,
    changed,
    drifting,
    recovering,
    still_speckle,
)

ANGLES_DEG = np.arange(-3.0, 4.0)
INNER = np.s_[..., 8:-8]


def from_centre_mm(fan, plane):
    across_mm = 24 * np.radians(fan.angle_deg[plane])
    return np.hypot(np.hypot(fan.lateral_mm[:, None], fan.depth_mm - 14), across_mm)


def with_lesion(diameter_mm):
    """Half the displacement, and a quicker recovery."""

    def motion(fan, plane, ms):
        inside = from_centre_mm(fan, plane) < diameter_mm / 2
        usual, stiff = recovering(8, 0.9), recovering(4, 0.6)
        return np.where(inside, stiff(fan, plane, ms), usual(fan, plane, ms))

    return motion


def truth_um(case, motion, ms=0.5):
    planes = range(case.fan.shape[0])
    return np.array([np.broadcast_to(motion(case.fan, p, ms), case.fan.shape[1:]) for p in planes])


def rms_um(found_um, true_um):
    return np.sqrt(np.nanmean((found_um - true_um)[INNER] ** 2))


@cache
def noisy_case():
    return acquire(
        drifting(with_lesion(2.5), 3), LONG_MS, angle_deg=ANGLES_DEG, lines=40, snr_db=10
    )


@cache
def noisy_result():
    return process(noisy_case(), method="both")


def test_all_frames_and_planes_beat_two_frames_and_matched_loupas():
    true_um = truth_um(noisy_case(), with_lesion(2.5))
    error_um = rms_um(noisy_result().samples("cnn"), true_um)
    assert error_um < 0.7 * rms_um(process(noisy_case(), denoise=False).samples("cnn"), true_um)
    assert error_um < 0.85 * rms_um(noisy_result().samples("loupas_matched"), true_um)
    assert noisy_result().provenance.processing["Frames combined"].startswith("47,")


def test_a_small_lesion_in_noise_keeps_its_contrast():
    fan = noisy_case().fan
    distance_mm = np.array([from_centre_mm(fan, plane) for plane in range(len(ANGLES_DEG))])
    found_um = noisy_result().samples("cnn")
    contrast = np.nanmean(found_um[distance_mm < 1]) / np.nanmean(found_um[distance_mm > 2.5]) - 1
    assert contrast == pytest.approx(-0.5, rel=0.1)


def test_two_standard_deviations_hold_most_errors():
    errors_um = noisy_result().samples("cnn") - truth_um(noisy_case(), with_lesion(2.5))
    std_um = noisy_result().samples("std_cnn")
    assert 0.9 < np.nanmean(np.abs(errors_um) < 2 * std_um) < 0.98
    assert np.nanmedian(std_um) < 2 * rms_um(errors_um, 0)


@pytest.mark.parametrize(
    ("snr_db", "clutter_db"), [(16, -200), (28, -17)], ids=["noise", "clutter"]
)
def test_a_dark_region_that_cannot_be_measured_is_masked_in_every_method(snr_db, clutter_db):
    like = acquire(time_ms=(-1,), lines=72)
    distance_mm = from_centre_mm(like.fan, 0)
    echogenicity = np.where(distance_mm < 3.5, 10 ** (-14 / 20), 1)
    case = acquire(with_lesion(7), SPARSE_MS, lines=72, snr_db=snr_db, echogenicity=echogenicity)
    clutter = still_speckle(case, clutter_db)[0]
    result = process(changed(case, lambda iq, plane, ms: iq + clutter), method="cnn,loupas")
    for method in result.methods:
        is_measured = np.isfinite(result.samples(method)[0])
        assert is_measured[distance_mm < 2.5].mean() < 0.1
        assert is_measured[distance_mm > 4.5].mean() > 0.97


def test_a_dark_region_is_measured_if_the_push_is_strong_enough_to_show_in_its_noise():
    def strong(fan, plane, ms):
        return 3 * with_lesion(7)(fan, plane, ms)

    distance_mm = from_centre_mm(acquire(time_ms=(-1,), lines=72).fan, 0)
    echogenicity = np.where(distance_mm < 3.5, 10 ** (-14 / 20), 1)
    case = acquire(strong, LONG_MS, lines=72, snr_db=17, echogenicity=echogenicity)
    shares = (process(case).samples("cnn") / truth_um(case, strong))[0, distance_mm < 2.5]
    assert np.isfinite(shares).mean() > 0.8
    assert np.nanmean(shares) == pytest.approx(1, abs=0.07)


def test_no_patch_is_left_of_a_wide_dark_lesion_whose_clutter_is_half_hidden_by_noise():
    distance_mm = from_centre_mm(acquire(time_ms=(-1,), lines=96).fan, 0)
    echogenicity = np.where(distance_mm < 5, 0.25, 1)
    case = acquire(with_lesion(10), SPARSE_MS, lines=96, snr_db=21, echogenicity=echogenicity)
    clutter = still_speckle(case, -17)[0]
    found_um = process(changed(case, lambda iq, plane, ms: iq + clutter)).samples("cnn")[0]
    assert np.isfinite(found_um[distance_mm < 4]).mean() < 0.02


def test_a_dark_lesion_keeps_its_contrast():
    like = acquire(time_ms=(-1,), angle_deg=ANGLES_DEG[1:-1], lines=48)
    distance_mm = np.array([from_centre_mm(like.fan, plane) for plane in range(5)])
    echogenicity = np.where(distance_mm < 2.25, 10 ** (-14 / 20), 1)
    shape = {"angle_deg": like.fan.angle_deg, "lines": 48, "echogenicity": echogenicity}
    found_um = process(acquire(with_lesion(4.5), SPARSE_MS, snr_db=22, **shape)).samples("cnn")
    contrast = np.nanmean(found_um[distance_mm < 1.8]) / np.nanmean(found_um[distance_mm > 3]) - 1
    assert contrast == pytest.approx(-0.5, rel=0.08)


@pytest.mark.parametrize(
    "time_ms",
    [
        (*REFERENCES_MS, 0.5),
        (-0.7, 0.3, 0.5),
        (-0.7, 0.11, 0.5, 0.53, 1.7, 5.9),
        tuple(np.arange(1, 25) / 4),
        (-0.7, *np.arange(260) / 20),
    ],
    ids=["two references", "one reference", "uneven", "no reference", "hundreds"],
)
def test_any_frames_of_one_plane_give_a_better_estimate_than_loupas(time_ms):
    case = acquire(with_lesion(3), time_ms, snr_db=30, samples=90)
    result, true_um = process(case, method="cnn,loupas"), truth_um(case, with_lesion(3))
    assert rms_um(result.samples("cnn"), true_um) < 0.65 * rms_um(result.samples("loupas"), true_um)


def test_a_time_does_not_depend_on_the_others_that_are_kept_nor_on_threads():
    case = acquire(with_lesion(3), SPARSE_MS, angle_deg=np.arange(14.0), lines=8, samples=40)
    every = process(case, all_times=True, threads=1)
    for ms in 0.25, 2.0:
        one = process(case, time_ms=ms, threads=3)
        np.testing.assert_allclose(one.samples("cnn"), every.samples("cnn", ms), atol=1e-4)


def test_the_order_of_the_planes_changes_nothing():
    case = acquire(with_lesion(3), angle_deg=(-2, -1, 0.3, 1, 2), snr_db=15)
    order = [3, 0, 4, 2, 1]
    fan = replace(case.fan, angle_deg=case.fan.angle_deg[order])
    mixed = replace(case, fan=fan, read_iq=lambda plane, frames: case.read_iq(order[plane], frames))
    np.testing.assert_allclose(
        process(mixed).samples("cnn"), process(case).samples("cnn")[order], atol=1e-3
    )


def test_planes_across_a_gap_do_not_mix():
    def motion(fan, plane, ms):
        return recovering(8 if plane < 2 else 7)(fan, plane, ms)

    case = acquire(motion, LONG_MS, angle_deg=(0, 1, 25, 26), snr_db=10)
    means_um = np.nanmean(process(case).samples("cnn")[INNER], axis=(1, 2))
    assert means_um == pytest.approx([8, 8, 7, 7], abs=0.25)


def test_a_response_that_the_basis_never_saw_is_still_measured():
    def motion(fan, plane, ms):
        jerk_um = 4.0 * (plane == 3 and ms == 0.5)
        return recovering()(fan, plane, ms) + jerk_um

    case = acquire(motion, LONG_MS, angle_deg=np.arange(21.0), lines=12, samples=60, snr_db=25)
    assert 3 not in spread_planes(case.fan, 7)
    found = process(case, all_times=True)
    for ms in 0.375, 0.5:
        true_um = motion(case.fan, 3, ms)
        assert np.nanmean(found.samples("cnn", ms)[3]) == pytest.approx(true_um, rel=0.04)


def test_lines_that_one_frame_lost_are_right_at_the_other_times():
    def lose(iq, plane, ms):
        return iq * (np.arange(len(iq))[:, None] // 6 != (2 if ms == 0.125 else -1))

    case = changed(acquire(recovering(25, 0.8), SPARSE_MS, snr_db=35), lose)
    found_um = process(case, time_ms=0.25).samples("cnn")[0, 12:18, 8:-8]
    assert found_um == pytest.approx(25 * np.exp(0.25 / 0.8), rel=0.03)


def test_a_push_past_a_quarter_wavelength_is_followed():
    def motion(fan, plane, ms):
        return 110 * np.interp(ms, [0, 0.6, 3], [0, 1, 0]) * (0.8 + fan.depth_mm / 70)

    case = acquire(motion, LONG_MS, snr_db=30)
    assert rms_um(process(case).samples("cnn"), truth_um(case, motion)) < 0.7


def test_frames_whose_speckle_has_changed_are_left_out_and_still_estimated():
    steady = acquire(lambda fan, plane, ms: 5 + 0 * ms if ms > 0 else 0, (-0.7, 0.25, 0.5, 1, 2))
    other = acquire(time_ms=(-1,), seed=3).read_iq(0, [0])[0]
    case = changed(steady, lambda iq, plane, ms: 0.6 * iq + 0.8 * other if ms == 2 else iq)
    result = process(case, all_times=True, mask=False)
    assert result.provenance.processing["Frames combined"].startswith("4,")
    assert np.nanmean(result.samples("cnn", 0.5)) == pytest.approx(5, rel=0.02)
    assert np.nanstd(result.samples("cnn", 0.5)) < 0.1


def test_a_known_box_across_planes_is_matched_by_that_box():
    case = acquire(time_ms=(-1, 0.5), angle_deg=np.arange(8.0), lines=70, samples=140, snr_db=30)
    schedule, step_mm = Schedule.of(case, Settings()), 0.45
    box = EnsembleLoupas(case.sampling, 4, 5, 3 * step_mm, step_mm)
    found = match_to_components(case, schedule, find_basis(case, schedule, 1), box, 1)
    sizes = found.kernel_wavelengths, found.kernel_lines, found.thickness_mm
    assert sizes == pytest.approx((4, 5, 3 * step_mm), rel=0.2)


@pytest.mark.parametrize("stored_by", ["version_1", "version_2"])
def test_a_users_network_of_an_earlier_release_gets_all_frames_too(stored_by):
    model = Path(__file__).parents[2] / "stored" / stored_by / "model.onnx"
    case = acquire(time_ms=LONG_MS, snr_db=15)
    whole_um, pair_um = (
        process(case, model=model, denoise=denoise).samples("cnn")[INNER]
        for denoise in (True, False)
    )
    assert np.nanstd(whole_um) < 0.85 * np.nanstd(pair_um)
    assert rms_um(whole_um, 8) < 0.6
