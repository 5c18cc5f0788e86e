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
    from ARFIDisplacementLib.scene.views.measurements import Measurement


# One filter: with several, the name's ending and the chosen filter could disagree.
_REPORT_FILTER = "HTML, or the first page as PDF or PNG (*.html *.pdf *.png)"


class MeasureSection(Section):
    def wire(self) -> None:
        ui = self.ui
        self.on(
            ui.addLesionButton, "clicked()", lambda: self.logic.editSegment(self.case.add_lesion())
        )
        self.on(ui.findButton, "clicked()", lambda: self.logic.findStiffRegions(wait=False))
        self.on(ui.clickRegionButton, "clicked()", lambda: self.logic.presenter.pick_stiff_region())
        self.onClickedEntry(ui.lesionList, lambda segment: self.case.go_to(segment))
        self.on(ui.exportButton, "clicked()", self._export)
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
        for button in (ui.reportButton, ui.exportButton):
            self.put(button, enabled=not state.busy)
        for button in (ui.findButton, ui.clickRegionButton):
            self.put(button, enabled=not state.busy and state.corrected is not None)
        self.put(ui.searchLabel, text=_searchText(state.search), visible=bool(state.search))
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
        gland = ""
        if state.gland_ml is not None:
            gland = "<p>" + _("Gland: {volume} ml.").format(volume=f"{state.gland_ml:.1f}") + "</p>"
        tables = (_html(row, state) for row in state.measurements)
        self.put(ui.resultsLabel, text=gland + "".join(tables))

    def _writeReport(self) -> None:
        start = Path(slicer.mrmlScene.GetRootDirectory(), f"{self.case.name}.html")
        path = qt.QFileDialog.getSaveFileName(
            slicer.util.mainWindow(), _("Write the report"), str(start), _REPORT_FILTER
        )
        if path:
            # Qt's own dialog does not add the filter's ending.
            path += "" if path.lower().endswith((".html", ".htm", ".pdf", ".png")) else ".html"
            self.logic.presenter.write_report(path, then=_openInBrowser)

    def _export(self) -> None:
        folder = qt.QFileDialog.getExistingDirectory(
            slicer.util.mainWindow(),
            _("Export into this folder"),
            slicer.mrmlScene.GetRootDirectory(),
        )
        if folder:
            self.logic.export(folder, wait=False)


def _searchText(search: tuple[int, int] | None) -> str:
    found, added = search or (0, 0)
    if not found:
        return _("No stiff region stands out where there is an estimate.")
    return _("Stiff regions: {found} found, {added} new. Benign tissue can be stiff too.").format(
        found=found, added=added
    )


def _placeText(row: Measurement) -> list[str]:
    lines = []
    if row.longest_diameter_mm is not None:
        lines.append(_("{length} mm across").format(length=f"{row.longest_diameter_mm:.1f}"))
    if row.place:
        distance = f"{row.place.capsule_distance_mm:.1f}"
        lines += [str(row.place), _("{distance} mm from the capsule").format(distance=distance)]
    return ["; ".join(lines) + "."] if lines else []


def _openInBrowser(path: Path) -> None:
    qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(path)))


def _html(row: Measurement, state: PanelState) -> str:
    if not row.by_method:
        lines = map(escape, [row.problem, *_placeText(row)])
        return f"<p><b>{escape(row.lesion)}</b>: {'<br>'.join(lines)}</p>"
    suffix = f", {state.measured_unit}" if state.measured_unit else ""
    found = list(row.by_method.values())
    lesion, background = found[0].lesion, found[0].background
    kept = ["–" if share is None else f"{share:.0%}" for share in row.kept.values()]
    table = htmlTable(
        [
            [row.lesion, *(method_title(method) for method in row.by_method)],
            [_("CNR"), *(f"{each.cnr:.2f}" for each in found)],
            *[[_("Corrected CNR"), *(f"{each.cnr:.2f}" for each in row.corrected.values())]]
            * (list(row.corrected) == list(row.by_method)),
            [_("gCNR"), *(f"{each.gcnr:.2f}" for each in found)],
            [_("Contrast"), *(f"{each.contrast:+.0%}" for each in found)],
            *[[_("Ratio"), *(f"{each.ratio:.2f}" for each in found)]] * state.measures_stiffness,
            *[[_("Contrast kept"), *kept]] * bool(kept),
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
    if row.depths_mm:
        depths = [f"{each:.1f}" for each in row.depths_mm]
        sizes.append(_("Depth: lesion {0} mm, healthy {1} mm.").format(*depths))
    caution = f"<p><b>{_('Caution.')}</b> {escape(row.caution)}</p>" if row.caution else ""
    return f"{table}{caution}<p>{'<br>'.join(map(escape, [*_placeText(row), *sizes]))}</p>"
