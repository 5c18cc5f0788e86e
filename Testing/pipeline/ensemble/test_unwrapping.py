import numpy as np
import pytest

from ARFIDisplacementLib import process

from .echoes import QUARTER_WAVELENGTH_UM, REFERENCES_MS, acquire, drifting, mean_um


def large_push(fan, plane, ms):
    """It peaks at 200 µm, at 0.7 ms."""
    return 200 * (ms / 0.7) ** 2 * np.exp(2 - 2 * ms / 0.7) * (ms >= 0)


@pytest.mark.parametrize("tracking", ["anchored", "progressive"])
@pytest.mark.parametrize("method", ["loupas", "cnn"])
def test_tissue_is_followed_past_a_quarter_wavelength_and_back(method, tracking):
    case = acquire(large_push, (*REFERENCES_MS, *np.arange(20) / 10), snr_db=30)
    result = process(case, method=method, tracking=tracking, all_times=True)
    truth_um = large_push(None, 0, result.times_ms)
    assert len(truth_um) == 20
    assert truth_um.max() > 2 * QUARTER_WAVELENGTH_UM
    means_um = [mean_um(result, method, ms) for ms in result.times_ms]
    np.testing.assert_allclose(means_um, truth_um, atol=4)


@pytest.mark.parametrize("snr_db", [6, 30])
def test_one_time_alone_is_unwrapped_under_drift(snr_db):
    case = acquire(drifting(large_push), (*REFERENCES_MS, *np.arange(60) / 10), snr_db=snr_db)
    result = process(case, method="loupas", time_ms=0.7, kernel_wavelengths=6)
    errors_um = result.samples("loupas")[..., 8:-8] - 200
    assert abs(np.nanmean(errors_um)) < 2
    assert np.mean(np.abs(errors_um) < QUARTER_WAVELENGTH_UM / 2) > 0.97


def test_one_time_is_the_same_alone_and_among_all():
    case = acquire(drifting(large_push), (*REFERENCES_MS, *np.arange(40) / 10))
    alone, among = (process(case, time_ms=0.6, all_times=each) for each in (False, True))
    np.testing.assert_array_equal(alone.samples("cnn"), among.samples("cnn"))
