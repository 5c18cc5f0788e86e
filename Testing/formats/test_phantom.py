"""A phantom is read with its case's sidecar and options, but keeps what is its own."""

import numpy as np
import pytest

from ARFIDisplacementLib import Result, read
from ARFIDisplacementLib.formats.readers import native

from . import truth, writers
from .writers import GEOMETRY

AXES = ["plane", "frame", "line", "sample"]


@pytest.fixture
def case(tmp_path):
    np.save(tmp_path / "case.npy", truth.baseband().conj())
    writers.write_duke_bmode(tmp_path / "b.h5", np.ones((5, 8, 96)), range(5), truth.LATERAL_MM)
    (tmp_path / "rig.toml").write_text(f"axes = {AXES}\nconjugate = true\nbmode_scale = 'db'")
    options = GEOMETRY | {"bmode": "b.h5", "angles_towards": "left"}
    return read(tmp_path / "case.npy", tmp_path / "rig.toml", **options)


def test_it_gets_the_sidecar_and_options_but_not_the_bmode(case, tmp_path):
    np.save(tmp_path / "phantom.npy", 2 * truth.baseband().conj())
    phantom = case.origin.read_phantom(tmp_path / "phantom.npy")
    np.testing.assert_array_equal(truth.all_iq(phantom), 2 * truth.baseband())
    assert phantom.bmode is None


@pytest.mark.parametrize("in_file", [True, False])
def test_its_own_angles_win(case, tmp_path, in_file):
    own = {"angle_deg": [1, 3]} if in_file else {}
    np.savez(tmp_path / "phantom.npz", iq=truth.baseband()[:2], **own)
    if not in_file:
        (tmp_path / "phantom.toml").write_text("angle_deg = [1, 3]")
    assert case.origin.read_phantom(tmp_path / "phantom.npz").fan.angle_deg.tolist() == [-1, -3]


def test_keys_that_its_format_cannot_use_are_left_out(case, tmp_path):
    path = writers.write_duke_result(tmp_path / "res.mat", truth.displacement_um()[3])
    (tmp_path / "res.toml").write_text("angle_deg = 0")
    phantom = case.origin.read_phantom(path)
    np.testing.assert_array_equal(phantom.read_displacement(0), truth.displacement_um()[3])


def test_a_converted_phantom_is_not_conjugated_twice(case, tmp_path):
    native.write(case, tmp_path / "phantom.h5")
    phantom = case.origin.read_phantom(tmp_path / "phantom.h5")
    np.testing.assert_array_equal(truth.all_iq(phantom), truth.baseband())


def test_the_command_normalises_by_a_phantom_that_needs_its_options(
    small_case_file, tmp_path, run_arfi
):
    clean = read(small_case_file)
    for name in ("case", "phantom"):
        np.savez(
            tmp_path / f"{name}.npz",
            iq=truth.all_iq(clean)[7:10].conj(),
            **vars(clean.fan) | {"angle_deg": clean.fan.angle_deg[7:10]},
            time_ms=clean.time_ms[clean.usable],
            demodulation_frequency_hz=clean.demodulation_frequency_hz,
        )
    (rig := tmp_path / "rig.toml").write_text(f"axes = {AXES}\nsound_speed_m_s = 1540")
    run = run_arfi(
        *("process", tmp_path / "case.npz", "--out", tmp_path / "out", "--method", "loupas"),
        *("--normalize", tmp_path / "phantom.npz", "--sidecar", rig, "--set", "conjugate=true"),
    )
    assert run.exit_code == 0, run.stderr
    normalized = Result.load(tmp_path / "out").samples("normalized_loupas")
    assert np.nanmedian(normalized) == pytest.approx(1, abs=0.05)


def test_one_plane_needs_no_angle(case, tmp_path):
    np.save(tmp_path / "phantom.npy", truth.baseband()[:1].conj())
    assert case.origin.read_phantom(tmp_path / "phantom.npy").fan.shape[0] == 1


def test_a_pattern_finds_the_planes_in_its_own_folder(tmp_path):
    for name, gain in (("case", 1), ("phantom", 2)):
        (tmp_path / name).mkdir()
        for plane, iq in enumerate(truth.baseband()):
            np.save(tmp_path / name / f"{plane}.npy", gain * iq)
    case = read(tmp_path / "case", data="?.npy", axes=AXES[1:], **GEOMETRY)
    phantom = case.origin.read_phantom(tmp_path / "phantom")
    np.testing.assert_array_equal(truth.all_iq(phantom), 2 * truth.baseband())
