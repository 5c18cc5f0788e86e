from dataclasses import replace

import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, process
from ARFIDisplacementLib.core.settings import Settings
from ARFIDisplacementLib.pipeline.ensemble import PlaneEnsemble, Schedule, frames

from .echoes import LONG_MS, SHORT_MS, acquire, drifting, mean_um, recovering


def pair_at_half_a_millisecond(case, **settings):
    schedule = Schedule.of(case, Settings(**settings))
    kept = list(case.time_ms).index(0.5)
    return next(PlaneEnsemble(case, 0, schedule, [kept]).anchored_pairs())


def noise_power(which, noisy, clean, **settings):
    frames = [which(pair_at_half_a_millisecond(case, **settings)) for case in (noisy, clean)]
    return np.mean(np.abs(frames[0] - frames[1]) ** 2)


@pytest.mark.parametrize("references", [1, 4])
def test_every_reference_lowers_the_noise(references):
    time_ms = (*(-0.6 - np.arange(references)[::-1] / 8), 0.5)
    noisy, clean = (acquire(time_ms=time_ms, snr_db=snr_db) for snr_db in (10, 200))
    power = noise_power(lambda pair: pair.reference, noisy, clean)
    assert power == pytest.approx(0.1 / references, rel=0.15)


def test_references_are_moved_to_the_last_one_before_they_are_averaged():
    case = acquire(lambda fan, plane, ms: 30 * ms, (-2, -1.5, -1, -0.5, 0.5))
    assert mean_um(
        process(case, method="loupas", motion_filter=False, mask=False)
    ) == pytest.approx(30, rel=0.01)


@pytest.mark.parametrize("method", ["loupas", "cnn"])
@pytest.mark.parametrize("echo_share", [1.0, 0.9])
def test_a_known_shift_returns_within_a_percent(method, echo_share):
    case = acquire(drifting(recovering(8, 0.6)), LONG_MS, echo_share=echo_share)
    assert mean_um(process(case, method=method), method) == pytest.approx(8, rel=0.01)


@pytest.mark.parametrize("gain", [2.0**-70, 2.0**60])
def test_gain_changes_nothing(gain):
    case = acquire()
    scaled = replace(case, read_iq=lambda *which: gain * case.read_iq(*which))
    plain, other = process(case), process(scaled)
    for name in plain.names:
        np.testing.assert_allclose(other.samples(name), plain.samples(name), atol=1e-3)


def test_one_time_of_a_long_ensemble_reads_few_of_its_frames():
    case, read = acquire(time_ms=(-0.7, *np.arange(200) / 8), lines=4), set()

    def read_iq(plane, frames):
        read.update(frames)
        return case.read_iq(plane, frames)

    process(replace(case, read_iq=read_iq), method="loupas")
    assert len(read) <= 22


def test_frames_that_do_not_fit_in_memory_at_once_give_the_same_result(monkeypatch):
    case = acquire(drifting(recovering()), LONG_MS)
    whole = process(case, method="loupas").samples("loupas")
    monkeypatch.setattr(frames, "_SAMPLES_PER_BATCH", 1)
    np.testing.assert_array_equal(process(case, method="loupas").samples("loupas"), whole)


@pytest.mark.parametrize(
    ("usable", "message"),
    [(np.array(SHORT_MS) >= 0, "no usable reference"), (np.array(SHORT_MS) < 0, "after the push")],
)
def test_an_ensemble_needs_frames_on_both_sides_of_the_push(usable, message):
    with pytest.raises(ArfiError, match=message):
        process(replace(acquire(), usable=usable))
