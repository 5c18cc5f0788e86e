import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, process
from ARFIDisplacementLib.result import Result

from ..pipeline.shear_wave.exact_waves import acquire, cylindrical_wave, uniform


def test_a_stored_result_gives_the_wave_at_a_point_with_its_fitted_line(tmp_path):
    exact = cylindrical_wave(2.5)
    case = acquire(uniform(exact), last_ms=3.5, samples=64, snr_db=30)
    process(case, method="loupas", shear_wave=True).save(tmp_path / "result.h5")
    result = Result.load(tmp_path)
    assert result.waves.velocity_um_per_ms.nbytes < 3 * result.samples("loupas").nbytes

    wave = result.wave([0, 25, 2])
    assert wave.lateral_mm.min() < 2 < wave.lateral_mm.max()
    assert wave.depth_mm == pytest.approx(15, abs=1.5)
    true_um_per_ms = exact.ev(
        np.abs(wave.lateral_mm - wave.push_lateral_mm)[:, None], wave.time_ms, dy=1
    )
    assert np.std(wave.velocity_um_per_ms - true_um_per_ms) < 0.3 * np.std(true_um_per_ms)
    peak_ms = wave.time_ms[true_um_per_ms.argmax(axis=1)]
    np.testing.assert_allclose(wave.arrival_ms, peak_ms, atol=0.125)
    assert result.wave([0, 90, 2]) is None
    with pytest.raises(ArfiError, match="--shear-wave"):
        process(case, method="loupas").wave([0, 25, 2])
