"""What a scene remembers about a case: one parameter node, and the nodes that it refers to."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import slicer

from ...core.quantities import DISPLACEMENT

MODULE_NAME = "ARFIDisplacement"
VERSION = 2
MIRROR = "<mirror>"
"""As a background: each lesion's own mirror image."""


@dataclass(frozen=True)
class State:
    """The choices of one case. Segments go by their IDs, so that renaming them is harmless."""

    source: str = ""
    read_options: dict[str, Any] = field(default_factory=dict)
    summary: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    """Those of the next run, where they differ from the defaults. A result holds its own."""
    time_ms: float | None = None
    overlay: str = ""
    opacity: float = 0.7
    comparison: str = ""
    """The orientation of the side-by-side views; empty for the plain overlay."""
    beside: bool = False
    """Whether those views hold the node "beside", in place of a second method."""
    compared: list[str] | None = None
    """The two methods of that comparison. None for the first two."""
    quantity: str = DISPLACEMENT
    """What the table measures."""
    lesions: list[str] | None = None
    """None chooses by name, and so takes in lesions that are added later."""
    background: str | None = None
    slice_view: str = ""
    """The view whose current slice is measured; empty for whole segments."""
    curves: bool = False


class Record:
    """A case's parameter node. Other nodes are reached by role, and may be deleted at any time."""

    def __init__(self, node: slicer.vtkMRMLScriptedModuleNode) -> None:
        self.node, self.scene = node, node.GetScene()

    @property
    def name(self) -> str:
        return str(self.node.GetName())

    @property
    def state(self) -> State:
        stored = json.loads(self.node.GetParameter("state"))
        if "reading" in stored:  # Its name in version 1.
            stored["read_options"] = stored.pop("reading")
        return State(**stored)

    def update(self, **changes: Any) -> None:
        self.node.SetParameter("version", str(VERSION))
        self.node.SetParameter("state", json.dumps(asdict(replace(self.state, **changes))))

    def get(self, role: str) -> Any:
        return self.node.GetNodeReference(role)

    def set(self, role: str, node: slicer.vtkMRMLNode | None) -> None:
        self.node.SetNodeReferenceID(role, node.GetID() if node else None)

    def add(self, role: str, node_class: str, title: str, *, hidden: bool = False) -> Any:
        node = getattr(slicer, node_class)()
        node.SetName(f"{self.name} {title}")
        node.SetHideFromEditors(hidden)
        self.set(role, self.scene.AddNode(node))
        return node

    def ensure(self, role: str, node_class: str, title: str) -> Any:
        return self.get(role) or self.add(role, node_class, title)

    def with_prefix(self, prefix: str) -> dict[str, Any]:
        """The nodes whose roles start with `prefix`, by the rest of their roles."""
        roles: list[str] = []
        self.node.GetNodeReferenceRoles(roles)
        nodes = {role: self.get(role) for role in roles if role.startswith(prefix)}
        return {role.removeprefix(prefix): node for role, node in nodes.items() if node}

    def remove(self, role: str) -> None:
        """Take a node out of the scene, with its display and storage nodes."""
        if (node := self.get(role)) is None:
            return
        helpers = [
            node.GetNthNodeReference(kind, index)
            for kind in ("display", "storage")
            for index in range(node.GetNumberOfNodeReferences(kind))
        ]
        self.set(role, None)
        for each in (node, *helpers):
            if each and each.GetScene():
                self.scene.RemoveNode(each)


def storable(options: Mapping[str, Any]) -> dict[str, Any]:
    """Reading options as a saved scene holds them: arrays become lists, and paths text."""
    given = {key: value for key, value in options.items() if value is not None}
    text = json.dumps(given, default=lambda v: v.tolist() if hasattr(v, "tolist") else str(v))
    return dict(json.loads(text))


def new_case_node(scene: slicer.vtkMRMLScene, name: str) -> slicer.vtkMRMLScriptedModuleNode:
    node = slicer.vtkMRMLScriptedModuleNode()
    node.SetName(scene.GenerateUniqueName(name))
    node.SetAttribute("ModuleName", MODULE_NAME)
    node.SetParameter("version", str(VERSION))
    node.SetParameter("state", "{}")
    return scene.AddNode(node)


def case_nodes(scene: slicer.vtkMRMLScene) -> list[slicer.vtkMRMLScriptedModuleNode]:
    return [
        node
        for node in nodes_of(scene, "vtkMRMLScriptedModuleNode")
        if node.GetAttribute("ModuleName") == MODULE_NAME and node.HasParameter("state")
    ]


def is_too_new(node: slicer.vtkMRMLScriptedModuleNode) -> bool:
    return int(node.GetParameter("version")) > VERSION


def nodes_of(scene: slicer.vtkMRMLScene, node_class: str) -> list[slicer.vtkMRMLNode]:
    count = scene.GetNumberOfNodesByClass(node_class)
    return [scene.GetNthNodeByClass(index, node_class) for index in range(count)]
