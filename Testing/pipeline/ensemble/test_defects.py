import numpy as np
import pytest

from ARFIDisplacementLib import process
from ARFIDisplacementLib.core.causes import Cause

from .echoes import acquire

LINES, SAMPLES = np.ogrid[:64, :120]
BRIGHT = np.hypot(LINES - 25, SAMPLES - 50) < 16
FAR = np.hypot(LINES - 25, SAMPLES - 50) > 24


def digitised(counts_per_rms, limit):
    def digitise(iq, *_):
        parts = np.clip(np.round(iq.view(float) * counts_per_rms), -limit, limit - 1)
        return parts.view(complex)

    return lambda iq, *_: digitise(np.ascontiguousarray(iq, complex))


@pytest.mark.parametrize("method", ["cnn", "loupas"])
@pytest.mark.parametrize("brightness", [2, 4, 20])
def test_a_bright_region_that_clips_is_right_or_masked(method, brightness):
    echogenicity = np.where(BRIGHT, brightness, 1)
    case = acquire(lines=64, echogenicity=echogenicity, spoil=digitised(600, 2048))
    result = process(case, method=method)
    found_um, causes = result.samples(method)[0], result.samples("cause")[0]
    assert np.isfinite(found_um[FAR]).all()
    assert (np.isnan(found_um) == (causes == Cause.CLIPPED)).all()
    if brightness == 20:
        assert np.isnan(found_um[BRIGHT]).mean() > 0.99
    else:
        assert np.nanmean(found_um[BRIGHT]) == pytest.approx(8, rel=0.04)


def test_the_zeros_of_a_weak_signal_in_whole_counts_are_not_missing_data():
    result = process(acquire(spoil=digitised(4, 128)), method="loupas")
    assert result.quality.measured_share[0] > 0.995
