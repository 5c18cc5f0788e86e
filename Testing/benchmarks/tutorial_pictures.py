"""Work through the tutorial in the real panel, and save its pictures.

    python -m Testing.benchmarks.tutorial_pictures [--case FILE]

FILE is the simulated prostate, if you have it already: `arfi demo` writes it as case.h5.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import ImageQt
from PySide6.QtWidgets import QApplication, QGridLayout, QLabel, QWidget

from ARFIDisplacementLib.scene import views
from ARFIDisplacementLib.scene.headless import headless_application
from ARFIDisplacementLib.simulation.tissue import prostate

from ..module.desktop import CHECKOUT, running_desktop
from ..scene.phantom import paint
from .offscreen_views import Views

IMAGES = CHECKOUT.parent / "docs" / "images"
SECTIONS = ("inputSection", "estimateSection", "viewSection", "measureSection")
CAPTION = (
    "Simulated data. Not a screenshot of 3D Slicer: the module's panel is drawn by PySide6, "
    "and the views by Slicer's code from slicer-core."
)


def save_picture(desktop, application, name, open_sections, height_px):
    for section in SECTIONS:
        desktop.control(section).setProperty("collapsed", section not in open_sections)
    window, layout = QWidget(), Views(application)
    grid = QGridLayout(window)
    desktop.frame.setFixedWidth(460)
    grid.addWidget(desktop.frame, 0, 0)
    grid.addWidget(layout, 0, 1)
    grid.addWidget(QLabel(CAPTION), 1, 0, 1, 2)
    grid.setRowStretch(0, 1)
    window.setFixedSize(1500, height_px)
    window.show()
    QApplication.processEvents()
    layout.resize_slices()
    views.fit(desktop.module.ARFIDisplacementLogic().case)
    layout.draw()
    picture = ImageQt.fromqpixmap(window.grab()).convert("RGB")
    picture.save(IMAGES / name, optimize=True)
    desktop.frame.setParent(None)


def follow_tutorial(desktop, application, case_file):
    if case_file:
        desktop.open(case_file)
    else:
        desktop.samples["Simulated ARFI prostate"]()
        desktop.settle()
    desktop.choose("setting_method", "CNN and Loupas")
    desktop.click("setting_all_times")
    desktop.click("applyButton")
    lesion_ras = prostate().bodies["Lesion"][0].centre_mm
    case = desktop.module.ARFIDisplacementLogic().case
    views.aim(case, lesion_ras)
    desktop.control("pathEdit").setText(Path(case.state.source).name)
    save_picture(desktop, application, "slicer-overlay.png", SECTIONS[:3], 800)

    desktop.click("addLesionButton")
    paint(desktop.editor.segmentation, "Lesion", lesion_ras)
    desktop.choose("backgroundCombo", "Mirror image of each lesion")
    desktop.click("axialButton")
    save_picture(desktop, application, "slicer-compare.png", SECTIONS[2:], 760)

    desktop.click("overlayButton")
    desktop.click("curvesCheck")
    case.plot_line(lesion_ras)
    desktop.settle()
    save_picture(desktop, application, "slicer-plots.png", SECTIONS[2:], 860)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", type=Path)
    case_file = parser.parse_args().case
    with (
        TemporaryDirectory() as cache,
        headless_application() as application,
        running_desktop(application.GetMRMLScene(), cache) as desktop,
    ):
        follow_tutorial(desktop, application, case_file)
        if desktop.errors:
            raise SystemExit(desktop.errors[0])


if __name__ == "__main__":
    main()
