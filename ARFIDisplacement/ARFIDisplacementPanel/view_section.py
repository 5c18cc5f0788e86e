"""The overlay, the comparison, time and plots."""

from __future__ import annotations

from typing import TYPE_CHECKING

from slicer.i18n import tr as _

from ARFIDisplacementLib.core.causes import Cause
from ARFIDisplacementLib.core.quantities import CORRECTED, DISPLACEMENT, Quantity

from .section import Section

if TYPE_CHECKING:
    from ARFIDisplacementLib.scene.presenter.panel_state import PanelState


class ViewSection(Section):
    def wire(self) -> None:
        ui = self.ui
        self.on(ui.overlayButton, "clicked()", lambda: self.case.show())
        self.on(ui.axialButton, "clicked()", lambda: self.logic.presenter.compare("Axial"))
        self.on(ui.coronalButton, "clicked()", lambda: self.logic.presenter.compare("Coronal"))
        self.on(ui.wavesButton, "clicked()", lambda: self.case.show_shear_waves())
        self.onChoice(
            ui.comparedCombo,
            lambda pair: self.case.compare(self.case.state.comparison or "Axial", pair),
        )
        self.onChoice(ui.overlayCombo, lambda name: self.case.show(name))
        self.on(ui.correctedCheck, "toggled(bool)", lambda on: self.case.show_corrected(on))
        self.onChoice(ui.besideCombo, lambda node: self.case.show_beside(node))
        self.on(
            ui.opacitySlider,
            "valueChanged(int)",
            lambda percent: self.case.set_opacity(percent / 100),
        )
        self.on(
            ui.lowSpin,
            "valueChanged(double)",
            lambda low: self.case.set_range(low, ui.highSpin.value),
        )
        self.on(
            ui.highSpin,
            "valueChanged(double)",
            lambda high: self.case.set_range(ui.lowSpin.value, high),
        )
        self.on(
            ui.timeSlider,
            "valueChanged(int)",
            lambda index: self.case.set_time(self.case.result.times_ms.item(index), wait=False),
        )
        self.on(ui.playButton, "toggled(bool)", self.logic.play)
        self.on(ui.pickButton, "clicked()", lambda: self.case.pick_point())
        self.on(ui.unpickButton, "clicked()", lambda: self.case.plot_line(None))
        self.on(
            ui.curvesCheck, "toggled(bool)", lambda shown: self.case.plot_curves(shown, wait=False)
        )

    def show(self, state: PanelState) -> None:
        ui, has_times = self.ui, len(state.times_ms) > 1
        self.put(ui.viewSection, enabled=state.can_compare or state.has_result)
        self.put(ui.overlayButton, enabled=state.has_result)
        self.put(ui.viewFrame, enabled=state.has_result)
        for button in (ui.axialButton, ui.coronalButton):
            can_turn = state.can_compare or state.besides.chosen is not None
            self.put(button, enabled=can_turn and not state.busy)
        self.put(ui.wavesButton, visible=state.has_waves)
        self.put(ui.orientationLabel, visible=not state.orientation_known)
        self.offer(ui.overlayCombo, state.overlays.titles, state.overlays.chosen)
        ui.correctedCheck.enabled = state.corrected is not None
        ui.correctedCheck.checked = bool(state.corrected)
        self.offer(
            ui.besideCombo, {None: _("Nothing")} | state.besides.titles, state.besides.chosen
        )
        for control in (ui.besideCaption, ui.besideCombo):
            self.put(control, visible=bool(state.besides.titles))
        pairs = {
            pair: _("Compare {methods}").format(methods=title)
            for pair, title in state.comparisons.titles.items()
        }
        self.offer(ui.comparedCombo, pairs, state.comparisons.chosen)
        self.put(ui.comparedCombo, visible=len(pairs) > 1)
        self.put(ui.keyLabel, text=_keyText(state.quantity))
        self.put(ui.causesLabel, text=_causesHtml(state), visible=bool(state.missing_shares))
        self.put(ui.opacitySlider, value=round(100 * state.opacity))
        low, high = state.limits
        for spin, limit in ((ui.lowSpin, low), (ui.highSpin, high)):
            step = 0.5 if high - low > 2 else 0.01
            self.put(spin, value=limit, suffix=f" {state.quantity.unit}".rstrip(), singleStep=step)
            self.put(spin, enabled=not state.quantity.labels)  # Codes keep their colours.
        last = max(len(state.times_ms) - 1, 0)
        self.put(ui.timeSlider, enabled=has_times, maximum=last, value=state.time_index)
        time_ms = state.times_ms[state.time_index] if state.times_ms else None
        self.put(
            ui.timeLabel,
            text="" if time_ms is None else _("{time} ms").format(time=f"{time_ms:.3f}"),
        )
        self.put(ui.unpickButton, enabled=state.has_point)
        for toggle, checked in ((ui.playButton, state.playing), (ui.curvesCheck, state.curves)):
            toggle.enabled, toggle.checked = has_times, checked


def _keyText(quantity: Quantity) -> str:
    tint = _("Grey-green tissue has no estimate.")
    if quantity.name in (DISPLACEMENT, CORRECTED):
        return _("Stiff tissue moves least, and is dark.") + f" {tint}"
    return _("Stiff tissue is bright.") + f" {tint}" if quantity.is_stiffness else tint


def _causesHtml(state: PanelState) -> str:
    """While the causes are the overlay, this is also the key to their colours."""
    lines = [_("Samples without an estimate:")]
    for cause in Cause:
        if share := state.missing_shares.get(cause.title):
            colour = bytes(round(255 * each) for each in cause.colour).hex()
            swatch = f'<font color="#{colour}">■</font> ' if state.quantity.labels else ""
            percent = f"{share:.1%}" if share >= 0.001 else "&lt; 0.1%"
            lines.append(f"{swatch}{cause.title}: {percent}")
    return "<br>".join(lines)
