"""The time basis and the push's profile, against simulated waves."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from ARFIDisplacementLib import process
from ARFIDisplacementLib.core.settings import Settings
from ARFIDisplacementLib.pipeline.ensemble import Schedule
from ARFIDisplacementLib.pipeline.ensemble.whole import find_basis
from ARFIDisplacementLib.simulation import SimulatedCase
from ARFIDisplacementLib.simulation.sequence import Sequence
from ARFIDisplacementLib.simulation.tissue import sphere_phantom

from .echoes import LONG_MS, SPARSE_MS, acquire, recovering

INNER = np.s_[..., 8:-8]


def basis_of(case, **settings):
    return find_basis(case, Schedule.of(case, Settings(**settings)), threads=1)


def test_a_faint_slow_curve_is_found_in_noise():
    def motion(fan, plane, ms):
        wave_um = 0.3 * np.sin(fan.depth_mm / 2) * ms * np.exp(1 - ms / 1.2) / 1.2
        return (10 * np.exp(-ms / 0.4) + wave_um) * (ms >= 0)

    case = acquire(motion, LONG_MS, angle_deg=np.arange(5.0), lines=32, snr_db=10)
    basis = basis_of(case, motion_filter=False)
    true_um = np.array([motion(case.fan, 0, ms) for ms in case.time_ms[basis.frames]])
    missed_um = basis.curves @ basis.weights @ true_um - true_um
    assert np.sqrt(np.mean(missed_um[2:20] ** 2)) < 0.07, "the faint curve has 0.17 µm"


@cache
def under_waves():
    sequence = Sequence(planes=1, lines=96, samples=120, snr_db=30, bmode=False)
    return SimulatedCase(sphere_phantom(lesion=False), sequence)


def stripes_um(values_um):
    """Half the difference between the inner and the outer lines of a push."""
    return np.nanmean(values_um[INNER], axis=1).reshape(-1, 4).mean(axis=0) @ [-1, 1, 1, -1] / 4


def test_the_stripes_of_a_push_are_those_of_each_time():
    result = process(under_waves().acquisition, all_times=True)
    assert stripes_um(under_waves().truth_um(0, 0.125)) > 0.1
    for ms in 0.125, 0.5, 1.25:
        true_um = stripes_um(under_waves().truth_um(0, ms))
        assert stripes_um(result.samples("cnn", ms)[0]) == pytest.approx(true_um, abs=0.015)


def test_a_narrow_push_reads_right_only_if_its_lines_are_known():
    case, true_um = under_waves().acquisition, under_waves().truth_um(0, 0.125)[INNER].mean()
    known, unknown = (
        np.nanmean(process(each, time_ms=0.125).samples("cnn")[INNER]) / true_um
        for each in (case, replace(case, lines_per_push=None))
    )
    assert known == pytest.approx(1, abs=0.015)
    assert unknown < 0.98


def test_noise_does_not_pass_for_a_profile():
    for seed in range(3):
        case = replace(acquire(time_ms=SPARSE_MS, snr_db=5, seed=seed), lines_per_push=4)
        profile = basis_of(case).profile
        assert np.abs(profile.beam_mm2 * profile.curvatures_per_mm2).max() < 0.02


def test_a_tail_that_is_the_same_at_all_depths_does_not_take_the_profile_of_the_push():
    def motion(fan, plane, ms):
        push_um = 4 + 16 * (fan.depth_mm - fan.depth_mm[0]) / np.ptp(fan.depth_mm)
        return (push_um * np.exp(-ms / 0.4) + 4 * np.exp(-ms / 2.5)) * (ms >= 0)

    case = acquire(motion, LONG_MS, lines=32, snr_db=40)
    errors_um = process(case, time_ms=2).samples("cnn")[0] - motion(case.fan, 0, 2)
    shallow_um, deep_um = (np.nanmean(half) for half in np.array_split(errors_um, 2, axis=1))
    assert deep_um == pytest.approx(shallow_um, abs=0.03)


def test_what_the_motion_filter_leaves_of_pulsation_draws_no_ring():
    def motion(fan, plane, ms):
        squared_mm2 = (fan.lateral_mm[:, None] - 1) ** 2 + (fan.depth_mm - 12) ** 2
        return recovering(8)(fan, plane, ms) + 18 * ms * np.exp(-squared_mm2 / 12.5)

    found_um = process(acquire(motion, SPARSE_MS, lines=64, snr_db=22, seed=1)).samples("cnn")
    assert np.abs(found_um[INNER] - 8).max() < 0.8
