"""The command, the summary that may be shared, and the result that a verification belongs to."""

import json
from dataclasses import replace

import pytest

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib.formats.readers import native
from ARFIDisplacementLib.verification import stored_beside, write_verification
from ARFIDisplacementLib.verification.tables import as_text


def test_the_command_writes_a_summary_without_names_and_changes_nothing(usual, run_arfi, tmp_path):
    case, out = tmp_path / "Patient Moreau.h5", tmp_path / "Moreau"
    native.write(replace(usual[0], notes={"patient": "Moreau"}), case)
    run_arfi("process", case, "--out", out)
    before = {file: file.read_bytes() for file in (case, out / "result.h5")}
    run = run_arfi("verify", case, "--out", out, "--json")
    assert run.exit_code == 0, run.stderr

    text = (out / "verification.json").read_text("utf-8")
    summary = json.loads(run.stdout)
    assert json.loads(text) == summary
    assert "Moreau" not in text
    assert tmp_path.name not in text
    assert len(text) < 10_000
    assert summary["error_um"]["cnn"] < summary["error_um"]["loupas"]
    assert summary["smallest_lesion_mm"]["cnn"] < 4
    assert (out / "verification.png").read_bytes().startswith(b"\x89PNG")
    assert before == {file: file.read_bytes() for file in before}
    assert stored_beside(arfi.Result.load(out), out).summary() == summary


def test_a_verification_belongs_only_to_its_own_echoes_time_and_settings(
    usual, verified, phantom, tmp_path, caplog
):
    write_verification(verified, tmp_path)
    other, _ = phantom(snr_db=24, seed=31)
    assert stored_beside(arfi.process(usual[0], method="loupas", spacing_mm=1), tmp_path)
    for case, changes in (other, {}), (usual[0], {"time_ms": 0.25}), (usual[0], {"denoise": False}):
        assert not stored_beside(arfi.process(case, method="loupas", **changes), tmp_path)
    assert caplog.text.count("another case, time or settings") == 3


@pytest.mark.parametrize("text", ["", "[1]", '{"snr_db": 3}'])
def test_a_damaged_summary_is_left_out_with_a_warning(small_result, tmp_path, caplog, text):
    (tmp_path / "verification.json").write_text(text)
    assert stored_beside(small_result, tmp_path) is None
    assert "damaged" in caplog.text


def test_the_text_starts_with_the_verdict_and_has_every_method(verified):
    text = as_text(verified)
    assert text.startswith(verified.verdict)
    assert all(f"{error_um:.3g} µm" in text for error_um in verified.error_um.values())


def test_the_contrast_kept_is_interpolated_and_never_guessed(verified):
    table = {"lesion_sizes_mm": [2, 4, 8], "lesion_depths_mm": [10, 20, 30]}
    kept = [[0.4, 0.8, 1.0], [0.2, 0.6, None], [None] * 3]
    found = replace(verified, contrast_kept={"cnn": kept}, **table)
    assert found.kept_at("cnn", 3, 15) == pytest.approx(0.5)
    assert found.kept_at("cnn", 12, 10) == 1
    assert found.kept_at("cnn", 1, 10) is None
    assert found.kept_at("cnn", 4, 30) is None
    assert found.kept_at("ncc", 4, 10) is None


def test_displacement_from_another_program_is_refused(shared_data, run_arfi):
    run = run_arfi("verify", shared_data / "fem_result.mat")
    assert run.exit_code == 1
    assert "fem_result.mat: it holds no I/Q" in run.stderr
