"""The module among the rest of the desktop application: its layouts, views and saved scenes."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import slicer

from ARFIDisplacementLib.scene import save_mrb
from ARFIDisplacementLib.scene.headless import headless_application
from ARFIDisplacementLib.scene.nodes import bridge
from ARFIDisplacementLib.scene.views import slices

from ..scene import phantom
from ..scene.phantom import LESION_RAS, table_of
from .desktop import case_of, running_desktop

SLICES = ["Red", "Green", "Yellow"]
COMPARISON = [*SLICES, "1", "TableView1"]
FOUR_UP = ["Red", "1", "Green", "Yellow"]


def layout_node(scene):
    return scene.GetFirstNodeByClass("vtkMRMLLayoutNode")


def layout_of(scene):
    return ElementTree.fromstring(layout_node(scene).GetCurrentLayoutDescription())


def views_on_screen(scene):
    return [view.get("singletontag") for view in layout_of(scene).iter("view")]


def orientations(scene):
    return [slices.slice_node(scene, view).GetOrientation() for view in SLICES]


@pytest.fixture
def comparing(reviewing):
    case_of(reviewing).add_segments(phantom.both_balls())
    reviewing.click("axialButton")
    assert views_on_screen(slicer.mrmlScene) == COMPARISON
    return reviewing


def test_a_saved_comparison_shows_views_with_and_without_the_extension(comparing, scene, tmp_path):
    assert scene.WriteToMRB(path := str(tmp_path / "saved.mrb"))
    scene.Clear()
    assert views_on_screen(scene) == FOUR_UP
    assert scene.ReadFromMRB(path, True)
    assert views_on_screen(scene) == COMPARISON
    with headless_application() as plain_slicer:
        assert plain_slicer.GetMRMLScene().ReadFromMRB(path, True)
        assert set(SLICES) <= set(views_on_screen(plain_slicer.GetMRMLScene()))


def test_the_layout_numbers_in_scenes_of_the_first_release_still_work(desktop, scene):
    layout_node(scene).SetViewArrangement(27345)
    assert views_on_screen(scene) == [*SLICES, "PlotView1", "PlotView2", "TableView1"]


def test_closing_a_case_hands_the_views_back(comparing, scene):
    comparing.click("removeButton")
    assert views_on_screen(scene) == FOUR_UP
    assert orientations(scene) == ["Axial", "Coronal", "Sagittal"]
    assert not slices.composite_node(scene, "Red").GetLinkedControl()


@pytest.mark.parametrize("button", ["axialButton", "overlayButton"])
def test_a_view_button_works_again_after_another_layout_was_chosen(comparing, scene, button):
    comparing.click(button)
    before = views_on_screen(scene), orientations(scene)
    layout_node(scene).SetViewArrangement(layout_node(scene).SlicerLayoutOneUpRedSliceView)
    slices.slice_node(scene, "Red").SetOrientation("Sagittal")
    comparing.click(button)
    assert (views_on_screen(scene), orientations(scene)) == before


def test_the_table_leaves_room_to_paint_and_its_columns_fit_their_headings(reviewing, scene):
    reviewing.click("addLesionButton")
    slices_px, table_px = (int(row.get("splitSize")) for row in layout_of(scene))
    assert slices_px > 4 * table_px
    case = case_of(reviewing)
    assert reviewing.views.columns_sized_for[-1] == "Note"
    phantom.paint(case.get("segmentation"), "Lesion", LESION_RAS)
    phantom.paint(case.get("segmentation"), "Healthy", phantom.HEALTHY_RAS)
    reviewing.settle()
    assert reviewing.views.columns_sized_for == list(table_of(case.get("summary")))


def test_a_plot_shows_all_of_its_line_at_every_time(comparing):
    case = case_of(comparing)
    case.plot_curves()
    case.plot_line(LESION_RAS)
    for time_index in (2, 1, 0):
        comparing.enter("timeSlider", time_index)
        line_um = table_of(case.get("points.1"))["CNN"]
        low, high = comparing.views.y_range(case.get("chart.1"))
        assert low <= np.nanmin(line_um) < np.nanmax(line_um) <= high
        assert high - low < 4 * (np.nanmax(line_um) - np.nanmin(line_um))
    comparing.click("unpickButton")
    assert case.get("chart.3").GetNumberOfPlotSeriesNodes() == 2


def test_an_opened_scene_follows_edits_before_the_panel_is_visited(quick_desktop, scene, tmp_path):
    save_mrb(phantom.known_result(), tmp_path / "scene.mrb", phantom.both_balls(), name="Case")
    assert scene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    quick_desktop.settle()
    phantom.paint(scene.GetFirstNodeByName("Case segments"), "Lesion", (-10.0, 24.0, -3.0))
    quick_desktop.settle()
    (cnr,) = table_of(scene.GetFirstNodeByName("Case CNR"))["CNR CNN"]
    assert cnr < 0.5 * phantom.true_cnr("cnn"), "half of the lesion is now healthy tissue"
    assert quick_desktop.app.window.selected is None


@pytest.mark.parametrize("replaces_scene", [True, False])
def test_the_panel_shows_the_case_that_an_opened_scene_shows(
    comparing, scene, known_result_file, tmp_path, replaces_scene
):
    comparing.open(known_result_file)
    second = case_of(comparing)
    second.node.SetName("Second")
    assert scene.WriteToMRB(str(tmp_path / "saved.mrb"))
    second.node.SetName("Earlier")
    second.add_segments(phantom.both_balls())
    assert scene.ReadFromMRB(str(tmp_path / "saved.mrb"), replaces_scene)
    comparing.settle()
    assert comparing.control("caseCombo").currentText() == "Second"
    outlines = slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    assert not any(node.GetDisplayVisibility() for node in outlines), "they are other cases'"


def test_a_module_that_is_opened_for_the_user_starts_at_its_top(quick_desktop, known_result_file):
    scroll_bar = quick_desktop.app.window.scroll_bar
    for step in (
        lambda: quick_desktop.drop(known_result_file),
        lambda: quick_desktop.click("addLesionButton"),
    ):
        scroll_bar.setValue(400)
        step()
        quick_desktop.settle()
        assert scroll_bar.value() == 0


def test_without_a_main_window_the_patient_is_not_mirrored(known_result_file, tmp_path):
    scene = slicer.vtkMRMLScene()
    scene.RegisterNodeClass(slicer.vtkMRMLColorLegendDisplayNode())
    with running_desktop(scene, tmp_path, has_window=False) as desktop:
        assert layout_node(scene) is None, "other scripts' scenes would open in an empty window"
        desktop.module.ARFIDisplacementLogic().load(known_result_file)
        assert views_on_screen(scene) == FOUR_UP
        assert orientations(scene) == ["Axial", "Coronal", "Sagittal"]
        to_ras = bridge.from_vtk_matrix(slices.slice_node(scene, "Red").GetSliceToRAS())
        assert to_ras[:3, 0].tolist() == [-1, 0, 0], "the screen's right is the patient's left"


def test_a_result_that_is_open_at_exit_is_deleted_without_a_complaint():
    """Slicer's console keeps its variables until the standard modules have been torn down."""
    script = (
        "import tempfile; from ARFIDisplacementLib.scene.nodes.archive import Archive; "
        "import atexit; atexit.register(setattr, tempfile, '_os', None); "
        "kept = Archive(); print(kept.path.parent)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stderr == ""
    assert not Path(done.stdout.strip()).exists()
