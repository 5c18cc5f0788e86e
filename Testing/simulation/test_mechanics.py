import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError
from ARFIDisplacementLib.simulation import (
    Push,
    Sequence,
    SimulatedCase,
    prostate_case,
    random_anatomy,
    sphere_case,
    sphere_phantom,
)
from ARFIDisplacementLib.simulation.mechanics.uniform import force_strength
from ARFIDisplacementLib.simulation.tissue import Properties, Tissue

TIMES_MS = tuple(np.arange(25) / 8)
OFF_AXIS_MM = (1.6, 2.9, 3.2)
AT_20_MM = 130


def one_push(tissue, mechanics):
    """The curves at 20 mm depth, by offset from the push."""
    sequence = Sequence(
        planes=1, lines=4, samples=176, reference_times_ms=(), track_times_ms=TIMES_MS,
        mechanics=mechanics, off_axis_mm=OFF_AXIS_MM,
    )  # fmt: skip
    beams = SimulatedCase(tissue, sequence).beams
    curves_um = beams.truth_um(0)[:, 0, :, AT_20_MM].T
    return dict(zip(beams.beam_offset_mm.round(2).tolist(), curves_um, strict=True))


def by_greens_function(tissue, offset_mm):
    """The force, summed under exp(-s r / c) / (4 pi c² r). Viscosity makes c complex."""
    push, cell_mm = Push(), 0.1
    across_mm = np.arange(-35, 35) * cell_mm + cell_mm / 2
    depth_mm = 20.02 + np.arange(-250, 450) * cell_mm + cell_mm / 2
    x, y, z = np.meshgrid(across_mm, across_mm, depth_mm, indexing="ij", sparse=True)
    r = np.sqrt((x - offset_mm) ** 2 + y**2 + (z - 20.02) ** 2)
    sigma_x, sigma_y = push.force_sigmas_mm
    source = np.exp(-0.5 * ((x / sigma_x) ** 2 + (y / sigma_y) ** 2)) * cell_mm**3 / (4 * np.pi * r)
    shell = np.rint(r / 0.05).astype(int).ravel()
    period_ms = 16
    s = 0.4 + 2j * np.pi * np.arange(400) / period_ms
    speed = tissue.speed_m_s * np.sqrt(1 + s * tissue.relaxation_ms)
    green = np.exp(-np.outer(0.05 * np.arange(shell.max() + 1), s / speed)) / speed**2
    spectrum = 0
    for profile, start_ms in zip(push.force_profiles(depth_mm), push.start_times_ms, strict=True):
        course = np.exp(-s * start_ms) * (1 - np.exp(-s * push.duration_ms)) / s
        spectrum += course * (np.bincount(shell, (source * profile).ravel()) @ green)
    spectrum[0] /= 2
    unit_um = 2 / period_ms * (np.exp(np.outer(TIMES_MS, s)) @ spectrum).real
    return force_strength(push, tissue.speed_m_s, tissue.relaxation_ms) * unit_um


@pytest.mark.parametrize(("speed_m_s", "viscosity_pa_s"), [(2.0, 0.5), (5.3, 1.5)])
def test_both_models_follow_the_greens_function_of_uniform_tissue(speed_m_s, viscosity_pa_s):
    tissue = sphere_phantom(lesion=False, speed_m_s=speed_m_s, viscosity_pa_s=viscosity_pa_s)
    solved, quick = one_push(tissue, "solver"), one_push(tissue, "waves")
    for offset_mm in 0.08, 1.6, 3.2:
        exact_um = by_greens_function(tissue, offset_mm)
        np.testing.assert_allclose(solved[offset_mm], exact_um, atol=0.025 * exact_um.max())
        np.testing.assert_allclose(quick[offset_mm], exact_um, atol=0.01 * exact_um.max())


def test_a_wall_reflects_the_wave_of_the_pushs_image_and_a_stiff_one_inverts_it():
    def tissue(wall_compliance):
        def properties(position):
            compliance = np.where(position[2] + 0 * position[0] > 2.25, wall_compliance, 1.0)
            return Properties(compliance, np.ones_like(compliance))

        return Tissue("wall", properties, {}, speed_m_s=2.0, relaxation_ms=0.03)

    uniform, soft, stiff = (one_push(tissue(each), "solver") for each in (1.0, 1e4, 1 / 9))
    image_um = uniform[2.9]  # The push's image lies at 4.5 mm, 2.9 mm from the beam.
    np.testing.assert_allclose(soft[1.6] - uniform[1.6], image_um, atol=0.02 * image_um.max())
    reflected_um = stiff[1.6] - uniform[1.6]
    # Rays that meet the wall at a slant reflect more than a plane wave that meets it head on.
    assert -1 < reflected_um.min() / image_um.max() < (1 - 3) / (1 + 3)


def arrival_ms(curve_um):
    rising = np.maximum.accumulate(curve_um[: curve_um.argmax() + 1])
    return np.interp(rising[-1] / 2, rising, TIMES_MS[: len(rising)])


def test_the_quick_model_agrees_with_the_solver_in_a_stiff_lesion():
    tissue = sphere_phantom(diameter_mm=8, speed_m_s=3.0, stiffness_ratio=2.0, viscosity_pa_s=1.0)
    solved, quick = one_push(tissue, "solver"), one_push(tissue, "waves")
    np.testing.assert_allclose(quick[0.08], solved[0.08], atol=0.06 * solved[0.08].max())
    assert arrival_ms(quick[3.2]) == pytest.approx(arrival_ms(solved[3.2]), abs=0.04)


def test_the_quick_model_agrees_with_the_solver_in_a_patient():
    anatomy = random_anatomy(31, lesions=1)
    right, anterior, superior = anatomy.lesions[0].centre_mm
    solved_um, quick_um = (
        prostate_case(
            anatomy=anatomy.moved(-superior), centre_deg=np.degrees(np.arctan2(right, anterior)),
            planes=1, lines=4, track_times_ms=(0.5,), mechanics=mechanics,
        ).truth_um(0, 0.5)
        for mechanics in ("solver", "waves")
    )  # fmt: skip
    assert np.std(quick_um / solved_um) < 0.05
    assert np.mean(quick_um / solved_um) == pytest.approx(1, abs=0.03)


def test_tissue_moves_as_far_as_the_push_says_and_rests_before_and_long_after():
    case = sphere_case(lesion=False, planes=1, lines=4, push=Push(peak_um=6))
    assert case.truth_um(0, 0.5).max() == pytest.approx(6, rel=0.01)
    assert not case.truth_um(0, -0.5).any()
    assert abs(case.truth_um(0, 150)).max() < 0.001


def test_a_recovery_time_selects_a_prescribed_field():
    case = sphere_case(lesion=False, planes=1, lines=4, recovery_ms=2.0)
    np.testing.assert_allclose(case.truth_um(0, 5) / case.truth_um(0, 3), np.exp(-1), rtol=1e-3)
    with pytest.raises(ArfiError, match="recovery_ms"):
        sphere_case(recovery_ms=2.0, mechanics="waves")


def test_mechanics_that_cannot_be_simulated_are_refused():
    with pytest.raises(ArfiError, match="waves, solver, prescribed"):
        sphere_case(mechanics="fem")
    with pytest.raises(ArfiError, match="solver"):
        one_push(sphere_phantom(stiffness_ratio=20), "waves")
