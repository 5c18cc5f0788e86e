"""Verifying from the panel and the console."""

import pytest
import slicer


def test_the_button_gives_a_verdict_and_the_contrast_kept(quick_desktop, small_case_file, tmp_path):
    desktop, logic = quick_desktop, quick_desktop.module.ARFIDisplacementLogic()
    assert not desktop.control("verifyButton").isEnabled()
    logic.load(small_case_file)
    case = logic.apply(method="loupas", spacing_mm=0.8)
    logic.loadSegments(small_case_file.with_suffix(".seg.nrrd"))
    desktop.settle()
    assert "Contrast kept" not in desktop.control("resultsLabel").text()

    desktop.click("verifyButton")
    assert "Tuned Loupas" in desktop.control("verdictLabel").text()
    assert "Contrast kept" in desktop.control("resultsLabel").text()
    assert case.measure()[0].kept["loupas"] == pytest.approx(1, abs=0.05)
    assert case.get("table").GetTable().GetColumnByName("Contrast kept (%) Loupas")

    verdict = desktop.control("verdictLabel").text()
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "saved.mrb"))
    slicer.mrmlScene.Clear()
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "saved.mrb"), True)
    desktop.settle()
    assert desktop.control("verdictLabel").text() == verdict
    logic.writeReport(tmp_path / "report.html")
    assert 'alt="Planted lesions' in (tmp_path / "report.html").read_text("utf-8")

    found = logic.verify(kernel_lines=9)
    desktop.settle()
    assert found.settings["kernel_lines"] == 9
    assert found.example_um.shape[1:] == (3, 80, 128)
    assert "other settings" in desktop.control("verdictLabel").text()
    assert logic.case.measure()[0].kept == {}
