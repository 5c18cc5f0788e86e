from dataclasses import replace

import numpy as np
import pytest

from ARFIDisplacementLib import process
from ARFIDisplacementLib.simulation import SimulatedCase
from ARFIDisplacementLib.simulation.sequence import Sequence
from ARFIDisplacementLib.simulation.tissue import sphere_phantom

from .echoes import (
    LONG_MS,
    REFERENCES_MS,
    SHORT_MS,
    SPARSE_MS,
    acquire,
    drifting,
    mean_um,
    recovering,
    stripes_um,
)


@pytest.fixture(scope="module")
def breathing():
    return acquire(drifting(recovering()), LONG_MS, snr_db=25, lines=48)


@pytest.mark.parametrize("tracking", ["anchored", "progressive"])
@pytest.mark.parametrize("method", ["loupas", "cnn"])
def test_drift_that_differs_by_push_leaves_no_bias_and_no_stripes(breathing, method, tracking):
    result = process(breathing, method=method, tracking=tracking)
    assert mean_um(result, method) == pytest.approx(8, rel=0.05)
    assert stripes_um(result, method) < 0.5
    assert result.provenance.motion_filtered
    assert result.provenance.processing["Motion filter"].endswith("5.25 to 5.5 ms")
    assert 5 < result.quality.background_um_per_ms[0] < 20


def test_without_the_filter_the_same_data_is_striped_and_says_so(breathing):
    result = process(breathing, method="loupas", motion_filter=False, sign_check=False)
    assert stripes_um(result) > 5
    assert not result.provenance.motion_filtered
    assert result.provenance.processing["Motion filter"] == "off: by setting"


@pytest.mark.parametrize("end_ms", [0.75, 1.25, 2.75])
@pytest.mark.parametrize("by_push", [False, True])
def test_a_short_ensemble_loses_the_drift_that_its_references_show(end_ms, by_push):
    def steady(fan, plane, ms):
        return recovering()(fan, plane, ms) + 7 * ms

    motion = drifting(recovering()) if by_push else steady
    time_ms = [ms for ms in LONG_MS if ms <= end_ms]
    result = process(acquire(motion, time_ms, lines=96, snr_db=28), method="loupas")
    assert mean_um(result) == pytest.approx(8, rel=0.05)
    assert stripes_um(result) < 0.5
    assert f"ends at {end_ms} ms" in result.provenance.processing["Motion filter"]


def test_the_noise_of_the_references_is_not_taken_for_drift():
    case = acquire(snr_db=12)
    filtered, plain = (process(case, method="loupas", motion_filter=on) for on in (True, False))
    assert mean_um(filtered) == pytest.approx(mean_um(plain), abs=0.1)
    assert stripes_um(filtered) < 1.1 * stripes_um(plain)


def test_a_short_ensemble_with_one_reference_is_not_filtered_and_says_why():
    result = process(acquire(time_ms=(-0.7, 0.25, 0.5)), method="loupas")
    assert not result.provenance.motion_filtered
    assert "there is one reference" in result.provenance.processing["Motion filter"]


@pytest.mark.parametrize("recovery_ms", [0.5, 1.5, 2.5])
@pytest.mark.parametrize("references", [1, 2])
def test_what_is_left_of_the_push_in_the_late_frames_is_not_taken_for_drift(
    recovery_ms, references
):
    push = recovering(8, recovery_ms)
    case = acquire(drifting(push, 3), SPARSE_MS[2 - references :], lines=48, snr_db=30)
    result = process(case, method="loupas", all_times=True)
    # A line through the late frames alone loses up to 0.5 µm at 2 ms.
    for ms in 0.5, 2:
        assert mean_um(result, time_ms=ms) == pytest.approx(push(None, 0, ms), abs=0.15)


@pytest.mark.parametrize("speed_m_s", [2, 3.5, 5.5])
def test_the_tail_that_waves_leave_is_restored(speed_m_s):
    tissue = sphere_phantom(lesion=False, speed_m_s=speed_m_s)
    sequence = Sequence(planes=1, lines=16, track_times_ms=tuple(np.arange(1, 45) / 8), snr_db=30)
    case = SimulatedCase(tissue, sequence)
    result = process(case.acquisition, method="loupas", time_ms=2)
    # By then, a line through the late frames alone loses nearly half of the tail.
    assert mean_um(result) == pytest.approx(case.truth_um(0, 2).mean(), abs=0.05)


def test_a_tail_that_falls_as_one_over_time_is_half_restored():
    def line_source(fan, plane, ms):
        return 4 / max(ms, 0.5) * (ms >= 0)

    result = process(acquire(line_source, LONG_MS[1:]), method="loupas", time_ms=2)
    lost_to_a_line_um = 4 / 5.375 * (2 + 0.725) / (5.375 + 0.725)
    assert 0 < 2 - mean_um(result) < lost_to_a_line_um / 2


def test_a_parabola_from_an_earlier_time_costs_more_of_the_signal():
    case = acquire(recovering(8, 3.5), LONG_MS[1:])
    early, late = (
        mean_um(process(case, method="loupas", motion_order=2, recovery_ms=ms))
        for ms in (3.0, None)
    )
    assert early < late - 0.05


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("um_per_ms2", [-0.4, 0.1, 0.8])
def test_acceleration_is_removed(um_per_ms2, order):
    def motion(fan, plane, ms):
        return recovering(8, 0.6)(fan, plane, ms) + 5 * ms + um_per_ms2 * ms**2

    result = process(acquire(motion, LONG_MS), method="loupas", motion_order=order)
    assert mean_um(result) == pytest.approx(8, rel=0.03)


def test_acceleration_may_differ_by_push_while_the_tissue_recovers_slowly():
    def motion(fan, plane, ms):
        heartbeat = 0.3 * np.sin(np.arange(96) // 4 / 2 + 1)[:, None]
        return recovering(8, 2.0)(fan, plane, ms) + heartbeat * ms**2

    result = process(acquire(motion, SPARSE_MS, lines=96, snr_db=30), method="loupas")
    assert mean_um(result) == pytest.approx(8, rel=0.04)
    assert stripes_um(result) < 0.2
    assert "acceleration" in result.provenance.processing["Motion filter"]


def heartbeat(push, pushes_per_ms=0.125):
    """One smooth motion of the body, which each push of four lines meets a little later."""

    def motion(fan, plane, ms):
        start_ms = np.arange(fan.shape[1])[:, None] // 4 / pushes_per_ms
        then, now = (250 * np.sin((start_ms + each) / 30 + plane) for each in (0, ms))
        return push(fan, plane, ms) + now - then

    return motion


@pytest.mark.parametrize("pushes_per_ms", [0.125, -0.06])
@pytest.mark.parametrize(
    "time_ms",
    [(*REFERENCES_MS, 0.375, 0.5, 0.625, 5, 5.5), (*REFERENCES_MS, 0.25, 0.5, 5.5), SPARSE_MS[1:]],
    ids=["no middle frame", "one late frame", "one reference"],
)
def test_the_order_of_the_pushes_shows_acceleration_in_a_sparse_ensemble(time_ms, pushes_per_ms):
    case = acquire(heartbeat(recovering(), pushes_per_ms), time_ms, lines=128, snr_db=28)
    result = process(replace(case, lines_per_push=4), method="loupas")
    # A line through the late frames leaves stripes of 0.6 µm.
    assert stripes_um(result) < 0.25
    assert mean_um(result) == pytest.approx(8, rel=0.02)
    assert "acceleration" in result.provenance.processing["Motion filter"]


def test_speeds_in_no_order_are_not_taken_for_acceleration(breathing):
    result = process(replace(breathing, lines_per_push=4), method="loupas")
    assert "acceleration" not in result.provenance.processing["Motion filter"]


def test_noise_is_not_taken_for_acceleration():
    for seed in range(4):
        result = process(acquire(time_ms=SPARSE_MS, snr_db=5, lines=48, seed=seed), method="loupas")
        assert "acceleration" not in result.provenance.processing["Motion filter"]


def test_a_short_ensemble_with_one_reference_loses_drift_that_differs_by_push():
    def focused(fan, plane, ms):
        return recovering()(fan, plane, ms) * np.exp(-(((fan.depth_mm - 14) / 8) ** 2))

    case = acquire(drifting(focused, 5), SHORT_MS[1:], lines=96, snr_db=28)
    result = process(case, method="loupas")
    assert mean_um(result) == pytest.approx(focused(case.fan, 0, 0.5)[8:-8].mean(), rel=0.1)
    assert stripes_um(result) < 0.5
    assert "differs by push" in result.provenance.processing["Motion filter"]


def test_with_one_reference_and_no_push_a_steady_rotation_is_what_is_measured():
    def rotation(fan, plane, ms):
        return (3 + 6 * fan.lateral_mm[:, None]) * (ms + 0.1)

    case = acquire(rotation, np.arange(-1, 7) / 10, lines=48, snr_db=20)
    found_um = process(case, method="loupas").samples("loupas")[0].mean(axis=1)
    assert np.polyfit(case.fan.lateral_mm, found_um, 1) == pytest.approx([3.6, 1.8], abs=0.1)


def test_slow_recovery_is_not_taken_for_acceleration():
    result = process(acquire(recovering(8, 2.5), LONG_MS, snr_db=25), method="loupas")
    assert mean_um(result) == pytest.approx(8, rel=0.04)
    assert "acceleration" not in result.provenance.processing["Motion filter"]


@pytest.mark.parametrize(("um_per_ms", "sigma_mm"), [(4, 1.2), (-8, 1.7), (18, 2.5)])
def test_pulsation_round_a_vessel_draws_no_lesion(um_per_ms, sigma_mm):
    def near_vessel(fan):
        squared_mm2 = (fan.lateral_mm[:, None] - 1) ** 2 + (fan.depth_mm - 12) ** 2
        return np.exp(-squared_mm2 / (2 * sigma_mm**2))

    def motion(fan, plane, ms):
        return recovering()(fan, plane, ms) + um_per_ms * ms * near_vessel(fan)

    case = acquire(motion, SPARSE_MS, lines=64, snr_db=22)
    found_um = process(case).samples("cnn")[0]
    assert found_um[near_vessel(case.fan) > 0.7].mean() == pytest.approx(8, rel=0.07)
    assert np.abs(found_um[:, 8:-8] - 8).max() < 1.6


def test_drift_may_change_with_depth():
    def compressed(fan, plane, ms):
        return recovering()(fan, plane, ms) + ms * (20 - 1.5 * fan.depth_mm)

    result = process(acquire(compressed, LONG_MS), method="loupas")
    assert np.abs(np.mean(result.samples("loupas")[0], axis=0)[8:-8] - 8).max() < 1


@pytest.mark.parametrize(
    "time_ms",
    [
        (*REFERENCES_MS, 0.25, 0.5, 0.75, 2.5, 5, 5.5),
        (-0.7, 0.25, 0.5, 0.75, 1, 2, 3, 4, 5, 6),
        (-2.125, -2, *np.arange(45) / 8),
    ],
    ids=["sparse frames", "one reference", "long push"],
)
def test_drift_past_a_quarter_wavelength_in_one_step_is_still_removed(time_ms):
    result = process(acquire(drifting(recovering(), 25), time_ms, lines=48), method="loupas")
    assert result.quality.measured_share[0] > 0.98
    assert mean_um(result) == pytest.approx(8, rel=0.05)
    assert stripes_um(result) < 0.5


def test_a_long_ensemble_is_fitted_before_the_drift_can_bend():
    def breath(fan, plane, ms):
        return recovering()(fan, plane, ms) + 2000 * np.sin(ms / 200)

    result = process(acquire(breath, (*REFERENCES_MS, *np.arange(120) / 2)), method="loupas")
    assert mean_um(result) == pytest.approx(8, rel=0.01)
    assert result.provenance.processing["Motion filter"].endswith("9 to 10 ms")
