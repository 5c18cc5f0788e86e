from dataclasses import replace

import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, process
from ARFIDisplacementLib.core.causes import Cause

from .echoes import LONG_MS, SHORT_MS, SPARSE_MS, acquire, drifting, mean_um, recovering


def slow_rise(fan, plane, ms):
    return 6 * ms * np.exp(1 - ms) * (ms >= 0)


def conjugated(case, **changes):
    return replace(case, read_iq=lambda *which: case.read_iq(*which).conj(), **changes)


PUSHED = {
    "one frame": (recovering(), (-0.7, 0.5)),
    "short": (recovering(), SHORT_MS),
    "no recovery": (lambda fan, plane, ms: 5.0 * (ms >= 0), LONG_MS),
    "slow rise": (slow_rise, LONG_MS),
    "weak": (recovering(1.0), LONG_MS),
    "drift": (drifting(recovering()), LONG_MS),
    "drift away": (drifting(recovering(), -15), LONG_MS),
}


@pytest.mark.parametrize("kind", PUSHED)
def test_conjugated_iq_is_refused_and_true_iq_is_not(kind):
    case = acquire(*PUSHED[kind], snr_db=15)
    assert mean_um(process(case, method="loupas")) > 0
    with pytest.raises(ArfiError, match=r"towards the probe.*conjugate = true"):
        process(conjugated(case), method="loupas")


def test_the_message_names_the_other_value_if_conjugation_was_asked_for():
    with pytest.raises(ArfiError, match="conjugate = false"):
        process(conjugated(acquire(), notes={"conjugate": "true"}))


def test_the_check_can_be_turned_off():
    result = process(conjugated(acquire()), method="loupas", sign_check=False)
    assert mean_um(result) == pytest.approx(-8, rel=0.03)


SHAMS = {
    "still": (lambda fan, plane, ms: 0.0, SHORT_MS),
    "still for long": (lambda fan, plane, ms: 0.0, LONG_MS),
    "drift": (lambda fan, plane, ms: -15 * ms, LONG_MS),
    "acceleration": (lambda fan, plane, ms: 4 * ms + 0.25 * ms**2, LONG_MS),
    "turning": (lambda fan, plane, ms: 10 * ms * fan.lateral_mm[:, None], SHORT_MS),
}


@pytest.mark.parametrize("kind", SHAMS)
def test_a_scan_without_a_push_is_refused_unless_the_mask_is_off(kind):
    case = acquire(*SHAMS[kind], snr_db=25, lines=48)
    with pytest.raises(ArfiError, match=r"the push is missing.*--no-mask"):
        process(case, method="loupas")
    assert mean_um(process(case, method="loupas", mask=False)) == pytest.approx(0, abs=0.5)


@pytest.mark.parametrize("um_per_ms2", [-0.4, 0.2, 0.6])
def test_a_weak_push_under_acceleration_is_not_taken_for_a_reversed_one(um_per_ms2):
    def motion(fan, plane, ms):
        return recovering(0.8, 0.7)(fan, plane, ms) + um_per_ms2 * ms**2

    result = process(acquire(motion, SPARSE_MS, lines=48), method="loupas")
    assert mean_um(result) == pytest.approx(0.8, abs=0.08)


def test_a_plane_in_which_the_push_did_not_fire_is_empty_and_borrows_nothing():
    def motion(fan, plane, ms):
        return recovering()(fan, plane, ms) * (plane != 2) + 6 * ms

    result = process(acquire(motion, SPARSE_MS, angle_deg=range(5), snr_db=20))
    assert list(result.quality.measured_share) == [1, 1, 0, 1, 1]
    assert (result.samples("cause")[2] == Cause.NO_PUSH).all()
    assert result.samples("cnn")[[1, 3]].mean(axis=(1, 2)) == pytest.approx(8, rel=0.03)


def test_iq_of_zeros_is_an_error_that_says_so():
    with pytest.raises(ArfiError, match=r"Nothing could be measured: the I/Q is zero"):
        process(acquire(spoil=lambda iq, *_: 0 * iq), mask=False)
