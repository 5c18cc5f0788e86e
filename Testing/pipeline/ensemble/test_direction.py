from dataclasses import replace

import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, process

from .echoes import LONG_MS, SHORT_MS, acquire, drifting, mean_um, recovering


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


@pytest.mark.parametrize(
    ("motion", "time_ms"),
    [
        (lambda fan, plane, ms: 0.0, SHORT_MS),
        (lambda fan, plane, ms: 0.0, LONG_MS),
        (lambda fan, plane, ms: -15 * ms, LONG_MS),
        (lambda fan, plane, ms: recovering()(fan, plane, ms) - 15 * ms, SHORT_MS),
        (lambda fan, plane, ms: 10 * ms * fan.lateral_mm[:, None], SHORT_MS),
    ],
    ids=["still", "still for long", "drift alone", "a push under drift", "turning"],
)
def test_motion_that_is_no_reversed_push_passes(motion, time_ms):
    assert process(acquire(motion, time_ms, snr_db=15), method="loupas").time_ms == 0.5
