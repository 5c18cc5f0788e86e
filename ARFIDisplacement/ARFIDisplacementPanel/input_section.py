"""Choosing a case, and saying what its file does not."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import qt
import slicer
from slicer.i18n import tr as _

from ARFIDisplacementLib.formats import parse_options

from .drops import nameFilter
from .section import Section, htmlTable

if TYPE_CHECKING:
    from ARFIDisplacementLib.scene.panel_state import PanelState


class InputSection(Section):
    def wire(self) -> None:
        ui = self.ui
        self.onChoice(ui.caseCombo, lambda case: self.logic.presenter.select(case))
        self.on(ui.removeButton, "clicked()", lambda: self.logic.remove(self.case))
        self.on(ui.fileButton, "clicked()", lambda: self.open(self._askForFile()))
        self.on(ui.folderButton, "clicked()", lambda: self.open(self._askForFolder()))
        self.on(ui.pathEdit, "returnPressed()", lambda: self.open(ui.pathEdit.text))
        self.on(ui.readButton, "clicked()", self._read)

    def open(self, path: str) -> None:
        """Another file never inherits options: a wrong one gives a plausible, wrong picture."""
        if path:
            if self.changed(self.ui.optionsEdit, "path", path):
                self.ui.optionsEdit.plainText = ""
            self.ui.pathEdit.text = path
            self._read()

    def show(self, state: PanelState) -> None:
        ui = self.ui
        self.offer(ui.caseCombo, state.cases.titles, state.cases.chosen)
        self.put(ui.removeButton, enabled=bool(state.cases.titles))
        self.put(ui.summaryLabel, text=htmlTable(state.summary.items()), visible=bool(state.summary))
        if self.changed(ui.pathEdit, "case", (state.cases.chosen, state.source, state.reading)):
            self.changed(ui.optionsEdit, "path", state.source)
            ui.pathEdit.text = state.source
            ui.optionsEdit.plainText = "\n".join(f"{key} = {_toml(value)}" for key, value in state.reading.items())
        unread = not state.busy and self._shown[ui.optionsEdit.objectName, "path"] != state.source
        if self.changed(ui.optionsSection, "needed", unread) and unread:
            ui.optionsSection.collapsed = False

    def _read(self) -> None:
        path = self.ui.pathEdit.text.strip().strip('"')
        options = parse_options(self.ui.optionsEdit.plainText)
        if path:
            self.logic.presenter.open(path, options)

    def _askForFile(self) -> str:
        filters = f"{nameFilter()};;{_('All files')} (*)"
        parent, start = slicer.util.mainWindow(), self.ui.pathEdit.text
        return str(qt.QFileDialog.getOpenFileName(parent, _("Open an ARFI case"), start, filters))

    def _askForFolder(self) -> str:
        parent, start = slicer.util.mainWindow(), self.ui.pathEdit.text
        return str(qt.QFileDialog.getExistingDirectory(parent, _("Open an ARFI case"), start))


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
