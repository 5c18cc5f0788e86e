import json
import re
import sys
import zipfile
from functools import partial

import pytest
from PIL import Image

from ARFIDisplacementLib import simulation
from ARFIDisplacementLib.result import Result
from Testing.review.pages import Page


@pytest.fixture
def small_demo(monkeypatch):
    small = partial(simulation.prostate_case, planes=7, sweep_deg=60.0, lines=64, samples=112)
    monkeypatch.setattr(simulation, "prostate_case", small)


def test_the_demo_prints_what_its_files_measure(small_demo, run_arfi, tmp_path):
    pytest.importorskip("slicer")
    printed = dict(re.findall(r"(\w+) +CNR (\S+)", run_arfi("demo", "--out", tmp_path).stdout))
    for method in "CNN", "Loupas":
        files = tmp_path / f"displacement_{method.lower()}.nrrd", tmp_path / "case.seg.nrrd"
        done = run_arfi("cnr", *files, "--lesion", "Lesion", "--background", "Healthy", "--json")
        assert printed[method] == f"{json.loads(done.stdout)['cnr']:.2f}"
    assert float(printed["CNN"]) > float(printed["Loupas"]) > 1
    assert "shear_wave_speed" in Result.load(tmp_path / "shear_waves.h5").names
    with Image.open(tmp_path / "overlays.png") as picture:
        shades = {colour for _, colour in picture.convert("RGB").getcolors(2**24)}
    assert {(255, 255, 0), (0, 255, 255)} <= shades
    with zipfile.ZipFile(tmp_path / "scene.mrb") as scene:
        assert any(name.endswith(".mrml") for name in scene.namelist())


def test_without_slicer_core_the_demo_says_so(small_demo, run_arfi, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "slicer", None)
    done = run_arfi("demo", "--out", tmp_path)
    assert done.exit_code == 0
    assert "pip install slicer-core" in done.stderr
    assert (tmp_path / "overlays.png").exists()
    assert not (tmp_path / "scene.mrb").exists()


def test_a_report_from_a_result_folder(run_arfi, small_result_folder, small_case_file, tmp_path):
    done = run_arfi(
        *("report", small_result_folder, "--out", tmp_path / "r.html", "--time-ms", 0.75),
        *("--segmentation", small_case_file.with_suffix(".seg.nrrd"), "--background", "healthy"),
    )
    assert done.exit_code == 0
    page = Page(tmp_path / "r.html")
    assert "Simulated data. Displacement 0.75 ms" in page.text
    assert "Lesion against Healthy" in page.text
    assert len(page.row("Matched Loupas")) == 7


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "arfi process"),
        (["case.seg.nrrd"], "--segmentation FILE"),
        (["--segmentation", "s", "--background", "a", "--background", "b"], "once for each"),
    ],
)
def test_a_wrong_report_command_says_what_to_type(run_arfi, tmp_path, words, cause):
    done = run_arfi("report", tmp_path, "--out", tmp_path / "r.html", *words)
    assert done.exit_code
    assert cause in done.stderr
