"""Stepping through the cases of a reader study, and scoring lesions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import qt
import slicer
from slicer.i18n import tr as _

from .section import Section

if TYPE_CHECKING:
    from ARFIDisplacementLib.scene.presenter.panel_state import PanelState
    from ARFIDisplacementLib.scene.presenter.reader_study import ReaderStudy

_SCORES = (1.0, 2.0, 3.0, 4.0, 5.0)


class StudySection(Section):
    @property
    def study(self) -> ReaderStudy:
        return self.logic.presenter.study

    def wire(self) -> None:
        ui = self.ui
        self._lesion: str | None = None
        self._lesions: tuple[str, ...] = ()
        self.on(ui.studyButton, "clicked()", self._open)
        self.on(ui.previousButton, "clicked()", lambda: self.study.previous())
        self.on(ui.nextButton, "clicked()", lambda: self.study.next())
        self.onChoice(ui.studyCaseCombo, lambda index: self.study.go_to(index))
        self.on(ui.noLesionCheck, "toggled(bool)", lambda none: self.study.set_no_lesion(none))
        self.onChoice(ui.scoredCombo, lambda lesion: setattr(self, "_lesion", lesion))
        self.onChoice(ui.scoreCombo, lambda score: self.study.set_score(self._lesion or "", score))

    def show(self, state: PanelState) -> None:
        ui, study = self.ui, self.study
        titles = {
            index: (_("{case} (read)") if index in study.done else "{case}").format(case=case.name)
            for index, case in enumerate(study.cases)
        }
        self.offer(ui.studyCaseCombo, titles, study.index)
        self.put(ui.studyButton, enabled=not state.busy)
        self.put(ui.studyCaseCombo, enabled=not state.busy and bool(titles))
        self.put(ui.previousButton, enabled=not state.busy and study.index - 1 in titles)
        self.put(ui.nextButton, enabled=not state.busy and study.index + 1 in titles)
        read = study.read if study.read and study.read.case == state.cases.chosen else None
        self.put(ui.noLesionCheck, enabled=bool(read and read.outlines.has_no_lesion))
        ui.noLesionCheck.checked = bool(read and read.has_no_lesion)
        self.put(ui.readLabel, text=self._status(state) if titles else "", visible=bool(titles))
        self._showScore(state)

    def _showScore(self, state: PanelState) -> None:
        from ARFIDisplacementLib.scene.nodes.scores import score_of

        if state.lesions != self._lesions:  # The newest lesion is the one that needs a score.
            self._lesions, self._lesion = state.lesions, (None, *state.lesions)[-1]
        ui, node = self.ui, state.segmentations.chosen
        self.offer(
            ui.scoredCombo, {id_: state.segments[id_] for id_ in state.lesions}, self._lesion
        )
        score = score_of(node, self._lesion) if self._lesion else None
        titles: dict[Any, str] = {None: _("No score")}
        titles |= {each: f"{each:g}" for each in (*_SCORES, score) if each is not None}
        self.offer(ui.scoreCombo, titles, score)
        for combo in (ui.scoredCombo, ui.scoreCombo):
            self.put(combo, enabled=bool(self._lesion))

    def _status(self, state: PanelState) -> str:
        study, read = self.study, self.study.read
        progress = _("{reader} has read {done} of {all} cases.").format(
            reader=study.reader, done=len(study.done), all=len(study.cases)
        )
        if not read or read.case != state.cases.chosen:
            return progress if state.busy else f"{progress} " + _("No case of the study is shown.")
        if study.save_error:
            return _("NOT SAVED. {cause}").format(cause=study.save_error)
        lesions, lines = read.outlines.lesions, [progress]
        if read.is_done:
            lines.append(_("Saved. Lesions: {count}.").format(count=len(lesions)))
        else:
            lines.append(_("Not read yet. Paint a lesion, or tick No lesion."))
        if unscored := [each.name for each in lesions if each.score is None]:
            lines.append(_("Without a score: {names}.").format(names=", ".join(unscored)))
        if unclear := read.outlines.unclear:
            text = _('Not counted: {names}. Give each lesion a name such as "Lesion 2".')
            lines.append(text.format(names=", ".join(unclear)))
        return "\n".join(lines)

    def _open(self) -> None:
        from ARFIDisplacementLib.batch.worklist import check_reader_name

        check_reader_name(reader := self.ui.readerEdit.text.strip())
        parent = slicer.util.mainWindow()
        if folder := str(qt.QFileDialog.getExistingDirectory(parent, _("Open a study"), "")):
            self.study.open(folder, reader)
