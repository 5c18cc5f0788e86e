from dataclasses import replace

import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, process
from ARFIDisplacementLib.pipeline import storage
from Testing.pipeline.ensemble.echoes import REFERENCES_MS, acquire, mean_um, recovering

ANGLE_DEG = np.array([-3.1, -1.9, -1.0, 0.2, 1.0, 2.1])


@pytest.fixture(scope="module")
def case():
    def motion(fan, plane, ms):
        return recovering(5 + plane + fan.lateral_mm[:, None])(fan, plane, ms)

    return acquire(motion, angle_deg=ANGLE_DEG, snr_db=12, samples=64)


def assert_same_volumes(result, expected):
    assert result.names == expected.names
    for name in expected.names:
        volumes = result.volume(name), expected.volume(name)
        np.testing.assert_allclose(volumes[0].ijk_to_ras, volumes[1].ijk_to_ras, atol=1e-9)
        np.testing.assert_allclose(volumes[0].array, volumes[1].array, atol=1e-3, err_msg=name)


@pytest.mark.parametrize(
    ("planes", "turn_deg"),
    [([5, 4, 3, 2, 1, 0], 0), ([0, 0, 1, 2, 2, 2, 3, 4, 5], 0), ([2, 0, 1, 5, 3, 4], 360)],
    ids=["reversed", "repeated", "wrapped"],
)
def test_the_order_of_the_sweep_changes_no_volume(case, planes, turn_deg):
    angle_deg = ANGLE_DEG[planes] + turn_deg * (ANGLE_DEG[planes] < 0)
    recorded = replace(
        case,
        fan=replace(case.fan, angle_deg=angle_deg),
        read_iq=lambda plane, frames: case.read_iq(planes[plane], frames),
    )
    assert_same_volumes(process(recorded, method="both"), process(case, method="both"))


def test_a_sweep_that_looks_backwards_gets_the_same_estimates(case):
    backwards = replace(case, fan=replace(case.fan, angle_deg=ANGLE_DEG + 180))
    np.testing.assert_allclose(
        process(backwards).samples("cnn"), process(case).samples("cnn"), 1e-5
    )


def test_threads_and_storage_change_no_volume(case, monkeypatch):
    settings = {"method": "both", "all_times": True, "normalize": "self"}
    expected = process(case, threads=1, **settings)
    monkeypatch.setattr(storage, "_MAX_BYTES_IN_MEMORY", 0)
    result = process(case, threads=3, **settings)
    assert all(isinstance(values, storage.FileMap) for values in result.maps.values())
    assert_same_volumes(result, expected)


@pytest.mark.parametrize(("wanted_ms", "used_ms"), [(None, 0.5), (0.3, 0.25), (0, 0), (1.05, 1)])
def test_the_nearest_time_is_taken(wanted_ms, used_ms):
    result = process(acquire(), method="loupas", time_ms=wanted_ms)
    assert list(result.times_ms) == [result.time_ms] == [used_ms]
    assert mean_um(result) == pytest.approx(recovering()(None, 0, used_ms), rel=0.02)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"time_ms": 500}, "outside the ensemble, which has frames at 0 to 1 ms"),
        ({"time_ms": -0.725}, "outside the ensemble"),
        ({"spacing_mm": 0.002}, "the limit is"),
        ({"normalize": "absent.h5"}, "absent.h5"),
        ({"model": "absent.onnx"}, "absent.onnx"),
        ({"method": "loupas", "kernel_wavelengths": 1e6}, "kernel_wavelengths"),
    ],
)
def test_what_cannot_work_is_refused_before_any_data_is_read(case, settings, message):
    with pytest.raises(ArfiError, match=message):
        process(replace(case, read_iq=None), **settings)


def test_progress_rises_to_the_end_and_can_cancel(case):
    fractions = []
    process(case, all_times=True, normalize="self", progress=lambda f, _: fractions.append(f))
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)

    def cancel(fraction, step):
        if step == "Estimating displacement":
            raise InterruptedError

    with pytest.raises(InterruptedError):
        process(case, progress=cancel)


def test_peaks_have_the_size_and_the_time_of_the_tissues():
    def motion(fan, plane, ms):
        is_stiff = fan.depth_mm < 14
        rise = ms / np.where(is_stiff, 0.25, 0.75)
        return np.where(is_stiff, 5, 12) * rise * np.exp(1 - rise) * (ms >= 0)

    case = acquire(motion, (*REFERENCES_MS, *np.arange(9) / 4), snr_db=50)
    result = process(case, method="loupas", all_times=True)
    for depths, peak_um, peak_ms in [(np.s_[5:50], 5, 0.25), (np.s_[70:115], 12, 0.75)]:
        assert result.samples("peak_loupas")[..., depths].mean() == pytest.approx(peak_um, rel=0.02)
        assert np.median(result.samples("time_to_peak_loupas")[..., depths]) == peak_ms
    assert result.volume("time_to_peak_loupas").unit == "ms"


@pytest.mark.parametrize(("lines", "samples"), [(1, 120), (2, 2), (3, 9)])
@pytest.mark.parametrize("planes", [1, 3])
def test_the_smallest_acquisitions_work(planes, lines, samples):
    case = acquire(
        time_ms=(-1, 0.5, 5), angle_deg=range(planes), lines=lines, samples=samples, snr_db=60
    )
    result = process(case, method="both", all_times=True, normalize="self", mask=False)
    assert np.median(result.samples("loupas")) == pytest.approx(8, rel=0.3)
    assert np.isfinite(result.volume("cnn").array).any()
