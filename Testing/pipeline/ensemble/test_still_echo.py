import numpy as np
import pytest
from scipy.ndimage import binary_dilation

from ARFIDisplacementLib import process
from ARFIDisplacementLib.core.causes import Cause

from .echoes import (
    LONG_MS,
    SHORT_MS,
    SPARSE_MS,
    acquire,
    changed,
    drifting,
    recovering,
    still_speckle,
)

LINES, SAMPLES = np.mgrid[:80, :120]
DISC = np.hypot(LINES - 30, SAMPLES - 70) < 18
CORE = np.hypot(LINES - 30, SAMPLES - 70) < 12
PLACES = {
    "one line": LINES == 51,
    "a millimetre": abs(LINES - 20) < 4,
    "most of the probe": LINES > 19,
    "a cyst": DISC,
    "under the probe": SAMPLES < 22,
}


def with_still_echo(place, level_db, *, motion=None, time_ms=SPARSE_MS, tissue=0.0):
    case = acquire(motion, time_ms, lines=80, snr_db=26, echogenicity=np.where(place, tissue, 1))
    still = still_speckle(case, level_db) * place
    return changed(case, lambda iq, plane, ms: iq + still[plane])


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    ("level_db", "motion", "time_ms"),
    [(0, None, SPARSE_MS), (-12, None, SHORT_MS), (4, drifting(recovering()), SPARSE_MS)],
    ids=["as bright as tissue", "faint in a short ensemble", "bright under drift"],
)
def test_an_echo_that_stands_still_is_masked_and_the_tissue_stays_right(
    place, level_db, motion, time_ms
):
    is_still = PLACES[place]
    result = process(with_still_echo(is_still, level_db, motion=motion, time_ms=time_ms))
    found_um = result.samples("cnn")[0]
    assert np.mean(result.samples("cause")[0][is_still] == Cause.STILL_ECHO) > 0.98
    assert np.isfinite(found_um[~binary_dilation(is_still, np.ones((17, 25)))]).mean() > 0.99
    assert np.nanquantile(np.abs(found_um[~is_still] - 8), 0.99) < 0.8


@pytest.mark.parametrize(("level_db", "is_masked"), [(-16, False), (-2, True), (5, True)])
def test_tissue_under_a_still_echo_is_masked_if_it_would_read_far_too_low(level_db, is_masked):
    found_um = process(with_still_echo(DISC, level_db, tissue=1.0)).samples("cnn")[0][CORE]
    if is_masked:
        assert np.isnan(found_um).all()
    else:
        assert found_um.mean() == pytest.approx(8, rel=0.06)


@pytest.mark.parametrize(
    ("lesion_um", "level_db", "snr_db"), [(0.7, 0, 30), (0.9, 0, 18), (4, -15, 24), (1.5, -15, 30)]
)
def test_a_very_stiff_or_dark_lesion_stays_measured(lesion_um, level_db, snr_db):
    case = acquire(
        recovering(np.where(DISC, lesion_um, 8)),
        SPARSE_MS,
        lines=80,
        snr_db=snr_db,
        echogenicity=np.where(DISC, 10 ** (level_db / 20), 1),
    )
    found_um = process(case, method="loupas", kernel_wavelengths=4, kernel_lines=3).samples(
        "loupas"
    )
    assert np.isfinite(found_um[0][DISC]).mean() > 0.97
    assert np.nanmean(found_um[0][CORE]) == pytest.approx(lesion_um, abs=0.5)


def test_pushes_that_did_not_fire_are_masked_though_their_lines_drift():
    misfired = (LINES >= 32) & (LINES < 40)
    case = acquire(drifting(recovering(8.0 * ~misfired)), SPARSE_MS, lines=80, snr_db=26)
    is_missing = np.isnan(process(case, method="loupas").samples("loupas")[0])
    assert is_missing[misfired].all()
    assert not is_missing[abs(LINES - 36) > 12].any()


@pytest.mark.parametrize("snr_db", [14, 35])
@pytest.mark.parametrize("time_ms", [LONG_MS, LONG_MS[:16]], ids=["long", "short"])
def test_tissue_far_from_a_single_push_stays_measured(time_ms, snr_db):
    def one_push(fan, plane, ms):
        from_front_mm = np.abs(fan.lateral_mm[:, None]) - 1.8 * ms
        focus = np.exp(-(((fan.depth_mm - 13) / 4.5) ** 2))
        return 9 / (1 + abs(ms)) * np.exp(-((from_front_mm / 1.1) ** 2)) * focus * (ms >= 0)

    case = acquire(one_push, time_ms, lines=150, snr_db=snr_db)
    errors_um = process(case).samples("cnn")[0] - one_push(case.fan, 0, 0.5)
    assert np.sqrt(np.mean(errors_um**2)) < 0.4


def test_a_narrow_shadow_whose_reverberation_mimics_stiff_tissue_is_masked():
    strip = abs(LINES - 44) < 5
    result = process(with_still_echo(strip, -15, tissue=0.2))
    assert np.isnan(result.samples("cnn")[0][strip]).mean() > 0.9
    assert np.isfinite(result.samples("cnn")[0][abs(LINES - 44) > 14]).all()


def test_clutter_too_faint_to_show_against_the_push_is_found_under_drift():
    def motion(fan, plane, ms):
        return recovering(2.5)(fan, plane, ms) + 7 * ms

    case = with_still_echo(DISC, -17, motion=motion, tissue=0.3)
    assert np.isnan(process(case).samples("cnn")[0][CORE]).mean() > 0.9


def test_tissue_that_slides_sideways_is_not_taken_for_clutter():
    def slide(iq, plane, ms):
        turn = np.exp(-2j * np.pi * np.fft.fftfreq(80, 0.16) * 0.012 * ms)[:, None]
        return np.fft.ifft(np.fft.fft(iq, axis=0) * turn, axis=0)

    case = acquire(drifting(recovering(np.linspace(1, 8, 120)), 4), SPARSE_MS, lines=80, snr_db=32)
    assert process(changed(case, slide), method="loupas").quality.measured_share[0] > 0.99
