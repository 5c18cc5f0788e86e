"""Segments, their CNR, and the report."""

from __future__ import annotations

from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import qt
import slicer
from slicer.i18n import tr as _

from ARFIDisplacementLib.estimators import method_title

from .section import Section, htmlTable

if TYPE_CHECKING:
    from ARFIDisplacementLib.scene.presenter.panel_state import PanelState
    from ARFIDisplacementLib.scene.views.table import Measurement


class MeasureSection(Section):
    def wire(self) -> None:
        ui = self.ui
        self.on(
            ui.addLesionButton, "clicked()", lambda: self.logic.editSegment(self.case.add_lesion())
        )
        self.on(ui.editButton, "clicked()", self.logic.editSegment)
        self.onChoice(ui.segmentationCombo, lambda node: self.case.use_segments(node))
        self.onTicks(ui.lesionList, lambda ids: self.case.use_lesions(ids))
        self.onChoice(ui.quantityCombo, lambda name: self.case.measure_quantity(name))
        self.onChoice(ui.backgroundCombo, lambda segment: self.case.use_background(segment))
        self.on(ui.midlineSpin, "valueChanged(double)", lambda mm: self.case.mirror(mm))
        self.onChoice(ui.regionCombo, lambda view: self.case.measure_in(view))
        self.on(ui.reportButton, "clicked()", self._writeReport)

    def show(self, state: PanelState) -> None:
        from ARFIDisplacementLib.scene.nodes.record import MIRROR

        ui, segmentations = self.ui, state.segmentations
        self.put(ui.measureSection, enabled=state.has_result)
        self.put(ui.editButton, enabled=bool(state.segments))
        self.put(ui.reportButton, enabled=not state.busy)
        self.offer(
            ui.segmentationCombo, {None: _("None")} | segmentations.titles, segmentations.chosen
        )
        backgrounds: dict[Any, str] = {
            None: _("By name"),
            **state.segments,
            MIRROR: _("Mirror image of each lesion"),
        }
        self.offer(ui.backgroundCombo, backgrounds, state.background)
        self.put(
            ui.midlineSpin, enabled=state.midline_mm is not None, value=state.midline_mm or 0.0
        )
        regions = {
            "": _("Whole segments"),
            "Red": _("Current slice of the red view"),
            "Green": _("Current slice of the green view"),
            "Yellow": _("Current slice of the yellow view"),
        }
        self.offer(ui.regionCombo, regions, state.slice_view)
        self.offerTicks(ui.lesionList, state.segments, state.lesions)
        self.offer(ui.quantityCombo, state.quantities.titles, state.quantities.chosen)
        tables = (_html(row, state.measured_unit) for row in state.measurements)
        self.put(ui.resultsLabel, text="".join(tables))

    def _writeReport(self) -> None:
        start = Path(slicer.mrmlScene.GetRootDirectory(), f"{self.case.name}.html")
        path = qt.QFileDialog.getSaveFileName(
            slicer.util.mainWindow(), _("Write the report"), str(start), "HTML (*.html)"
        )
        if path:
            # Qt's own dialog does not add the filter's ending.
            path += "" if path.lower().endswith((".html", ".htm")) else ".html"
            self.logic.presenter.write_report(path, then=_openInBrowser)


def _openInBrowser(path: Path) -> None:
    qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(path)))


def _html(row: Measurement, unit: str) -> str:
    if not row.by_method:
        return f"<p><b>{escape(row.lesion)}</b>: {escape(row.problem)}</p>"
    suffix = f", {unit}" if unit else ""
    found = list(row.by_method.values())
    lesion, background = found[0].lesion, found[0].background
    table = htmlTable(
        [
            [row.lesion, *(method_title(method) for method in row.by_method)],
            [_("CNR"), *(f"{each.cnr:.2f}" for each in found)],
            [_("gCNR"), *(f"{each.gcnr:.2f}" for each in found)],
            [_("Contrast"), *(f"{each.contrast:+.0%}" for each in found)],
            [
                _("Lesion") + suffix,
                *(f"{each.lesion.mean:.2f} ± {each.lesion.std:.2f}" for each in found),
            ],
            [
                _("Healthy") + suffix,
                *(f"{each.background.mean:.2f} ± {each.background.std:.2f}" for each in found),
            ],
        ]
    )
    sizes = [
        _("{name}: {volume} mm³, {share} measured.").format(
            name=each.name, volume=f"{each.volume_mm3:.1f}", share=f"{each.measured_share:.0%}"
        )
        for each in (lesion, background)
    ]
    return f"{table}<p>{'<br>'.join(map(escape, sizes))}</p>"
