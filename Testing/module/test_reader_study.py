"""A reader works through a folder of acquisitions in the panel, and the cohort scores the reads."""

import shutil

from ARFIDisplacementLib import run_batch
from ARFIDisplacementLib.batch import case_review
from Testing.batch.running import QUICK, InProcess, write_tiny_case

from ..scene.phantom import paint
from .desktop import case_of


def test_paint_score_step_on_and_be_scored(quick_desktop, tmp_path, monkeypatch):
    desktop, study = quick_desktop, tmp_path / "study"
    study.mkdir()
    write_tiny_case(tmp_path / "scan.h5")
    for name in ("p1", "p2"):
        shutil.copy(tmp_path / "scan.h5", study / f"{name}.h5")
        shutil.copy(tmp_path / "scan.seg.nrrd", study / f"{name}.Truth.seg.nrrd")

    desktop.control("studySection").setProperty("collapsed", False)
    desktop.control("readerEdit").setText("AB")
    desktop.file_answers.append(study)
    desktop.click("studyButton")
    assert "Not read yet" in desktop.control("readLabel").text()
    assert not desktop.control("previousButton").isEnabled()
    paint(case_of(desktop).get("segmentation"), "Lesion", (9, 21, 2), 3)
    desktop.settle()
    assert "Lesions: 1.\nWithout a score: Lesion." in desktop.control("readLabel").text()
    desktop.choose("scoreCombo", "4")
    desktop.click("nextButton")
    assert desktop.control("scoreCombo").currentText() == "No score"
    desktop.click("noLesionCheck")
    assert "AB has read 2 of 2 cases" in desktop.control("readLabel").text()

    monkeypatch.setattr(case_review, "write_review", lambda _, path, *rest, **more: path.touch())
    batch = run_batch(
        study, tmp_path / "out", QUICK, executor=InProcess(), reference_reader="Truth"
    )
    assert not batch.failures
    assert batch.study.detections["AB"].froc.tolist() == [[4, 0, 0.5]]

    desktop.file_answers.append(tmp_path / "out")
    desktop.click("studyButton")
    assert case_of(desktop).result.methods == ("loupas",)
    assert desktop.control("scoreCombo").currentText() == "4"
    desktop.choose("studyCaseCombo", "p2 (read)")
    assert desktop.control("noLesionCheck").isChecked()
