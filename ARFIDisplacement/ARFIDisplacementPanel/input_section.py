"""Choosing a case, and saying what its file does not."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import qt
import slicer
from slicer.i18n import tr as _

from ARFIDisplacementLib.formats import parse_options
from ARFIDisplacementLib.formats.sidecar.keys import KEYS

from .drops import nameFilter
from .section import Section, htmlTable

if TYPE_CHECKING:
    from ARFIDisplacementLib.scene.presenter.panel_state import PanelState

_BRIEF = ("Format", "Planes", "Depth samples", "Times", "Orientation")
_SIDECAR = "sidecar"  # An argument of `read` that is no TOML key. The console and shell give it.


class InputSection(Section):
    def wire(self) -> None:
        ui = self.ui
        self._optionsPath, self._sidecar = "", None
        self.onChoice(ui.caseCombo, lambda case: self.logic.presenter.select(case))
        self.on(ui.removeButton, "clicked()", lambda: self.logic.remove(self.case))
        self.on(ui.fileButton, "clicked()", lambda: self.open(self._askForFile()))
        self.on(ui.folderButton, "clicked()", lambda: self.open(self._askForFolder()))
        self.on(ui.pathEdit, "returnPressed()", lambda: self.open(ui.pathEdit.text))
        self.onChoice(ui.optionCombo, self._addOption)
        self.on(ui.readButton, "clicked()", lambda: self.open(ui.pathEdit.text))

    def open(self, path: str) -> None:
        """Another file never inherits options: a wrong one gives a plausible, wrong picture."""
        if path := path.strip().strip('"'):  # Windows copies a path with quotes.
            if self._optionsPath not in ("", path):
                self._showOptions(path, {})
            self._optionsPath = self.ui.pathEdit.text = path
            options = parse_options(self.ui.optionsEdit.plainText)
            self.logic.presenter.open(path, options | {_SIDECAR: self._sidecar})

    def show(self, state: PanelState) -> None:
        ui, rows = self.ui, state.summary.items()
        self.offer(ui.caseCombo, state.cases.titles, state.cases.chosen)
        self.put(ui.removeButton, enabled=state.cases.chosen is not None)
        for label, is_brief in ((ui.summaryLabel, True), (ui.detailsLabel, False)):
            table = htmlTable(row for row in rows if (row[0] in _BRIEF) == is_brief)
            self.put(label, text=table, visible=bool(table))
        keys = {key: key for key in KEYS if key != "version"}
        self.offer(ui.optionCombo, {None: _("Add a line...")} | keys, None)
        is_other = self.changed(
            ui.pathEdit, "case", (state.cases.chosen, state.source, state.read_options)
        )
        if is_other and not state.unread:
            ui.pathEdit.text = state.source
            self._showOptions(state.source, state.read_options)
        # A file that could not be read most often lacks an option, which the message names.
        advice = _("Any missing line can also be typed below. Then press Read again.")
        self.put(ui.unreadLabel, text=f"{state.unread}\n\n{advice}", visible=bool(state.unread))
        if self.changed(ui.optionsSection, "needed", state.unread) and state.unread:
            ui.optionsSection.collapsed = False

    def _showOptions(self, path: str, read_options: dict[str, Any]) -> None:
        self._optionsPath, self._sidecar = path, read_options.get(_SIDECAR)
        lines = [
            f"{key} = {_toml(value)}" for key, value in read_options.items() if key != _SIDECAR
        ]
        self.ui.optionsEdit.plainText = "\n".join(lines)

    def _addOption(self, key: str | None) -> None:
        """The value is left to the user: an example that was taken for a default would mislead."""
        if key:
            hint = _("as in {example}: {meaning}").format_map(vars(KEYS[key]))
            self.ui.optionsEdit.appendPlainText(f"{key} =   # {hint}")

    def _askForFile(self) -> str:
        filters = nameFilter() + ";;" + _("All files") + " (*)"
        parent, start = slicer.util.mainWindow(), self.ui.pathEdit.text
        return str(qt.QFileDialog.getOpenFileName(parent, _("Open an ARFI case"), start, filters))

    def _askForFolder(self) -> str:
        parent, start = slicer.util.mainWindow(), self.ui.pathEdit.text
        return str(qt.QFileDialog.getExistingDirectory(parent, _("Open an ARFI case"), start))


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
