"""Getting a case into the panel: drops, other formats with their options, and Sample Data."""

import json

import h5py
import numpy as np
import pytest

from ARFIDisplacementLib.formats.sidecar.keys import KEYS

from ..formats import truth, writers
from .desktop import case_of


def type_options(desktop, **options):
    lines = [f"{key} = {json.dumps(np.asarray(value).tolist())}" for key, value in options.items()]
    desktop.control("optionsEdit").setPlainText("\n".join(lines))
    desktop.click("readButton")


def test_a_dropped_sweep_asks_for_what_its_files_do_not_say(quick_desktop, tmp_path):
    desktop, sweep = quick_desktop, tmp_path / "sweep"
    sweep.mkdir()
    for stamp, iq in enumerate(truth.baseband()):
        writers.write_swif(sweep, 100 + stamp, iq)
    assert desktop.drop(sweep)
    desktop.settle()
    assert "probe_radius_mm" in desktop.errors.pop()
    assert not desktop.control("optionsSection").property("collapsed")

    desktop.choose("optionCombo", "probe_radius_mm")
    assert desktop.control("optionCombo").count() == len(KEYS)
    desktop.click("readButton")
    assert "TOML" in desktop.errors.pop(), "the example is no default"

    geometry = {
        key: writers.GEOMETRY[key] for key in ("angle_deg", "lateral_mm", "probe_radius_mm")
    }
    type_options(desktop, **geometry, on_axis_beams=[2, 3, 4, 5])
    assert "SWIF" in desktop.control("summaryLabel").text()
    assert desktop.control("applyButton").isEnabled()
    assert "on_axis_beams = [2, 3, 4, 5]" in desktop.control("optionsEdit").toPlainText()

    desktop.open(writers.write_native(tmp_path / "other.h5"))
    assert case_of(desktop).state.read_options == {}, "another file inherits no option"


def test_after_a_failed_read_the_panel_does_not_pass_off_an_earlier_case(quick_desktop, tmp_path):
    desktop, good = quick_desktop, writers.write_native(tmp_path / "good.h5")
    desktop.open(good)
    desktop.open(writers.write_native(tmp_path / "bad.h5", time_ms=None))
    assert desktop.errors.pop() in desktop.control("unreadLabel").text()
    assert desktop.control("pathEdit").text().endswith("bad.h5")
    assert desktop.control("summaryLabel").text() == ""
    assert not desktop.control("applyButton").isEnabled()

    desktop.choose("caseCombo", "good")
    assert desktop.control("pathEdit").text() == str(good)
    assert desktop.control("unreadLabel").isHidden()
    assert desktop.control("applyButton").isEnabled()


def test_a_duke_result_is_reviewed_and_names_no_side_until_told(quick_desktop, tmp_path):
    desktop, shape = quick_desktop, [*map(len, (truth.TIME_MS, truth.LATERAL_MM, truth.DEPTH_MM))]
    for plane in range(3):
        writers.write_duke_result(tmp_path / f"res_{plane}.mat", np.full(shape, 4.0))
    desktop.open(tmp_path)
    desktop.errors.pop()
    geometry = {"angle_deg": [-5, 0, 5], "probe_radius_mm": 10}
    type_options(desktop, **geometry)
    desktop.click("applyButton")
    assert desktop.control("overlayCombo").currentText() == "Imported displacement"
    assert not desktop.control("orientationLabel").isHidden()

    type_options(desktop, **geometry, angles_towards="left", lateral_towards="tip", midline_deg=0)
    desktop.click("applyButton")
    assert desktop.control("orientationLabel").isHidden()


def test_a_bmode_sweep_is_shown_alone(quick_desktop, tmp_path):
    image = np.full((3, len(truth.LATERAL_MM), len(truth.DEPTH_MM)), 100.0)
    path = writers.write_duke_bmode(tmp_path / "b.h5", image, np.arange(3.0), truth.LATERAL_MM)
    quick_desktop.module.ARFIDisplacementLogic().load(
        path, probe_radius_mm=10, bmode_scale="linear"
    )
    quick_desktop.control("applyButton")
    quick_desktop.settle()
    for button in ("applyButton", "addLesionButton", "pickButton"):
        quick_desktop.click(button)
    assert quick_desktop.control("overlayCombo").currentText() == "B-mode"
    assert "B-mode only" in quick_desktop.control("resultsLabel").text()


def test_a_toml_file_that_the_console_named_is_still_used_by_the_panel(quick_desktop, tmp_path):
    (tmp_path / "rig.toml").write_text("probe_radius_mm = 12.5")
    path = writers.write_native(tmp_path / "case.h5")
    quick_desktop.module.ARFIDisplacementLogic().load(path, sidecar=tmp_path / "rig.toml")
    quick_desktop.click("readButton")
    assert "12.5 mm" in quick_desktop.control("detailsLabel").text()


def test_a_drop_before_the_install_asks_in_plain_sight(quick_desktop, tmp_path):
    quick_desktop.missing_packages = ["some_package"]
    assert quick_desktop.drop(writers.write_native(tmp_path / "case.h5"))
    assert quick_desktop.times_asked == 1


def test_files_of_other_kinds_are_left_to_slicer(quick_desktop, tmp_path):
    with h5py.File(tmp_path / "transform.h5", "w") as file:
        file.create_group("TransformGroup")
    assert not quick_desktop.drop(tmp_path / "transform.h5")
    assert not quick_desktop.drop(tmp_path)
    assert quick_desktop.app.window.selected is None


def test_a_damaged_case_is_reported_through_slicers_reader(quick_desktop, tmp_path):
    assert not quick_desktop.drop(writers.write_native(tmp_path / "case.h5", time_ms=None))
    assert "time_ms" in quick_desktop.reader.messages.GetAllMessagesAsString()


@pytest.mark.parametrize("phantom", ["prostate", "sphere", "waves"])
def test_sample_data_simulates_a_case(quick_desktop, monkeypatch, phantom):
    from ARFIDisplacementLib import simulation

    name = "sphere_case" if phantom == "sphere" else "prostate_case"
    make, small = getattr(simulation, name), {"planes": 2, "lines": 8, "samples": 64}
    monkeypatch.setattr(simulation, name, lambda **given: make(**given | small))
    quick_desktop.samples[f"Simulated ARFI {phantom}"]()
    quick_desktop.settle()
    assert quick_desktop.control("caseCombo").currentText() == f"simulated_{phantom}"
    assert quick_desktop.control("applyButton").isEnabled()
