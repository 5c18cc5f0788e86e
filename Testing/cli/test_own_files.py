"""No command loses an input, or the user's work."""

import os
import shutil
import subprocess
import sys

import pytest

from ARFIDisplacementLib import Result
from ARFIDisplacementLib.result import replacing_run

QUICK = ("--method", "loupas", "--spacing-mm", 1)
TINY = ("sphere", "--planes", 2, "--lines", 4)


def test_a_case_that_was_written_with_a_run_outlives_it(run_arfi, small_case_file, tmp_path):
    """As in the demo's folder."""
    with replacing_run(tmp_path) as draft:
        for name in ("case.h5", "case.seg.nrrd"):
            shutil.copy(small_case_file.with_name(name), draft)
        (draft / "overlays.png").touch()
    assert run_arfi("process", tmp_path / "case.h5", "--out", tmp_path, *QUICK).exit_code == 0
    assert run_arfi("process", small_case_file, "--out", tmp_path, *QUICK).exit_code == 0
    names = {path.name for path in tmp_path.iterdir()}
    assert {"case.h5", "case.seg.nrrd", "result.h5"} <= names
    assert not {"overlays.png", "earlier-1"} & names


@pytest.mark.parametrize("role", ["case", "phantom"])
def test_an_input_with_the_name_of_an_output_is_refused(run_arfi, small_case_file, tmp_path, role):
    source = shutil.copy(small_case_file, tmp_path / "result.h5")
    words = [source] if role == "case" else [small_case_file, "--normalize", source]
    done = run_arfi("process", *words, "--out", tmp_path, *QUICK)
    assert (done.exit_code, "part of the input" in done.stderr) == (1, True)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [small_case_file.read_bytes()]


def test_simulate_replaces_its_own_segmentation_and_keeps_an_edited_one(run_arfi, tmp_path):
    for _ in range(2):
        assert run_arfi("simulate", *TINY, "--out", tmp_path / "s.h5").exit_code == 0
    assert not (tmp_path / "earlier-1").exists()
    (tmp_path / "s.seg.nrrd").write_text("painted")
    run_arfi("simulate", *TINY, "--out", tmp_path / "s.h5")
    assert [path.read_text() for path in tmp_path.glob("earlier-1/*")] == ["painted"]


def test_a_folder_can_be_rewritten_while_its_result_is_loaded(
    run_arfi, small_case_file, small_result_folder, tmp_path
):
    folder = shutil.copytree(small_result_folder, tmp_path / "copy")
    loaded = Result.load(folder)
    assert run_arfi("process", small_case_file, "--out", folder, *QUICK).exit_code == 0
    assert Result.load(folder).methods == ("loupas",)
    assert (loaded.samples("cnn") > 0).any()


@pytest.mark.parametrize("code_page", ["cp1250", "cp1251", "cp932", "cp936", "ascii"])
def test_redirected_output_keeps_its_units_in_any_code_page(code_page):
    script = (
        "import click; from ARFIDisplacementLib.cli import main; "
        "main.get_command = lambda *_: click.Command('x', callback=lambda: "
        "print('3 \\xb5m, 2 mm\\xb3')); main(['x'])"
    )
    environment = os.environ | {"PYTHONIOENCODING": code_page}
    text = subprocess.check_output([sys.executable, "-c", script], env=environment)
    assert text.decode(code_page).replace("µ", "u").strip() == "3 um, 2 mm3"
