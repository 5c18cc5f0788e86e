"""Points that the user clicks in the views, and their places in the result's frame."""

from collections.abc import Sequence

import numpy as np
import slicer

from ...core.arrays import Floats
from . import bridge
from .layers import Layers

PLOTTED, CLICK = "point", "click"
"""The roles of the point that the plots show, and of the click that outlines a region."""
_TITLES = {PLOTTED: "plotted point", CLICK: "click"}


def node_of(layers: Layers, role: str) -> slicer.vtkMRMLMarkupsFiducialNode:
    if (node := layers.record.get(role)) is None:
        transform_id = layers.anchor.GetTransformNodeID()
        node = layers.record.add(role, "vtkMRMLMarkupsFiducialNode", _TITLES[role])
        node.SetAndObserveTransformNodeID(transform_id)
        node.CreateDefaultDisplayNodes()
        node.GetDisplayNode().SetPointLabelsVisibility(False)
    return node


def start_placing(layers: Layers, role: str, *, repeatedly: bool) -> None:
    """The next click in a view adds a point. `repeatedly` goes on until a right click."""
    node, scene = node_of(layers, role), layers.record.scene
    selection = scene.GetFirstNodeByClass("vtkMRMLSelectionNode")
    selection.SetReferenceActivePlaceNodeClassName(node.GetClassName())
    selection.SetActivePlaceNodeID(node.GetID())
    interaction = scene.GetFirstNodeByClass("vtkMRMLInteractionNode")
    interaction.SetPlaceModePersistence(repeatedly)
    interaction.SetCurrentInteractionMode(interaction.Place)


def newest(layers: Layers, role: str) -> tuple[float, ...] | None:
    """The newest click, in the world. Older ones go; the point under the cursor is no click."""
    if (node := layers.record.get(role)) is None:
        return None
    points = range(node.GetNumberOfControlPoints())
    placed = [n for n in points if node.GetNthControlPointPositionStatus(n) == node.PositionDefined]
    point = tuple(node.GetNthControlPointPositionWorld(placed[-1])) if placed else None
    for older in reversed(placed[:-1]):
        node.RemoveNthControlPoint(older)
    return point


def take_click(layers: Layers) -> tuple[float, ...] | None:
    """Each click is given only once."""
    if point_ras := newest(layers, CLICK):
        layers.record.get(CLICK).RemoveAllControlPoints()
    return point_ras


def in_result_frame(layers: Layers, world_ras: Sequence[float]) -> Floats:
    own_ras = bridge.transform_between(None, layers.anchor).TransformDoublePoint(list(world_ras))
    return np.linalg.solve(layers.hardened, [*own_ras, 1])[:3]


def in_world(layers: Layers, result_ras: Floats) -> tuple[float, ...]:
    own_ras = (layers.hardened @ [*result_ras, 1])[:3].tolist()
    return tuple(bridge.transform_between(layers.anchor, None).TransformDoublePoint(own_ras))
