"""Stiff regions as segments, and the click that asks for one."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np
import slicer

from ...contrast.names import STIFF_REGION
from ...core.region import Segment, region_on
from . import bridge, lesions
from .layers import Layers
from .segments import cropped

CLICK = "click"


def add_regions(layers: Layers, segments: Sequence[Segment]) -> list[str]:
    """Add those that are not mostly outlined already, and give their IDs. Nothing is removed."""
    grid, added = layers.result.grid, []
    names = lesions.drawn_segments(layers)
    outlined = [
        region_on(lesions.in_result_frame(layers, id_), grid.shape, grid.ijk_to_ras)
        for id_, name in names.items()
        if id_ in lesions.lesion_ids(layers) or name.startswith(STIFF_REGION)
    ]
    free_names = (name for n in count(1) if (name := f"{STIFF_REGION} {n}") not in names.values())
    for segment in map(cropped, segments):
        region = region_on(segment, grid.shape, grid.ijk_to_ras)
        if not any(
            region.volume_mm3 - region.without(other).volume_mm3
            > min(region.volume_mm3, other.volume_mm3) / 2
            for other in outlined
        ):
            added.append(lesions.add_segment(layers, replace(segment, name=next(free_names))))
    if (chosen := layers.record.state.lesions) is not None:
        layers.record.update(lesions=[*chosen, *added])
    return added


def click_node(layers: Layers) -> slicer.vtkMRMLMarkupsFiducialNode:
    if (node := layers.record.get(CLICK)) is None:
        node = layers.record.add(CLICK, "vtkMRMLMarkupsFiducialNode", "click")
        node.CreateDefaultDisplayNodes()
        node.GetDisplayNode().SetPointLabelsVisibility(False)
    return node


def take_click(layers: Layers) -> tuple[float, ...] | None:
    """Where the user has just clicked, in the world. The point under the cursor is no click."""
    node = layers.record.get(CLICK)
    for n in range(node.GetNumberOfControlPoints() if node else 0):
        if node.GetNthControlPointPositionStatus(n) == node.PositionDefined:
            point_ras = tuple(node.GetNthControlPointPositionWorld(n))
            node.RemoveAllControlPoints()
            return point_ras
    return None


def in_result_frame(layers: Layers, world_ras: Sequence[float]) -> list[float]:
    own_ras = bridge.transform_between(None, layers.anchor).TransformDoublePoint(list(world_ras))
    return list(np.linalg.solve(layers.hardened, [*own_ras, 1])[:3])


def in_world(layers: Layers, result_ras: Sequence[float]) -> tuple[float, ...]:
    own_ras = (layers.hardened @ [*result_ras, 1])[:3].tolist()
    return tuple(bridge.transform_between(layers.anchor, None).TransformDoublePoint(own_ras))
