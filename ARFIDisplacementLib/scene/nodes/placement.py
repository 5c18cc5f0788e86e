"""A case moves as one: a transform on any of its volumes reaches the others, and what was drawn."""

import numpy as np
import slicer

from . import bridge
from .layers import NO_ESTIMATE, Layers
from .points import CLICK, PLOTTED


def move(layers: Layers, transform: slicer.vtkMRMLTransformNode | None) -> None:
    """Put the case under a transform; None takes it out."""
    parts = _parts(layers)
    layers.record.set("transform", transform)
    for node in parts:
        node.SetAndObserveTransformNodeID(transform.GetID() if transform else None)


def follow(layers: Layers, moved: slicer.vtkMRMLScalarVolumeNode) -> None:
    """Do to the rest of the case what the user has just done to one volume."""
    if moved.GetParentTransformNode() == layers.record.get("transform"):
        return
    edited = (layers.was_edited(name) for name, node in layers.volumes.items() if node == moved)
    if any(edited) or any(
        not np.allclose(bridge.ijk_to_ras_of(moved), bridge.ijk_to_ras_of(other))
        for other in [*layers.volumes.values(), layers.record.get(NO_ESTIMATE) or moved]
    ):
        parts = _parts(layers)
        layers.record.set("transform", None)
        for node in parts:
            node.HardenTransform()
    move(layers, moved.GetParentTransformNode())


def _parts(layers: Layers) -> list[slicer.vtkMRMLTransformableNode]:
    """Segments from elsewhere, as from MRI, stay put; so does all that the user has moved apart."""
    volumes = list(layers.volumes.values())
    parts = [*volumes, *map(layers.record.get, (NO_ESTIMATE, "midline", PLOTTED, CLICK))]
    parts += layers.record.with_prefix("model.").values()
    if segmentation := layers.record.get("segmentation"):
        drawn_on = segmentation.GetNodeReference(
            segmentation.GetReferenceImageGeometryReferenceRole()
        )
        parts += [segmentation] * (drawn_on in volumes)
    return [
        node
        for node in parts
        if node and node.GetParentTransformNode() == layers.record.get("transform")
    ]
