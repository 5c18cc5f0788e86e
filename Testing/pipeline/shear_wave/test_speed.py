"""The speed of waves that have a closed form."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ARFIDisplacementLib import ArfiError, Volume, process, read
from ARFIDisplacementLib.core.acquisition import Precomputed
from ARFIDisplacementLib.pipeline.shear_wave import run
from ARFIDisplacementLib.simulation import SHEAR_WAVES, Sequence, SimulatedCase, sphere_phantom
from Testing.formats.writers import struct_array, write_qiba

from .exact_waves import acquire, cylindrical_wave, group_speed_m_s, uniform

WAVE = cylindrical_wave(2.5)
SPEED_M_S = group_speed_m_s(WAVE)
SHORT = {"last_ms": 3.5, "samples": 64}


def measured(case, **more):
    return process(case, method="loupas", shear_wave=True, spacing_mm=0.5, threads=1, **more)


def speed_of(case, **more):
    return measured(case, **more).samples("shear_wave_speed")[0]


@cache
def plain_case():
    return acquire(uniform(WAVE), **SHORT)


def with_beams(case, change):
    """`change(iq, frames)` alters a copy of the off-axis I/Q."""
    beams = case.off_axis

    def read_changed(plane, frames):
        return change(beams.read(plane, frames).copy(), np.array(frames))

    return replace(case, off_axis=replace(beams, read=read_changed))


@settings(max_examples=6)
@given(
    speed_m_s=st.sampled_from([1.1, 3.3, 5.8]),
    rate_khz=st.sampled_from([5, 10]),
    seed=st.integers(0, 999),
)
def test_uniform_tissue_has_the_group_speed_of_its_wave(speed_m_s, rate_khz, seed):
    wave = cylindrical_wave(speed_m_s, viscosity_pa_s=0.2 * speed_m_s)
    ratio = speed_of(acquire(uniform(wave), rate_khz=rate_khz, seed=seed)) / group_speed_m_s(wave)
    assert np.isfinite(ratio).mean() > 0.95
    assert np.nanmean(ratio) == pytest.approx(1, abs=0.05)
    assert np.nanstd(ratio) < 0.05


def test_the_simulator_agrees_with_the_exact_wave():
    sequence = Sequence(planes=1, lines=32, samples=160, bmode=False, **SHEAR_WAVES)
    case = SimulatedCase(sphere_phantom(lesion=False, speed_m_s=2.5), sequence)
    assert np.nanmedian(speed_of(case.acquisition)) == pytest.approx(SPEED_M_S, rel=0.05)


def test_a_stiff_band_has_its_speed_and_its_edges_on_the_right_side():
    def field(push_mm, x_mm, z_mm, t_ms):
        """From 0 to 6 mm, the wave takes two thirds of the time."""
        path_mm = np.abs(x_mm - push_mm) - np.abs(x_mm.clip(0, 6) - np.clip(push_mm, 0, 6)) / 3
        return WAVE.ev(path_mm, t_ms[:, None, None])

    case = acquire(field, push_mm=0.64 * np.arange(-8, 18), **SHORT)
    ratio, x_mm = np.nanmean(speed_of(case), axis=1) / SPEED_M_S, case.fan.lateral_mm
    assert ratio[(x_mm > 0) & (x_mm < 6)].mean() == pytest.approx(1.5, rel=0.1)
    np.testing.assert_allclose(x_mm[ratio > 1.25][[0, -1]], [0, 6], atol=0.5)


def test_a_reflection_does_not_mislead():
    def field(push_mm, x_mm, z_mm, t_ms):
        """A wall at 6 mm returns a third of each wave."""
        direct, mirrored = (uniform(WAVE)(at, x_mm, z_mm, t_ms) for at in (push_mm, 12 - push_mm))
        return direct - mirrored / 3

    ratio = np.nanmean(speed_of(acquire(field, **SHORT)), axis=1) / SPEED_M_S
    np.testing.assert_allclose(ratio, 1, atol=0.07)


def test_a_leaning_front_is_not_taken_for_a_faster_wave():
    def field(push_mm, x_mm, z_mm, t_ms):
        """It runs at 30° to the lateral axis, along which it seems 15% faster."""
        path_mm = np.abs(x_mm - push_mm) * np.cos(np.pi / 6) + (z_mm - 10) * np.sin(np.pi / 6)
        return np.exp(-np.logaddexp(0, (path_mm / 3 + 0.2 - t_ms[:, None, None]) / 0.15)) * 6

    speed_m_s = speed_of(acquire(field, last_ms=4.5, samples=48))
    assert np.nanmean(speed_m_s) == pytest.approx(3, rel=0.05)


def test_background_motion_changes_nothing():
    drifting = speed_of(acquire(uniform(WAVE), drift_um_per_ms=15, **SHORT))
    assert np.nanmean(drifting) == pytest.approx(np.nanmean(speed_of(plain_case())), rel=0.01)


def test_a_short_ensemble_gives_the_right_speed_or_none():
    case = plain_case()
    just_enough, too_short = (replace(case, usable=case.time_ms < ms) for ms in (1.9, 1.2))
    assert np.nanmean(speed_of(just_enough)) == pytest.approx(SPEED_M_S, rel=0.04)
    assert np.isnan(speed_of(too_short)).all()


def test_reverberation_that_the_file_does_not_flag_is_left_out():
    case, rng = plain_case(), np.random.default_rng(1)

    def ringing(iq, frames):
        iq[np.array(frames) == 2] += 3 * rng.standard_normal(iq.shape[1:])
        return iq

    spoiled = replace(
        with_beams(case, ringing), read_iq=lambda p, f: ringing(case.read_iq(p, f).copy(), f)
    )
    flagged = replace(case, usable=np.arange(len(case.time_ms)) != 2)
    np.testing.assert_array_equal(speed_of(spoiled), speed_of(flagged))


def standing(push_mm, x_mm, z_mm, t_ms):
    """All tissue rises and recovers together, and nothing travels."""
    t_ms = t_ms[:, None, None].clip(0)
    return 20 * t_ms**2 * np.exp(-2 * t_ms) * np.exp(-np.abs(x_mm - push_mm) / 4)


@pytest.mark.parametrize("field", [standing, lambda push_mm, x_mm, z_mm, t_ms: 0 * x_mm])
def test_without_a_travelling_wave_there_is_no_speed(field):
    case = replace(plain_case(), off_axis=acquire(field, drift_um_per_ms=3, **SHORT).off_axis)
    assert np.isnan(speed_of(case)).all()


@pytest.mark.parametrize("kind", ["no echo", "still echo", "zeros", "not a number"])
def test_where_tissue_cannot_be_seen_there_is_no_speed(kind):
    case, rng = plain_case(), np.random.default_rng(2)
    still = case.off_axis.read(0, [0])[..., 30:]

    def hide(iq, frames):
        noise = 0.06 * rng.standard_normal((*iq[..., 30:].shape, 2)) @ [1, 1j]
        iq[..., 30:] = {"no echo": noise, "still echo": still + noise, "zeros": 0}.get(kind, np.nan)
        return iq

    speed_m_s = speed_of(with_beams(case, hide))
    assert np.isnan(speed_m_s[:, 34:]).all()
    assert speed_m_s[:, :24].mean() == pytest.approx(SPEED_M_S, rel=0.05)


def test_quality_falls_with_the_snr_and_the_modulus_follows_the_speed():
    clear, noisy = (measured(acquire(uniform(WAVE), snr_db=db, **SHORT)) for db in (30, 14))
    high, low = (np.nanmean(each.samples("shear_wave_quality")) for each in (clear, noisy))
    assert 0 < low < high - 0.05 < 0.95
    pascals = 3 * 1000 * clear.samples("shear_wave_speed") ** 2
    np.testing.assert_allclose(clear.samples("youngs_modulus"), pascals / 1000, rtol=1e-5)


def test_one_push_in_a_wide_frame_gives_the_speed_of_the_region():
    lines_mm = np.arange(-12, 12, 0.2)
    case = acquire(uniform(WAVE), push_mm=[1.0], image_mm=lines_mm, offsets_mm=[], samples=48)
    result = measured(case)
    text, speed_m_s = result.provenance.processing["Region's speed"], speed_of(case)
    expected_m_s = group_speed_m_s(WAVE, np.arange(2, 12))
    assert float(text.split()[0]) == pytest.approx(expected_m_s, rel=0.03)
    assert np.isnan(speed_m_s[np.abs(lines_mm) < 1]).all()
    assert np.nanmedian(speed_m_s) == pytest.approx(expected_m_s, rel=0.03)


def test_imported_displacement_gives_the_same_speed():
    iq, rng = plain_case(), np.random.default_rng(3)
    offset_mm = iq.off_axis.offset_mm[..., None]
    um = WAVE.ev(np.abs(offset_mm), iq.time_ms[:, None, None, None])
    um = (um + rng.standard_normal((*um.shape[:3], 64))).astype(np.float32)
    case = Precomputed(
        iq.fan,
        iq.time_ms,
        lambda plane, times: np.ones((len(times), *iq.fan.shape[1:]), np.float32),
        off_axis=replace(iq.off_axis, read=lambda plane, times: um[list(times)]),
    )
    assert np.nanmean(speed_of(case)) == pytest.approx(SPEED_M_S, rel=0.03)


def test_a_case_that_cannot_show_waves_is_refused_before_it_is_read():
    case = replace(plain_case(), read_iq=None)
    with pytest.raises(ArfiError, match=r"off the push's axis.*beam_offset_mm"):
        measured(replace(case, off_axis=None))
    with pytest.raises(ArfiError, match="at least 5 usable frames"):
        measured(replace(case, usable=case.time_ms < 0.4))


def test_off_axis_beams_are_not_read_without_the_setting():
    case = replace(plain_case(), off_axis=replace(plain_case().off_axis, read=None))
    assert "shear_wave_speed" not in process(case, method="loupas").names


def test_the_finite_element_wave_has_our_sign_and_units_but_too_few_times(shared_data):
    """Its model has 10 kPa and a Poisson ratio of 0.45, so its front runs at 1.86 m/s."""
    case = read(shared_data / "fem_result.mat", push_lateral_mm=0)
    um, x_mm = case.read_displacement(0)[1:, :, 75], case.fan.lateral_mm
    front_mm = [x_mm[row > row.max() / 2][-1] for row in um]
    assert np.diff(front_mm) / np.diff(case.time_ms[1:]) == pytest.approx([1.86], rel=0.15)
    with pytest.raises(ArfiError, match="at least 5 usable frames"):
        measured(case)


def test_each_plane_keeps_its_own_speed_in_any_order_and_run(monkeypatch):
    """Planes 10° apart do not mix, and one without echoes is not filled from its neighbour."""
    fast = acquire(uniform(cylindrical_wave(3.5)), **SHORT)
    beams = [each.off_axis.read for each in (fast, plain_case(), plain_case(), fast)]
    case = replace(
        fast,
        fan=replace(fast.fan, angle_deg=np.array([10.0, 0.0, 0.5, -10.0])),
        off_axis=replace(fast.off_axis, read=lambda p, frames: beams[p](0, frames) * (p != 2)),
    )
    speed_m_s = measured(case).samples("shear_wave_speed")
    expected = [group_speed_m_s(cylindrical_wave(each)) for each in (3.5, 2.5, 3.5)]
    np.testing.assert_allclose(np.nanmean(speed_m_s[[0, 1, 3]], axis=(1, 2)), expected, rtol=0.05)
    assert np.isnan(speed_m_s[2]).all()
    monkeypatch.setattr(run, "_PLANES_PER_RUN", 1)
    np.testing.assert_array_equal(measured(case).samples("shear_wave_speed"), speed_m_s)


def test_the_command_prints_the_speed_of_a_qiba_phantom(run_arfi, tmp_path):
    wavelength_mm, lines_mm = 0.385, 0.154 * np.arange(-64, 64)
    case = acquire(uniform(WAVE), push_mm=[0], image_mm=lines_mm, offsets_mm=[], samples=48)
    frame = {
        "Size": [48, 128, 1],
        "PDelta": np.array([0.154, 0, 0.154]) / wavelength_mm,
        "Origin": np.array([lines_mm[0], 0, 10]) / wavelength_mm,
    }
    iq = 1000 * case.read_iq(0, range(len(case.time_ms)))
    layout = {"PData": struct_array(frame, frame), "ne": float(len(iq)), "T": case.time_ms[:, None]}
    path = write_qiba(tmp_path, 1, iq, **layout)
    done = run_arfi(
        "process", path, "--out", tmp_path / "out", "--shear-wave", "--method", "loupas"
    )
    printed = re.search(r"Region's speed: +(\S+) m/s", done.stdout)
    assert float(printed[1]) == pytest.approx(SPEED_M_S, rel=0.03)
    assert Volume.read(tmp_path / "out/shear_wave_speed.nrrd").unit == "m/s"
