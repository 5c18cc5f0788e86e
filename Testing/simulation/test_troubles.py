from dataclasses import fields

import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError
from ARFIDisplacementLib.simulation import (
    Push,
    Troubles,
    random_patient,
    random_troubles,
    sphere_case,
)
from ARFIDisplacementLib.simulation.imaging import rms

RAD_PER_UM = 4 * np.pi * 4.85e6 / 1540e6


def scanned(*, planes=1, snr_db=60, peak_um=9.0, **troubles):
    """A uniform phantom, and its I/Q as (plane, frame, line, sample)."""
    case = sphere_case(
        lesion=False, planes=planes, sweep_deg=8, lines=64, snr_db=snr_db, push=Push(peak_um),
        reference_times_ms=(-2, -1), track_times_ms=(0, 0.5, 2), troubles=Troubles(**troubles),
    )  # fmt: skip
    return case, np.stack([case.acquisition.read_iq(plane, range(5)) for plane in range(planes)])


def db(values):
    return 20 * np.log10(rms(values) / 1000)


def moved_um(later, earlier):
    """By push, and by blocks of 12 samples."""
    turned = (later * earlier.conj()).reshape(-1, 4, 20, 12).sum(axis=(1, 3))
    return -np.angle(turned) / RAD_PER_UM


def test_attenuation_costs_its_decibels_there_and_back():
    _, iq = scanned(snr_db=30, attenuation_db_cm_mhz=0.5)
    near, far = (iq[0, :, :, start : start + 26] for start in (52, 182))  # 2 cm apart
    snr_db = [db(each[0]) - db((each[0] - each[1]) / 2**0.5) for each in (near, far)]
    assert snr_db[0] - snr_db[1] == pytest.approx(0.5 * 5 * 2 * 2, abs=1)


@pytest.mark.parametrize("trouble", ["clutter_db", "reverberation_db"])
def test_still_echoes_are_the_same_in_every_frame(trouble):
    added = (scanned(**{trouble: -12})[1] - scanned()[1])[0]
    assert rms(added[3] - added[0]) < 1.0
    if trouble == "clutter_db":
        assert db(added) == pytest.approx(-12, abs=2.5)
    else:
        assert -12 > db(added[..., :8]) > -20 > -50 > db(added[..., 120:])


def test_nothing_moves_behind_air_and_no_echo_there_is_usable():
    case, iq = scanned(planes=3, air_gaps=1, planes_without_contact=1)
    usable = np.stack([case.usable_echo(plane) for plane in range(3)])
    assert (~usable.any(axis=(1, 2))).sum() == 1
    behind_air = ~usable.any(axis=2)
    assert 64 < behind_air.sum() < 150
    turned = (iq[:, 3] * iq[:, 1].conj())[..., 20:100].sum(axis=-1)
    found_um = -np.angle(turned) / RAD_PER_UM
    assert abs(np.median(found_um[behind_air])) < 0.05
    assert found_um[usable.all(axis=2)].min() > 3


def test_dead_lines_hold_only_noise_in_every_plane():
    case, iq = scanned(planes=2, snr_db=30, dead_lines=3)
    dead = ~case.usable_echo(1).any(axis=1)
    assert dead.sum() == 3
    assert db(iq[:, :, dead]) == pytest.approx(-30, abs=0.3)


def test_a_dropout_takes_a_few_lines_of_one_frame():
    lost = ~scanned(dropout_share=1.0)[1][0].any(axis=-1)
    assert set(lost.sum(axis=1)) <= set(range(1, 9))
    assert not lost.all(axis=0).any()


def test_echoes_are_usable_only_where_under_one_value_in_a_hundred_clips():
    case, iq = scanned(clipping_db=6, attenuation_db_cm_mhz=0.8)
    parts = abs(iq[0, 0, ..., None].view(np.float32))
    assert parts.max() == round(1000 * 10 ** (6 / 20))
    clipped, usable = parts == parts.max(), case.usable_echo(0)
    assert clipped[usable].mean() < 0.01 < clipped[~usable].mean()


def test_usable_echoes_are_10_db_above_the_noise():
    assert scanned(snr_db=10.5)[0].usable_echo(0).all()
    assert not scanned(snr_db=9.5)[0].usable_echo(0).any()


def test_breathing_is_steady_over_an_ensemble_and_acceleration_is_not():
    _, iq = scanned(planes=5, peak_um=0, breathing_um_per_ms=3)
    early, late = (moved_um(iq[:, b], iq[:, a])[:, -1] for a, b in ((0, 1), (2, 4)))
    assert abs(early).max() == pytest.approx(3, rel=0.15)
    np.testing.assert_allclose(late, 2 * early, atol=0.2)
    _, iq = scanned(peak_um=0, acceleration_um_per_ms2=0.3)
    change_um = moved_um(iq[:, 4], iq[:, 2]) - moved_um(iq[:, 2], iq[:, 0])
    assert abs(change_um[:, -1]).max() == pytest.approx(0.3 * 2**2, rel=0.1)


def test_pulsation_moves_only_the_tissue_near_a_vessel():
    _, iq = scanned(planes=9, peak_um=0, pulsation_um_per_ms=4)
    speed_um_per_ms = abs(moved_um(iq[:, 1], iq[:, 0]))
    assert 1.5 < speed_um_per_ms.max() < 4.2
    assert speed_um_per_ms[speed_um_per_ms.max(axis=1).argmax()].min() < 0.1


def test_troubles_change_the_echoes_but_not_the_truth():
    clean, troubled = (random_patient(8, troubled=on, planes=3, lines=8) for on in (False, True))
    np.testing.assert_array_equal(clean.truth_um(1, 0.5), troubled.truth_um(1, 0.5))
    assert rms(clean.acquisition.read_iq(1, [0]) - troubled.acquisition.read_iq(1, [0])) > 100


def test_every_trouble_occurs_at_random_and_fits_the_smallest_sweep():
    seen = {name for seed in range(30) for name in random_troubles(seed).names}
    assert seen == {each.name for each in fields(Troubles)}
    for seed in range(8):
        case = random_patient(seed, troubled=True, planes=1, lines=2, samples=32)
        assert np.isfinite(case.acquisition.read_iq(0, [0, 5])).all()


def test_impossible_troubles_are_refused():
    with pytest.raises(ArfiError, match="dead_lines"):
        Troubles(dead_lines=-1)
    with pytest.raises(ArfiError, match="only 1 planes"):
        scanned(planes_without_contact=2)
