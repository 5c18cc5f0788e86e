"""The cases of one scene, and which of them is current."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import slicer

from ...core.errors import ArfiError
from ...result import RESULT_FILE
from ..nodes.record import case_nodes, is_too_new, new_case_node
from ..views import slices
from .case import Case


def _is_shown(case: Case) -> bool:
    return slices.is_shown(case.layers)


class OpenCases:
    """The scene is the only list of cases, since Slicer adds and removes nodes at any time."""

    def __init__(self, scene: slicer.vtkMRMLScene, wake: Callable[[], None]) -> None:
        self.scene, self._wake = scene, wake
        self.playing = False
        """Whether the current case loops over its times."""
        self.unread = ""
        """Why the last file could not be read, until a case is chosen."""
        self._cases: dict[slicer.vtkMRMLNode, Case] = {}
        self._refused: set[slicer.vtkMRMLNode] = set()
        self._current: Case | None = None

    @property
    def cases(self) -> list[Case]:
        nodes = [node for node in case_nodes(self.scene) if not is_too_new(node)]
        for gone in self._cases.keys() - set(nodes):
            self._cases.pop(gone).updater.close()
        for node in nodes:
            if node not in self._cases:
                self._cases[node] = Case(node, self._wake)
        return [self._cases[node] for node in nodes]

    @property
    def case(self) -> Case | None:
        """The current case. In a scene just opened, that is the one on the screen."""
        if self._current not in (cases := self.cases):
            self._current = max(cases, key=_is_shown, default=None)
        return self._current

    def require_case(self) -> Case:
        if (case := self.case) is None:
            raise ArfiError("No case is open. Choose an acquisition first.")
        return case

    def select(self, case: Case) -> None:
        self._make_current(case)
        case.set_drawings_visible(True)
        if case.layers.has_result:
            case.restore_views()
        self._wake()

    def remove(self, case: Case) -> None:
        """Take a case out of the scene. Its segments are the user's work, and stay, hidden."""
        case.set_drawings_visible(False)
        case.updater.close()
        if _is_shown(case):
            slices.release(case.layers)
        for role in case.record.with_prefix("").keys() - {"segmentation", "transform", "beside"}:
            case.record.remove(role)
        self.scene.RemoveNode(case.node)
        slices.name_sides(self.scene, known=True)
        if remaining := self.case:
            self.select(remaining)

    def _case_of(self, path: Path, read_options: Mapping[str, Any]) -> Case:
        """Other options can move or mirror the tissue, so a result's segments stay with it."""
        for case in self.cases:
            state = case.state
            if state.source == str(path) and (
                state.read_options == read_options or not case.layers.has_result
            ):
                return case
        node = new_case_node(
            self.scene, path.parent.name if path.name == RESULT_FILE else path.stem
        )
        return self._cases.setdefault(node, Case(node, self._wake))

    def _make_current(self, case: Case) -> None:
        self._current, self.playing, self.unread = case, False, ""
        for other in self.cases:
            if other != case:
                other.set_drawings_visible(False)

    def _follow_views(self) -> None:
        """A scene that is opened brings its own views, and the panel must not name another case."""
        if shown := next(filter(_is_shown, self.cases), None):
            self._make_current(shown)

    def _forget_cases(self) -> None:
        self._current, self.playing, self.unread = None, False, ""
        while self._cases:
            self._cases.popitem()[1].updater.close()

    def _refuse_newer_cases(self) -> None:
        """Once each. Their volumes and segments are plain nodes, and stay usable."""
        for node in filter(is_too_new, case_nodes(self.scene)):
            if node not in self._refused:
                self._refused.add(node)
                raise ArfiError(
                    f"{node.GetName()}: a newer release saved this case. Update ARFIDisplacement."
                )
