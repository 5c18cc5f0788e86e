"""Work through the tutorial in the panel, and save its pictures. With the module installed:

Slicer --python-script Testing/benchmarks/tutorial_pictures.py
"""

import time
from pathlib import Path

import qt
import slicer

from ARFIDisplacement import ARFIDisplacementLogic
from ARFIDisplacementLib import read_segmentation
from ARFIDisplacementLib.scene.views import slices
from ARFIDisplacementLib.simulation import Anatomy

IMAGES = Path(__file__).parents[2] / "docs" / "images"
SECTIONS = ("inputSection", "estimateSection", "viewSection", "measureSection")


def settle(logic):
    """Until the work is done and the views are drawn."""
    for _ in range(15):
        logic.wait()
        slicer.app.processEvents()
        time.sleep(0.05)


def save_picture(logic, ui, name, open_sections):
    for section in SECTIONS:
        getattr(ui, section).collapsed = section not in open_sections
    window = slicer.util.mainWindow()
    window.resizeDocks([slicer.util.findChild(window, "PanelDockWidget")], [525], qt.Qt.Horizontal)
    settle(logic)
    ui.pathEdit.text = Path(logic.case.state.source).name
    window.grab().save(str(IMAGES / name))


def main():
    slicer.util.mainWindow().showNormal()
    slicer.util.mainWindow().resize(1480, 900)
    slicer.util.setDataProbeVisible(False)
    slicer.util.setApplicationLogoVisible(False)
    slicer.util.setStatusBarVisible(False)
    annotations = slicer.modules.DataProbeInstance.infoWidget.sliceAnnotations
    annotations.sliceViewAnnotationsEnabled = False
    annotations.updateSliceViewFromGUI()
    slicer.util.selectModule("ARFIDisplacement")
    logic, ui = ARFIDisplacementLogic(), slicer.util.getModuleWidget("ARFIDisplacement").ui
    lesion_ras = Anatomy().lesions[0].centre_mm
    case = logic.loadSample("prostate")
    logic.apply(method="both")
    slices.aim(case.layers, lesion_ras)
    save_picture(logic, ui, "slicer-overlay.png", SECTIONS[:3])

    truth = read_segmentation(Path(case.state.source).with_suffix(".seg.nrrd"))
    case.add_segments([truth.find("Prostate")])
    ui.correctedCheck.click()
    logic.findStiffRegions()
    settle(logic)
    ui.overlayButton.click()
    save_picture(logic, ui, "slicer-find.png", SECTIONS[3:])

    ui.correctedCheck.click()
    case.use_segments(None)
    case.add_segments(each for each in truth.segments if each.name in ("Lesion", "Healthy"))
    logic.editSegment()
    save_picture(logic, ui, "slicer-paint.png", SECTIONS)

    slicer.util.selectModule("ARFIDisplacement")
    ui.axialButton.click()
    save_picture(logic, ui, "slicer-compare.png", SECTIONS[2:])

    logic.apply(all_times=True)
    ui.overlayButton.click()
    case.plot_curves()
    case.plot_line(lesion_ras)
    save_picture(logic, ui, "slicer-plots.png", SECTIONS[2:])

    logic.remove(case)
    case = logic.loadSample("waves")
    logic.apply(shear_wave=True)
    ui.wavesButton.click()
    slices.aim(case.layers, lesion_ras)
    case.plot_line((-8, 26, lesion_ras[2]))
    save_picture(logic, ui, "slicer-waves.png", SECTIONS[1:3])


if __name__ == "__main__":
    main()
    slicer.util.exit()
