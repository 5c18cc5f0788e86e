"""The real widget code, worked as a user would."""

import re
from dataclasses import fields

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QComboBox,
    QDoubleSpinBox,
    QWidget,
    QWidgetItem,
)

from ARFIDisplacementLib.core.settings import Settings

from ..scene import phantom
from ..scene.phantom import HEALTHY_RAS, LESION_RAS, paint, pixel, table_of
from .desktop import case_of
from .pythonqt import raised_in_slots
from .stand_ins import ctkCollapsibleButton


def text(desktop, name):
    return QTextDocumentFragment.fromHtml(desktop.control(name).text()).toPlainText()


def shown_cnrs(desktop):
    return [
        float(n) for n in re.search(r"\nCNR\n([\d.\n]+)", text(desktop, "resultsLabel"))[1].split()
    ]


def test_load_apply_cancel_paint_measure_save_reopen(
    application, desktop, small_case, small_case_file, tmp_path
):
    scene, bodies = application.GetMRMLScene(), small_case.tissue.bodies
    lesion_ras, healthy_ras = (bodies[name][0].centre_mm for name in ("Lesion", "Healthy"))
    assert not desktop.control("applyButton").isEnabled()
    assert desktop.drop(small_case_file)
    desktop.settle()
    assert desktop.reader.loadedNodes == [case_of(desktop).node.GetID()]
    assert re.search(r"Planes\n17, from .*Depth.*Times", text(desktop, "summaryLabel"), re.DOTALL)

    desktop.choose("setting_method", "CNN and Loupas")
    desktop.enter("setting_spacing_mm", 0.5)
    before = phantom.node_ids(scene)
    desktop.click("applyButton", wait=False)
    desktop.wait_until(lambda: not desktop.control("applyButton").isEnabled())
    desktop.click("cancelButton")
    assert phantom.node_ids(scene) == before

    progress, statuses = [], []
    desktop.control("progressBar").valueChanged.connect(progress.append)
    desktop.app.window.status_bar.messageChanged.connect(statuses.append)
    desktop.click("applyButton")
    assert len(progress) > 1, "the panel was live in the meantime"
    assert (statuses[0], statuses[-1]) == ("Starting 0%", "")
    assert desktop.control("progressFrame").isHidden()
    assert desktop.control("timeLabel").text() == "0.500 ms"
    assert (
        pixel(application, "Red", lesion_ras).sum() < pixel(application, "Red", healthy_ras).sum()
    )

    desktop.click("addLesionButton")
    editor = desktop.editor
    assert (desktop.app.window.selected, editor.effect) == ("SegmentEditor", "Paint")
    assert editor.segmentation.GetSegmentation().GetSegment(editor.segment_id).GetName() == "Lesion"
    assert "Paint it first" in text(desktop, "resultsLabel")
    paint(editor.segmentation, "Lesion", lesion_ras, 2.5)
    paint(editor.segmentation, "Healthy", healthy_ras, 2.5)
    desktop.settle()
    cnrs = shown_cnrs(desktop)
    table = table_of(case_of(desktop).get("table"))
    columns = ("CNR CNN", "CNR Loupas", "CNR Matched Loupas")
    assert cnrs == pytest.approx([table[name][0] for name in columns], abs=0.005)
    assert min(cnrs) > 1

    labels = ("summaryLabel", "provenanceLabel", "resultsLabel")
    shown = [text(desktop, name) for name in labels]
    assert scene.WriteToMRB(str(tmp_path / "saved.mrb"))
    scene.Clear()
    desktop.settle()
    assert [text(desktop, name) for name in labels] == [""] * 3
    assert desktop.control("setting_method").currentText() == "CNN"
    assert scene.ReadFromMRB(str(tmp_path / "saved.mrb"), True)
    desktop.settle()
    assert [text(desktop, name) for name in labels] == shown
    assert desktop.control("setting_method").currentText() == "CNN and Loupas"
    assert desktop.control("setting_spacing_mm").value() == 0.5

    desktop.click("applyButton", wait=False)
    desktop.wait_until(lambda: not desktop.control("applyButton").isEnabled())
    scene.Clear()
    desktop.settle()
    assert scene.GetNumberOfNodesByClass("vtkMRMLVolumeNode") == 0


def test_every_setting_has_a_control_and_every_control_a_tooltip(quick_desktop):
    for field in fields(Settings):
        assert quick_desktop.control(f"setting_{field.name}"), field.name
    kinds = (QAbstractButton, QAbstractSlider, QComboBox, QDoubleSpinBox)
    controls = [
        each for each in quick_desktop.frame.findChildren(QWidget) if isinstance(each, kinds)
    ]
    assert [each for each in controls if each.objectName() and not each.toolTip()] == []


def test_the_advanced_settings_reach_the_result(quick_desktop, small_case_file):
    desktop = quick_desktop
    desktop.open(small_case_file)
    assert desktop.control("advancedSection").property("collapsed")
    for name, title in {
        "method": "Loupas",
        "tracking": "Progressive",
        "normalize": "By this case",
    }.items():
        desktop.choose(f"setting_{name}", title)
    for name in ("all_times", "motion_filter", "sign_check"):
        desktop.click(f"setting_{name}")
    desktop.enter("setting_kernel_lines", 3)
    desktop.enter("setting_time_ms", 0.25)
    desktop.control("setting_spacing_mm").lineEdit().setText("0.8 mm")  # typed, without Enter
    desktop.click("applyButton")
    assert case_of(desktop).result.settings == Settings(
        method="loupas",
        tracking="progressive",
        normalize="self",
        all_times=True,
        motion_filter=False,
        sign_check=False,
        kernel_lines=3,
        time_ms=0.25,
        spacing_mm=0.8,
    )


def test_one_click_compares_and_every_volume_can_be_shown(quick_desktop, small_case_file):
    desktop = quick_desktop
    desktop.open(small_case_file)
    desktop.enter("setting_spacing_mm", 0.8)
    desktop.click("setting_all_times")
    desktop.choose("setting_normalize", "By this case")
    desktop.click("coronalButton")
    case = case_of(desktop)
    assert case.state.comparison == "Coronal"

    red = case.record.scene.GetSingletonNode("Red", "vtkMRMLSliceCompositeNode")
    for title, unit in {
        "Correlation": "",
        "Confidence": "",
        "CNN standard deviation": " µm",
        "CNN normalized": "",
        "Loupas peak": " µm",
        "Loupas time to peak": " ms",
    }.items():
        desktop.choose("overlayCombo", title)
        assert (
            case.record.scene.GetNodeByID(red.GetForegroundVolumeID()).GetName() == f"case {title}"
        )
        assert desktop.control("highSpin").suffix() == unit


def test_the_view_controls_reach_the_pixels(application, reviewing):
    reviewing.enter("opacitySlider", 100)
    reviewing.enter("lowSpin", 4)
    assert pixel(application, "Red", LESION_RAS).max() < 0.05
    bright = pixel(application, "Red", HEALTHY_RAS)
    reviewing.enter("timeSlider", 2)
    assert reviewing.control("timeLabel").text() == "1.000 ms"
    assert pixel(application, "Red", HEALTHY_RAS).max() < 0.05 < bright.min()

    reviewing.enter("highSpin", 1)
    assert "low to high" in reviewing.errors.pop()
    assert reviewing.control("highSpin").value() == 11, "a refused value does not stay"


def test_play_moves_the_slider_until_it_is_stopped(reviewing):
    reviewing.click("playButton", wait=False)
    reviewing.wait_until(lambda: reviewing.control("timeSlider").value() == 0)
    reviewing.click("playButton")
    assert case_of(reviewing).state.time_ms == 0.25


def test_plots_open_and_close(reviewing):
    case = case_of(reviewing)
    reviewing.click("pickButton")
    case.get("point").AddControlPointWorld(*LESION_RAS)
    reviewing.settle()
    assert len(case.record.with_prefix("chart.")) == 3
    reviewing.click("unpickButton")
    assert not case.record.with_prefix("chart.")
    case.add_segments(phantom.both_balls())
    reviewing.click("curvesCheck")
    assert len(case.record.with_prefix("series.")) == 2


def test_existing_segments_are_chosen_and_mirrored_and_their_names_stay_text(reviewing):
    balls = [phantom.ball("<i>a</i> & b", LESION_RAS), phantom.ball("Other", HEALTHY_RAS)]
    phantom.segmentation_of(case_of(reviewing).record.scene, balls)
    reviewing.settle()
    reviewing.choose("segmentationCombo", "From MRI")
    reviewing.control("lesionList").item(0).setCheckState(Qt.Checked)
    reviewing.choose("backgroundCombo", "Other")
    true_cnrs = pytest.approx([phantom.true_cnr(method) for method in phantom.RIPPLE_UM], rel=0.01)
    assert shown_cnrs(reviewing) == true_cnrs
    assert "<i>a</i> & b" in text(reviewing, "resultsLabel")

    reviewing.choose("backgroundCombo", "Mirror image of each lesion")
    assert shown_cnrs(reviewing) == true_cnrs
    reviewing.enter("midlineSpin", -20)
    assert "covers no voxel" in text(reviewing, "resultsLabel")
    reviewing.choose("regionCombo", "Current slice of the green view")
    assert case_of(reviewing).state.slice_view == "Green"


def test_the_report_button_writes_the_page_and_opens_it(reviewing, tmp_path, monkeypatch):
    def write_report(result, out, readings, time_ms, **_):
        out.write_text(f"{time_ms} ms, {readings[0].lesion}")

    monkeypatch.setattr("ARFIDisplacementLib.review.write_report", write_report)
    case_of(reviewing).add_segments(phantom.both_balls())
    reviewing.enter("timeSlider", 0)
    reviewing.file_answers += ["", tmp_path / "case"]  # cancelled, then typed without its ending
    reviewing.click("reportButton")
    reviewing.click("reportButton")
    assert reviewing.opened_in_browser == [str(tmp_path / "case.html")]
    assert (tmp_path / "case.html").read_text() == "0.25 ms, Lesion"


def test_the_panel_switches_between_cases_and_closes_them(reviewing, small_case_file):
    first = case_of(reviewing)
    reviewing.open(small_case_file)
    assert not reviewing.control("measureSection").isEnabled()
    reviewing.choose("caseCombo", first.name)
    assert reviewing.control("measureSection").isEnabled()
    reviewing.click("removeButton")
    assert reviewing.control("pathEdit").text() == str(small_case_file)


def test_long_text_wraps_and_does_not_widen_the_panel(quick_desktop):
    """By default a CTK section insists on the width that its text would like."""
    quick_desktop.control("provenanceLabel").setText("long words " * 500)
    for section in quick_desktop.frame.findChildren(ctkCollapsibleButton):
        assert QWidgetItem(section).minimumSize().width() <= section.minimumSizeHint().width()


def test_a_step_that_keeps_failing_is_reported_once(reviewing, monkeypatch):
    def fail():
        raise OSError("The disk is gone.")

    monkeypatch.setattr(case_of(reviewing).updater, "catch_up", fail)
    reviewing.enter("opacitySlider", 10)
    assert reviewing.errors == ["The disk is gone."]
    reviewing.errors.clear()


def test_an_unexpected_error_is_shown_and_not_only_logged(reviewing, monkeypatch):
    monkeypatch.setattr(case_of(reviewing), "pick_point", lambda: 1 / 0)
    reviewing.click("pickButton", wait=False)
    assert "ZeroDivisionError" in reviewing.errors.pop()
    assert isinstance(raised_in_slots.pop(), ZeroDivisionError)


def test_any_methods_are_ticked_and_compared(quick_desktop, small_case_file):
    quick_desktop.open(small_case_file)
    case_of(quick_desktop).choose_settings(spacing_mm=0.6)
    quick_desktop.choose("setting_method", "NCC")
    for title in "Loupas", "CNN":
        (item,) = quick_desktop.control("methodList").findItems(title, Qt.MatchFlag.MatchExactly)
        item.setCheckState(Qt.CheckState.Checked)
        quick_desktop.settle()
    quick_desktop.click("axialButton")
    case = case_of(quick_desktop)
    assert case.result.methods == ("ncc", "cnn", "loupas")
    quick_desktop.choose("comparedCombo", "Compare CNN and Loupas")
    assert case.volume("difference").GetName() == "case CNN minus Loupas"


def test_a_function_from_the_console_runs_in_the_child_process(desktop, small_case_file):
    def constant(reference, tracked, sampling):
        return 0 * reference.real + 7

    logic = desktop.module.ARFIDisplacementLogic()
    case = logic.load(small_case_file)
    logic.apply(method=["loupas", constant], spacing_mm=0.8)
    desktop.settle()
    desktop.click("applyButton")
    assert case.state.settings["method"] == "loupas,constant"
    assert np.nanmedian(case.result.samples("constant")) == 7
