"""The panel's sections, which stay disabled until the dependencies are installed."""

from typing import Any

from . import dependencies, session
from .estimate_section import EstimateSection
from .input_section import InputSection
from .measure_section import MeasureSection
from .study_section import StudySection
from .verify_section import VerifySection
from .view_section import ViewSection


class Panel:
    def __init__(self, ui: Any) -> None:
        self._ui, self._input = ui, InputSection(ui)
        self._sections = [self._input, EstimateSection(ui), ViewSection(ui), MeasureSection(ui)]
        self._sections += [StudySection(ui), VerifySection(ui)]
        ui.installButton.connect("clicked()", self._install)
        session.listeners.append(self._draw)
        if dependencies.installed():
            self._draw()

    def open(self, path: str) -> None:
        self._draw()  # Asks to install what is missing.
        self._input.open(path)

    def _install(self) -> None:
        with session.errorsShown():
            self._draw()

    def _draw(self) -> None:
        state = session.current().state()
        self._ui.installFrame.visible = False
        for section in self._sections:
            section.draw(state)
