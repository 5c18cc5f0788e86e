"""What the panel's sections share: controls that call the logic, and show the presenter's state."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from html import escape
from typing import TYPE_CHECKING, Any

import qt

from . import session
from .logic import ConsoleLogic

if TYPE_CHECKING:
    from ARFIDisplacementLib.scene.presenter.case import Case
    from ARFIDisplacementLib.scene.presenter.panel_state import PanelState


class Section:
    """`wire` connects the controls, and `show` fills them."""

    def __init__(self, ui: Any) -> None:
        self.ui, self.logic = ui, ConsoleLogic()
        self._drawing = False
        self._shown: dict[tuple[str, str], Any] = {}
        self.wire()

    def wire(self) -> None:
        raise NotImplementedError

    def show(self, state: PanelState) -> None:
        raise NotImplementedError

    @property
    def case(self) -> Case:
        return self.logic.presenter.require_case()

    def draw(self, state: PanelState) -> None:
        self._drawing = True
        try:
            self.show(state)
        finally:
            self._drawing = False

    def on(self, control: Any, signal: str, action: Callable[..., Any]) -> None:
        """Act on the user's changes only. The action gets the signal's arguments."""

        def react(*arguments: Any) -> None:
            if not self._drawing:
                # If the action fails, the control goes back to the state's value.
                self._shown.pop((control.objectName, "value"), None)
                with session.errorsShown():
                    action(*arguments)
                if session.isStarted():
                    session.current().wake()

        control.connect(signal, react)

    def onChoice(self, combo: Any, action: Callable[[Any], Any]) -> None:
        """The action gets the chosen entry's key."""

        def choose(index: int) -> None:
            action(list(self._shown[combo.objectName, "titles"])[index])

        self.on(combo, "currentIndexChanged(int)", choose)

    def onTicks(self, box: Any, action: Callable[[list[Any]], Any]) -> None:
        """The action gets the keys of the ticked entries."""

        def tick(_item: Any) -> None:
            keys = enumerate(self._shown[box.objectName, "titles"])
            action([key for row, key in keys if box.item(row).checkState() == qt.Qt.Checked])

        self.on(box, "itemChanged(QListWidgetItem*)", tick)

    def onClickedEntry(self, box: Any, action: Callable[[Any], Any]) -> None:
        """The action gets the entry's key."""

        def click(_item: Any) -> None:
            if box.currentRow >= 0:
                action(list(self._shown[box.objectName, "titles"])[box.currentRow])

        self.on(box, "itemClicked(QListWidgetItem*)", click)

    def changed(self, control: Any, aspect: str, value: Any) -> bool:
        """Controls are left alone while their state stays the same: the user may be typing."""
        key = (control.objectName, aspect)
        is_new = key not in self._shown or self._shown[key] != value
        self._shown[key] = value
        return is_new

    def put(self, control: Any, **properties: Any) -> None:
        for name, value in properties.items():
            if self.changed(control, name, value):
                setattr(control, name, value)

    def offer(self, combo: Any, titles: Mapping[Any, str], chosen: Any) -> None:
        if self.changed(combo, "order", list(titles.items())):
            self._shown[combo.objectName, "titles"] = dict(titles)
            combo.clear()
            for title in titles.values():
                combo.addItem(title)
        combo.currentIndex = list(titles).index(chosen) if chosen in titles else -1

    def offerTicks(self, box: Any, titles: Mapping[Any, str], ticked: Collection[Any]) -> None:
        if self.changed(box, "order", list(titles.items())):
            self._shown[box.objectName, "titles"] = dict(titles)
            box.clear()
            for title in titles.values():
                box.addItem(title)
        for row, key in enumerate(titles):
            box.item(row).setCheckState(qt.Qt.Checked if key in ticked else qt.Qt.Unchecked)


def htmlTable(rows: Iterable[Iterable[str]]) -> str:
    """Rows of plain text, each starting with its heading."""
    lines = [
        f'<tr><td style="padding-right:8px"><b>{heading}</b></td>'
        + "".join(f'<td style="padding-right:8px">{cell}</td>' for cell in cells)
        + "</tr>"
        for heading, *cells in (map(escape, row) for row in rows)
    ]
    return f"<table>{''.join(lines)}</table>" if lines else ""
