"""The check of a case on its own echoes."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

from slicer.i18n import tr as _

from .section import Section, htmlTable

if TYPE_CHECKING:
    from ARFIDisplacementLib.scene.presenter.panel_state import PanelState

_TABLES_SHOWN = 2  # The others are too wide for the panel, and are in the report.


class VerifySection(Section):
    def wire(self) -> None:
        self.on(self.ui.verifyButton, "clicked()", lambda: self.logic.verify(wait=False))

    def show(self, state: PanelState) -> None:
        from ARFIDisplacementLib.verification.tables import UNSEEN, tables_of

        ui, found, text = self.ui, state.verification, ""
        self.put(ui.verifySection, enabled=bool(state.source or found))
        self.put(ui.verifyButton, enabled=bool(state.source) and not state.busy)
        if found:
            if state.has_result and not state.is_verified:
                text = _("<p><b>This is for another time or other settings than are shown.</b></p>")
            text += f"<p>{escape(found.verdict)}</p>"
            # Turned, since the panel is narrow.
            methods, data = (table.rows for table in tables_of(found)[:_TABLES_SHOWN])
            text += htmlTable(zip(*methods, strict=True)) + "<p></p>" + htmlTable(data)
            text += f"<p>{escape(' '.join([*found.notes, UNSEEN]))}</p>"
        self.put(ui.verdictLabel, text=text, visible=bool(text))
