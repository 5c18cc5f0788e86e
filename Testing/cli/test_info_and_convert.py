import json

import numpy as np
import pytest

from ARFIDisplacementLib import read
from Testing.formats import truth, writers


def test_info_shows_what_was_read(tmp_path, run_arfi):
    path = writers.write_native(tmp_path / "case.h5", angle_deg=[340, 341, 341, 342, 10])
    rows = json.loads(run_arfi("info", path, "--json", "--set", "unusable_frames=[3]").stdout)
    assert rows["Planes"] == "5, from -20 to 10°, 1° apart, 1 repeated, widest gap 28°"
    assert rows["Frames"] == "2 reference, 3 tracked, 1 flagged unusable"
    assert rows["Sampling"] == "10 MHz"


def test_info_takes_values_as_a_shell_leaves_them(tmp_path, run_arfi):
    np.savez(tmp_path / "a.npz", iq=truth.baseband(), **writers.GEOMETRY)
    lines = "axes=[plane, frame,line,sample]", "angles_towards=Left", "conjugate=True"
    run = run_arfi("info", tmp_path / "a.npz", *(f"--set={line}" for line in lines))
    assert "from 20 to -20°" in run.stdout
    assert "unknown (give lateral_towards, midline_deg)" in run.stdout
    assert "conjugate = true" in run.stdout


def test_lists_need_no_brackets_and_numbers_no_tidying(tmp_path, run_arfi):
    np.savez(tmp_path / "a.npz", e1=truth.baseband(), **writers.GEOMETRY)
    lines = "axes=plane,frame,line,sample", "variable=e1", "unusable_frames=3,4", "midline_deg=−.5"
    run = run_arfi("info", tmp_path / "a.npz", *(f"--set={line}" for line in lines))
    assert "from -19.5 to 20.5°" in run.stdout
    assert "2 flagged unusable" in run.stdout


def test_convert_writes_only_a_name_that_reads_back(tmp_path, run_arfi):
    run = run_arfi("convert", writers.write_native(tmp_path / "a.h5"), "--out", tmp_path / "a.mat")
    assert "ends in .h5" in run.stderr
    assert not (tmp_path / "a.mat").exists()


def test_converting_beside_the_source_does_not_apply_its_toml_twice(tmp_path, run_arfi):
    stored = writers.GEOMETRY | {"angle_deg": -truth.ANGLE_DEG, "iq": truth.baseband().conj()}
    source = writers.write_mat(tmp_path / "case.mat", stored)
    (tmp_path / "case.toml").write_text(
        'axes = ["plane", "frame", "line", "sample"]\nconjugate = true\n'
        'angles_towards = "left"\nlateral_towards = "tip"\nmidline_deg = 0'
    )
    assert run_arfi("convert", source, "--out", tmp_path / "case.h5").exit_code == 0
    converted = read(tmp_path / "case.h5")
    np.testing.assert_array_equal(truth.all_iq(converted), truth.baseband())
    truth.assert_target_is_right_and_superior(truth.shift_um(converted), converted.fan)
    assert converted.notes["original_conjugate"] == "true"


def test_a_rigs_orientation_is_not_applied_again_to_a_converted_file(tmp_path, run_arfi):
    source = writers.write_native(tmp_path / "raw.h5", angle_deg=-truth.ANGLE_DEG)
    (rig := tmp_path / "rig.toml").write_text('angles_towards = "left"')
    assert run_arfi("convert", source, tmp_path / "case.h5", "--sidecar", rig).exit_code == 0
    run = run_arfi("info", tmp_path / "case.h5", "--sidecar", rig)
    assert "converted with angles_towards = left" in run.stderr


@pytest.mark.parametrize(
    ("name", "option", "cause"),
    [
        ("case.h5", ["--out"], "part of the input"),
        ("res.mat", ["--out"], "no I/Q"),
        ("other.h5", [], "name it with --out"),
    ],
)
def test_convert_refuses_and_leaves_the_files(tmp_path, run_arfi, name, option, cause):
    target = writers.write_native(tmp_path / "case.h5")
    writers.write_native(tmp_path / "other.h5")
    writers.write_duke_result(tmp_path / "res.mat", truth.displacement_um()[0])
    before = target.read_bytes()
    run = run_arfi("convert", tmp_path / name, *option, target)
    assert (run.exit_code, target.read_bytes()) == (1, before)
    assert cause in run.stderr


def test_info_gives_the_span_of_a_sweep_that_went_out_and_back(tmp_path, run_arfi):
    path = writers.write_native(tmp_path / "case.h5", angle_deg=[-12, 0, 12, 0, -12])
    planes = json.loads(run_arfi("info", path, "--json").stdout)["Planes"]
    assert planes.startswith("5, from -12 to 12° (out and back)")
