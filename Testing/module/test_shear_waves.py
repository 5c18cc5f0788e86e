from ARFIDisplacementLib.scene.views import slices

from ..scene.phantom import both_balls
from ..scene.test_shear_waves import write_result_with_waves
from .desktop import case_of
from .test_panel import text


def test_one_click_shows_the_speed_and_the_panel_gives_its_ratio(quick_desktop, tmp_path):
    quick_desktop.open(write_result_with_waves(tmp_path / "result.h5"))
    case = case_of(quick_desktop)
    quick_desktop.click("wavesButton")
    assert slices.shown_names(case.layers)[:2] == ("displacement_cnn", "shear_wave_speed")
    assert "bright" in text(quick_desktop, "keyLabel")
    case.add_segments(both_balls())
    quick_desktop.choose("quantityCombo", "Shear-wave speed")
    quick_desktop.settle()
    assert "Ratio" in text(quick_desktop, "resultsLabel")
