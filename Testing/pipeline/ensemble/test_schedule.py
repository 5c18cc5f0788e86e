"""Sequences that record no frame before the push."""

import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, process
from ARFIDisplacementLib.core.causes import Cause

from .echoes import acquire, drifting, mean_um, recovering

AFTER_MS = np.arange(3, 48) / 8


@pytest.mark.parametrize("tracking", ["anchored", "progressive"])
@pytest.mark.parametrize("um_per_ms", [0, 9])
def test_recovered_frames_serve_as_the_reference_and_the_result_says_so(um_per_ms, tracking):
    case = acquire(drifting(recovering(8, 0.7), um_per_ms), AFTER_MS, lines=48, snr_db=35)
    result = process(case, method="loupas", tracking=tracking)
    assert mean_um(result) == pytest.approx(8, rel=0.05)
    assert result.quality.measured_share[0] > 0.99
    assert "recovered frames" in result.provenance.processing["References"]


def test_all_times_end_before_those_references():
    push = recovering(8, 0.7)
    result = process(acquire(push, AFTER_MS), method="loupas", all_times=True)
    assert list(result.times_ms) == list(AFTER_MS[:-3])
    means_um = [mean_um(result, time_ms=ms) for ms in result.times_ms]
    np.testing.assert_allclose(means_um, push(None, 0, result.times_ms), atol=0.15)


def test_tissue_that_a_wave_still_moves_in_the_last_frames_has_no_estimate():
    def one_push(fan, plane, ms):
        from_front_mm = np.abs(fan.lateral_mm[:, None]) - 1.5 * ms
        return 9 / (1 + ms / 2) * np.exp(-(from_front_mm**2) - ((fan.depth_mm - 13) / 5) ** 2)

    case = acquire(one_push, AFTER_MS, lines=140, snr_db=30)
    result = process(case)
    is_in_reference = one_push(case.fan, 0, AFTER_MS[-2]) > 1
    assert (result.samples("cause")[0][is_in_reference] == Cause.UNKNOWN_MOTION).all()
    assert np.isfinite(result.samples("cnn")[0][np.abs(case.fan.lateral_mm) < 5]).mean() > 0.95


def test_an_ensemble_that_ends_before_recovery_needs_a_frame_before_the_push():
    with pytest.raises(ArfiError, match="none before the push, and none after the tissue"):
        process(acquire(time_ms=AFTER_MS[:12]))
