"""VTK observers that follow a changing set of nodes."""

from collections.abc import Callable, Iterable

from vtkmodules.vtkCommonCore import vtkObject

Watch = tuple[vtkObject | None, int, Callable[[vtkObject], None]]
"""A node, one of its events, and what to call with that node."""


class Observers:
    def __init__(self) -> None:
        self._tags: dict[tuple[vtkObject, int, Callable[[vtkObject], None]], int] = {}

    def watch_only(self, watches: Iterable[Watch]) -> None:
        wanted = {(node, event, react) for node, event, react in watches if node is not None}
        for watch in self._tags.keys() - wanted:
            watch[0].RemoveObserver(self._tags.pop(watch))
        for node, event, react in wanted - self._tags.keys():
            tag = node.AddObserver(event, lambda caller, _, react=react: react(caller))
            self._tags[node, event, react] = tag
