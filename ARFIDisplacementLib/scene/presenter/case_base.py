"""What viewing and measuring a case both work on."""

from collections.abc import Callable, Hashable
from typing import Any

import slicer

from ...contrast.gland import Gland
from ...contrast.stiffness_map import StiffnessMap
from ...result import Result
from ..nodes.gland import gland_of
from ..nodes.layers import Layers
from ..nodes.record import Record, State
from .updater import Updater


class CaseBase:
    """`record` holds the choices, `layers` the volumes, and `updater` keeps them up to date."""

    def __init__(
        self, node: slicer.vtkMRMLScriptedModuleNode, wake: Callable[[], None] = lambda: None
    ) -> None:
        self.node, self.record = node, Record(node)
        self.layers = Layers(self.record)
        self.updater = Updater(self.layers, wake)
        self.search: tuple[int, int] | None = None
        """How many stiff regions the last search found, and how many of those were new."""
        self.stiffness: dict[Hashable, StiffnessMap] = {}
        """The map in which clicks were last outlined, by what it was made from."""
        self._looked_at_ras: tuple[float, ...] | None = None

    def __repr__(self) -> str:
        return f"<Case {self.name!r}>"

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def state(self) -> State:
        return self.record.state

    @property
    def result(self) -> Result:
        return self.layers.result

    @property
    def gland(self) -> Gland | None:
        """As the segment named "Prostate", or the zones, outline it now."""
        return gland_of(self.layers)

    def get(self, role: str) -> Any:
        """The node with a role such as "segmentation" or "table", or None."""
        return self.record.get(role)

    def volume(self, name: str) -> slicer.vtkMRMLScalarVolumeNode:
        """The node of one of `result.names`, or of a method's displacement, at the time shown."""
        with self.updater.changing():
            return self.layers.volume(name)
