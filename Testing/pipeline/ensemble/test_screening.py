from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ARFIDisplacementLib import process
from ARFIDisplacementLib.core.causes import Cause

from .echoes import (
    LONG_MS,
    REFERENCES_MS,
    SHORT_MS,
    SPARSE_MS,
    acquire,
    changed,
    drifting,
    mean_um,
    noise,
    recovering,
)

PUSHES_MS = (-0.6, -0.4, -0.2)
WITH_PUSHES_MS = (*REFERENCES_MS, *PUSHES_MS, *LONG_MS[2:])
RNG = np.random.default_rng(0)
RINGING = noise(RNG, (24, 120))
SPOILERS = {
    "loud noise": lambda iq, ms: iq + 8 * noise(RNG, iq.shape),
    "faint noise": lambda iq, ms: iq + 0.4 * noise(RNG, iq.shape),
    "noise in place of the echo": lambda iq, ms: noise(RNG, iq.shape),
    "the same ringing": lambda iq, ms: iq + 5 * RINGING,
    "near the probe alone": lambda iq, ms: iq + 5 * noise(RNG, iq.shape) * (np.arange(120) < 20),
    "blanked": lambda iq, ms: 0 * iq,
    "saturated": lambda iq, ms: 0 * iq + 30 + 30j,
    "not finite": lambda iq, ms: np.nan * iq,
}


def spoiling(kind, times_ms):
    return lambda iq, plane, ms: SPOILERS[kind](iq, ms) if ms in times_ms else iq


@pytest.mark.parametrize("kind", SPOILERS)
def test_unflagged_push_and_reverberation_frames_give_the_flagged_result(kind):
    spoiled_ms = (*PUSHES_MS, 0, 0.125)
    case = acquire(drifting(recovering()), WITH_PUSHES_MS, spoil=spoiling(kind, spoiled_ms))
    flagged = replace(case, usable=~np.isin(case.time_ms, spoiled_ms))
    found, told = (process(each, method="loupas", time_ms=0) for each in (case, flagged))
    assert found.time_ms == 0.25
    np.testing.assert_array_equal(found.samples("loupas"), told.samples("loupas"))
    assert mean_um(found) == pytest.approx(8 * np.exp(0.25), rel=0.02)
    assert list(found.quality.dropped_frames) == [5]
    left_out = "-0.6, -0.4, -0.2, 0, 0.125 ms (5 of them found in the data)"
    assert found.provenance.processing["Frames left out"] == left_out


def test_a_flagged_frame_is_never_read():
    case = acquire()

    def read_iq(plane, frames):
        assert 6 not in frames
        return case.read_iq(plane, frames)

    flagged = replace(case, usable=np.arange(len(SHORT_MS)) != 6, read_iq=read_iq)
    assert 0.5 not in process(flagged, method="loupas", all_times=True).times_ms


def test_reverberation_is_found_with_only_one_clean_tracked_frame():
    case = acquire(time_ms=(-0.7, 0.4, 0.7), spoil=spoiling("loud noise", [0.4]))
    assert process(case, method="loupas").time_ms == 0.7


@pytest.mark.parametrize("snr_db", [3, 10, 60])
def test_clean_frames_are_all_kept(snr_db):
    case = acquire(drifting(recovering(20)), LONG_MS, snr_db=snr_db)
    result = process(case, method="loupas", all_times=True)
    assert len(result.times_ms) == 45
    assert list(result.quality.dropped_frames) == [0]


def test_shear_that_decorrelates_the_echo_is_not_taken_for_reverberation():
    other_speckle = acquire(time_ms=(-1,), seed=1).read_iq(0, [0])[0]

    def sheared(iq, plane, ms):
        turn = 0.4 * np.exp(-ms / 0.2) * (ms >= 0)
        return np.cos(turn) * iq + np.sin(turn) * other_speckle

    case = acquire(time_ms=(-0.7, 0, 0.5, 1, 1.5, 2), spoil=sheared)
    assert process(case, method="loupas", time_ms=0).time_ms == 0


def test_a_glitch_in_one_plane_leaves_that_plane_empty_at_that_time_alone():
    def glitch(iq, plane, ms):
        return SPOILERS["loud noise"](iq, ms) if (plane, ms) == (1, 0.5) else iq

    result = process(acquire(angle_deg=(0, 1, 2), spoil=glitch), method="loupas", all_times=True)
    assert list(result.quality.measured_share) == [1, 0, 1]
    assert list(result.quality.dropped_frames) == [0, 1, 0]
    assert (result.samples("cause")[1] == Cause.LOST_DATA).all()
    assert np.isfinite(result.samples("loupas", 0.625)).all()


@pytest.fixture(scope="module")
def breathing():
    return acquire(drifting(recovering()), SPARSE_MS, lines=40, snr_db=30)


@given(
    frame=st.integers(0, len(SPARSE_MS) - 1),
    first=st.integers(0, 28),
    count=st.integers(1, 12),
    kind=st.sampled_from(["blanked", "not finite", "loud noise"]),
    tracking=st.sampled_from(["anchored", "progressive"]),
)
def test_a_frame_that_loses_some_lines_costs_those_samples_alone(
    breathing, frame, first, count, kind, tracking
):
    is_lost = (np.arange(40) >= first) & (np.arange(40) < first + count)

    def lose(iq, plane, ms):
        return np.where(is_lost[:, None] & (ms == SPARSE_MS[frame]), SPOILERS[kind](iq, ms), iq)

    result = process(changed(breathing, lose), method="loupas", tracking=tracking)
    by_line_um = result.samples("loupas")[0, :, 8:-8].mean(axis=1)
    is_empty = is_lost & (SPARSE_MS[frame] == 0.5)
    assert (result.time_ms, list(result.quality.dropped_frames)) == (0.5, [0])
    assert (Cause.LOST_DATA * is_empty == result.samples("cause")[0].T).all()
    assert by_line_um[~is_empty] == pytest.approx(8, rel=0.08)


def test_lines_that_lose_every_late_frame_have_no_estimate(breathing):
    case = changed(breathing, lambda iq, plane, ms: iq * ((np.arange(40) > 5) | (ms < 5))[:, None])
    causes = process(case, method="loupas").samples("cause")[0]
    assert (Cause.UNKNOWN_MOTION * (np.arange(40) <= 5) == causes.T).all()
