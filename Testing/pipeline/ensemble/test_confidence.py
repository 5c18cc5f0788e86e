import numpy as np
import pytest
from scipy.ndimage import binary_dilation

from ARFIDisplacementLib import ArfiError, process
from ARFIDisplacementLib.core.causes import Cause

from .echoes import LONG_MS, SPARSE_MS, acquire, drifting, noise, recovering

LINES, SAMPLES = np.ogrid[:64, :120]
SHADOW = (abs(LINES - 14) < 8) & (SAMPLES > 50)
CYST = np.hypot(LINES - 45, SAMPLES - 60) < 12
DEEP_INSIDE = ((abs(LINES - 14) < 5) & (SAMPLES > 58)) | (np.hypot(LINES - 45, SAMPLES - 60) < 7)
WELL_OUTSIDE = (SAMPLES < 38) & (LINES >= 0)


def with_dropouts(**options):
    return acquire(lines=64, echogenicity=~(SHADOW | CYST), **options)


@pytest.mark.parametrize("snr_db", [10, 25, 200])
def test_shadows_and_cysts_have_no_estimate_in_any_method(snr_db):
    case = with_dropouts(motion=drifting(recovering()), time_ms=LONG_MS, snr_db=snr_db)
    result = process(case, method="both")
    for name in (*result.methods, "std_cnn", "difference"):
        assert np.isnan(result.samples(name)[0][DEEP_INSIDE]).mean() > 0.99
        assert np.isfinite(result.samples(name)[0][WELL_OUTSIDE]).all()
    confidence = result.samples("confidence")[0]
    assert confidence[DEEP_INSIDE].mean() < 0.3 < 0.7 < confidence[WELL_OUTSIDE].mean()


def test_faint_clutter_that_stands_still_in_a_cyst_is_not_shown_as_stiff_tissue():
    clutter = 0.04 * noise(np.random.default_rng(0), CYST.shape)
    result = process(with_dropouts(snr_db=60, spoil=lambda iq, *_: iq + clutter), method="loupas")
    assert result.samples("correlation")[0][DEEP_INSIDE].mean() > 0.9
    assert np.isnan(result.samples("loupas")[0][DEEP_INSIDE]).all()


def test_a_lesion_that_is_merely_dark_keeps_its_estimate():
    case = acquire(lines=64, echogenicity=np.where(CYST, 10 ** (-12 / 20), 1), snr_db=25)
    assert np.isfinite(process(case, method="loupas").samples("loupas")).all()


@pytest.mark.parametrize("lines", [1, 24])
def test_noise_alone_is_an_error_that_names_the_weak_echo(lines):
    with pytest.raises(ArfiError, match=r"Nothing could be measured.*no stronger than the noise"):
        process(acquire(echogenicity=0, lines=lines, samples=400), method="both")


def test_without_the_mask_only_missing_data_has_no_estimate():
    case = with_dropouts(spoil=lambda iq, *_: iq * ~SHADOW)
    missing = np.isnan(process(case, method="loupas", mask=False).samples("loupas")[0])
    assert missing[SHADOW].all()
    assert not missing[~binary_dilation(SHADOW, np.ones((1, 5)))].any()


@pytest.mark.parametrize("method", ["cnn", "loupas", "ncc"])
@pytest.mark.parametrize(("width", "level_db"), [(1, -20), (1, 6), (5, -20), (40, -20)])
def test_lines_of_noise_are_masked_and_leave_their_neighbours_right(method, width, level_db):
    is_dead, rng = (LINES >= 10) & (10 + width > LINES) & (SAMPLES >= 0), np.random.default_rng(1)

    def spoil(iq, *_):
        return np.where(is_dead, noise(rng, iq.shape) * 10 ** (level_db / 20), iq)

    case = acquire(drifting(recovering()), SPARSE_MS, lines=64, snr_db=20, spoil=spoil)
    result = process(case, method=method, kernel_wavelengths=6, kernel_lines=5)
    found_um = result.samples(method)[0]
    assert (result.samples("cause")[0] == Cause.WEAK_ECHO * is_dead).all()
    assert (np.isnan(found_um) == is_dead).all()
    assert found_um[[9, 10 + width], 8:-8].mean(axis=1) == pytest.approx(8, rel=0.05)


@pytest.mark.parametrize("other", ["loupas", "cnn"])
def test_a_method_that_fails_in_places_loses_only_its_own_samples(other):
    def shallow_only(reference, tracked, sampling):
        return np.where(np.arange(reference.shape[1]) < 50, 1.0, np.nan) * np.ones(reference.shape)

    result = process(acquire(), method=[other, shallow_only])
    assert np.isfinite(result.samples(other)).all()
    is_failed = result.samples("cause") == Cause.METHOD_FAILED
    assert (is_failed == np.isnan(result.samples("shallow_only"))).all()
    assert is_failed[..., 50:].all()


def test_correlation_is_what_the_noise_allows():
    case = acquire(time_ms=(-0.7, 0.5), snr_db=10)
    result = process(case, method="loupas", kernel_wavelengths=20, kernel_lines=5)
    assert result.quality.correlation[0] == pytest.approx(10 / 11, abs=0.015)


def test_lines_end_where_the_echo_has_faded_but_a_uniformly_noisy_scan_is_kept():
    snr_db = 24 - np.arange(200) / 8
    fading = acquire(lines=48, samples=200, snr_db=24, echogenicity=10 ** ((snr_db - 24) / 20))
    is_measured = np.isfinite(process(fading, method="loupas").samples("loupas")[0])
    assert is_measured[:, snr_db > 9].all()
    assert not is_measured[:, snr_db < 0.5].any()
    assert process(acquire(lines=48, snr_db=6), method="loupas").quality.measured_share[0] > 0.99
