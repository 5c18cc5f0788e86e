"""The usual path through the panel: open, find, read, compare and hand on."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from ARFIDisplacementLib.core.causes import Cause
from ARFIDisplacementLib.core.quantities import CAUSE
from ARFIDisplacementLib.scene.views import slices

from ..scene.phantom import FAN, HEALTHY_RAS, LESION_RAS, ball, known_result
from ..scene.test_review import gland, mri
from .desktop import case_of
from .test_panel import text
from .test_window import SLICES, views_on_screen


def test_find_lists_regions_and_a_click_on_the_list_goes_there(reviewing):
    case = case_of(reviewing)
    case.add_segments([gland()])
    reviewing.click("findButton")
    assert "1 found, 1 new" in text(reviewing, "searchLabel")
    shown = text(reviewing, "resultsLabel")
    assert all(part in shown for part in ("Gland: 11.5 ml", "Corrected CNR", "right mid posterior"))
    slices.aim(case.layers, HEALTHY_RAS)
    listed = reviewing.control("lesionList")
    middle = listed.visualItemRect(listed.item(1)).center()
    QTest.mouseClick(listed.viewport(), Qt.MouseButton.LeftButton, pos=middle)
    np.testing.assert_allclose(slices.crossing_point(case.layers, None), LESION_RAS, atol=0.6)


def test_a_click_on_ordinary_tissue_says_so_and_adds_nothing(reviewing):
    reviewing.click("clickRegionButton")
    case_of(reviewing).get("click").AddControlPointWorld(*HEALTHY_RAS)
    reviewing.settle()
    assert "not stiffer" in str(reviewing.errors.pop())
    assert case_of(reviewing).get("segmentation") is None


def test_the_panel_has_the_key_to_the_causes_and_their_colours_stay(quick_desktop, tmp_path):
    result, codes = known_result(), np.zeros(FAN.shape, np.float32)
    codes[0] = Cause.CLIPPED
    replace(result, maps=result.maps | {CAUSE: codes}).save(tmp_path / "result.h5")
    quick_desktop.open(tmp_path)
    quick_desktop.choose("overlayCombo", "Why there is no estimate")
    key = quick_desktop.control("causesLabel").text()
    assert key.endswith('"#f0e342">■</font> Clipped echo: 2.4%')
    assert not quick_desktop.control("lowSpin").isEnabled()


def test_a_long_table_does_not_widen_the_panel(reviewing):
    case_of(reviewing).add_segments([ball("Lesion", LESION_RAS), ball("Healthy", HEALTHY_RAS)])
    reviewing.settle()
    section = reviewing.control("measureSection")
    narrow_px = section.minimumSizeHint().width()
    reviewing.control("resultsLabel").setText("m" * 200)
    assert section.minimumSizeHint().width() == narrow_px


def test_a_softer_lesion_gets_a_caution(reviewing):
    case_of(reviewing).add_segments([ball("Lesion", HEALTHY_RAS), ball("Healthy", LESION_RAS)])
    reviewing.settle()
    assert "Caution. The lesion moves more" in text(reviewing, "resultsLabel")


def test_corrected_displacement_is_one_click_from_the_same_method_in_um(reviewing):
    reviewing.choose("overlayCombo", "Loupas displacement")
    for expected in ("corrected_loupas", "displacement_loupas"):
        reviewing.click("correctedCheck")
        assert case_of(reviewing).state.overlay == expected


def test_another_volume_is_offered_shown_saved_and_handed_on(reviewing, scene, tmp_path):
    assert reviewing.control("besideCombo").isHidden()
    mri(scene)
    reviewing.settle()
    reviewing.choose("besideCombo", "T2")
    assert scene.WriteToMRB(str(tmp_path / "saved.mrb"))
    assert scene.ReadFromMRB(str(tmp_path / "saved.mrb"), True)
    reviewing.settle()
    reviewing.click("overlayButton")
    reviewing.click("coronalButton")
    assert views_on_screen(scene) == [*SLICES, "1"]
    shown = scene.GetNodeByID(slices.composite_node(scene, "Green").GetBackgroundVolumeID())
    assert shown.GetName() == "T2"
    reviewing.file_answers += [tmp_path / "page.pdf"]
    reviewing.click("reportButton")
    reviewing.file_answers += [tmp_path]
    reviewing.click("exportButton")
    assert (tmp_path / "page.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "corrected_cnn.nii.gz").exists()
