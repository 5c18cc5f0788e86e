"""The 3D Slicer module. It loads before its dependencies exist, and imports none of them."""

from pathlib import Path
from typing import Any

import slicer
from ARFIDisplacementPanel import dependencies, samples, scenes, session
from ARFIDisplacementPanel.drops import FileReader, FolderDrop
from ARFIDisplacementPanel.logic import ConsoleLogic
from ARFIDisplacementPanel.panel import Panel
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

# Slicer finds these by their names.
ARFIDisplacementFileReader = FileReader
ARFIDisplacementFileDialog = FolderDrop


class ARFIDisplacement(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("ARFI Displacement")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Quantification")]
        parent.dependencies = ["SampleData", "SegmentEditor"]
        parent.contributors = ["The ARFIDisplacement developers"]
        parent.helpText = _(
            "Estimates tissue displacement from a rotational ARFI ultrasound acquisition, lays it "
            "over B-mode, and measures the contrast-to-noise ratio of lesions. Drop in a case, "
            "press Apply, and paint a lesion. For research only, not for diagnosis."
        )
        parent.acknowledgementText = _(
            "Follows Chan, Morris, Polascik, Palmeri and Nightingale, Deep Convolutional Neural "
            "Networks for Displacement Estimation in ARFI Imaging, 2021."
        )
        slicer.app.connect("startupCompleted()", register)
        slicer.app.connect("aboutToQuit()", session.close)
        slicer.app.connect("aboutToQuit()", scenes.stopWatching)


def register() -> None:
    scenes.watch()
    samples.register()


class ARFIDisplacementWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        super().setup()
        register()  # A module that is added while Slicer runs has missed the start-up.
        widget = slicer.util.loadUI(self.resourcePath("UI/ARFIDisplacement.ui"))
        self.layout.addWidget(widget)
        studyWidget = slicer.util.loadUI(self.resourcePath("UI/ReaderStudy.ui"))
        widget.layout().insertWidget(1, studyWidget)
        verifyWidget = slicer.util.loadUI(self.resourcePath("UI/Verify.ui"))
        widget.layout().insertWidget(7, verifyWidget)  # After the last section.
        self.ui = slicer.util.childWidgetVariables(widget)
        self.logic = ARFIDisplacementLogic()
        self.panel = Panel(self.ui)

    def cleanup(self) -> None:
        session.close()


class ARFIDisplacementLogic(ConsoleLogic, ScriptedLoadableModuleLogic):
    """All that the panel does. Every instance works on the same cases as the panel."""


class ARFIDisplacementTest(ScriptedLoadableModuleTest):
    def setUp(self) -> None:
        slicer.mrmlScene.Clear()

    def test_simulatedLesionIsFoundStiff(self) -> None:
        if slicer.app.testingEnabled() and not dependencies.installed():
            self.skipTest("The Python packages are missing, and nobody is there to agree to them.")
        logic = ARFIDisplacementLogic()
        case = logic.loadSample("prostate", planes=13, sweep_deg=80, lines=64, samples=140)
        logic.apply(method="both", spacing_mm=0.4)
        logic.loadSegments(Path(case.state.source).with_suffix(".seg.nrrd"))
        (measurement,) = case.measure()
        assert {"cnn", "loupas"} <= measurement.by_method.keys(), measurement.problem
        for method, found in measurement.by_method.items():
            assert found.contrast < -0.2, f"{method}: {found}"
            assert found.cnr > 0.5, f"{method}: {found}"
        self.delayDisplay("Test passed")
