"""The settings, Apply and Cancel."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import qt
import slicer
from slicer.i18n import tr as _

from ARFIDisplacementLib.core.settings import (
    DECLARATIONS,
    DEFAULT_TIME_MS,
    MATCHED_LOUPAS,
    NORMALIZE_BY_CASE,
    Settings,
)
from ARFIDisplacementLib.estimators import METHODS, method_title

from .section import Section, htmlTable

if TYPE_CHECKING:
    from ARFIDisplacementLib.scene.presenter.panel_state import PanelState

# Each setting's control is named after it. A spin box shows this value in place of None.
_UNSET = {"time_ms": DEFAULT_TIME_MS, "recovery_ms": 0.0}
_NUMBERS = {name: _UNSET.get(name) for name, each in DECLARATIONS.items() if each.range}
_FLAGS = [name for name, value in Settings().to_dict().items() if isinstance(value, bool)]
_FROM_FILE = "<file>"


def _choices() -> dict[str, dict[Any, str]]:
    return {
        "method": {
            **{name: each.title for name, each in METHODS.items() if name != MATCHED_LOUPAS},
            "both": _("CNN and Loupas"),
        },
        "tracking": {"anchored": _("Anchored"), "progressive": _("Progressive")},
        "motion_order": {1: _("Line"), 2: _("Parabola")},
        "model": {None: _("Built in"), _FROM_FILE: _("From an ONNX file...")},
        "normalize": {
            None: _("Off"),
            NORMALIZE_BY_CASE: _("By this case"),
            _FROM_FILE: _("By a uniform phantom..."),
        },
    }


def _title(setting: str, value: str) -> str:
    """Of a value that is none of the fixed choices: a list of methods, or a path."""
    return ", ".join(map(method_title, value.split(","))) if setting == "method" else value


class EstimateSection(Section):
    def wire(self) -> None:
        self._choices = _choices()
        for name in _NUMBERS:
            self.on(self._control(name), "valueChanged(double)", self._setter(name))
        for name in _FLAGS:
            self.on(self._control(name), "toggled(bool)", self._setter(name))
        for name in self._choices:
            self.onChoice(self._control(name), self._setter(name))
        self.onTicks(self.ui.methodList, self._runAlso)
        self.on(self.ui.applyButton, "clicked()", self._apply)
        self.on(self.ui.cancelButton, "clicked()", self.logic.cancel)

    def show(self, state: PanelState) -> None:
        ui, settings = self.ui, state.settings
        for name, unset in _NUMBERS.items():
            self.put(self._control(name), value=unset if settings[name] is None else settings[name])
        for name in _FLAGS:
            self._control(name).checked = settings[name]
        for name, titles in self._choices.items():
            other = (
                {} if settings[name] in titles else {settings[name]: _title(name, settings[name])}
            )
            self.offer(self._control(name), titles | other, settings[name])
        first, *others = Settings(method=settings["method"]).methods
        offered = [name for name in dict.fromkeys([*METHODS, *others]) if name != first]
        self.offerTicks(ui.methodList, {name: method_title(name) for name in offered}, others)
        fraction, step = state.progress
        self.put(ui.estimateSection, enabled=bool(state.source) or state.has_result)
        self.put(ui.settingsFrame, enabled=bool(state.source) and not state.busy)
        self.put(ui.applyButton, enabled=bool(state.source) and not state.busy)
        self.put(ui.progressFrame, visible=state.busy)
        self.put(ui.progressBar, value=round(100 * fraction), format=f"{step}  %p%")
        # The bar may be scrolled out of sight, or another module may be open.
        status = f"{step} {fraction:.0%}" if state.busy else ""
        if self.changed(ui.progressBar, "status", status):
            slicer.util.showStatusMessage(status)
        self.put(ui.provenanceSection, visible=state.has_result)
        self.put(ui.provenanceLabel, text=htmlTable(state.provenance.items()))

    def _apply(self) -> None:
        # On a Mac a click leaves the focus in a box, whose typed number is then not yet its value.
        for name in _NUMBERS:
            self._control(name).interpretText()
        self.logic.apply(wait=False)

    def _runAlso(self, methods: list[str]) -> None:
        first = self.case.next_settings().methods[0]
        self.case.choose_settings(method=",".join([first, *methods]))

    def _control(self, setting: str) -> Any:
        return getattr(self.ui, f"setting_{setting}")

    def _setter(self, name: str) -> Callable[[Any], None]:
        def choose(value: Any) -> None:
            if value == _FROM_FILE:
                value = qt.QFileDialog.getOpenFileName(slicer.util.mainWindow(), _("Choose a file"))
                if not value:
                    return
            is_unset = name in _NUMBERS and value == _NUMBERS[name]
            self.case.choose_settings(**{name: None if is_unset else value})

        return choose
