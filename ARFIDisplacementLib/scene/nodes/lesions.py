"""Which segments are lesions, and what each is measured against."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import slicer

from ...contrast.names import Role, meaning_of
from ...contrast.pairing import lesions_among, pair_segments
from ...core import colours
from ...core.colours import Colour
from ...core.errors import ArfiError
from ...core.region import Region, Segment, region_on
from .layers import Layers
from .record import MIRROR
from .segments import segment_moved, segment_names, segment_on, use_lattice, write_segment

_MIRROR_PREFIX = "MirrorOf_"


def mirror_id(lesion_id: str) -> str:
    return _MIRROR_PREFIX + lesion_id


def drawn_segments(layers: Layers) -> dict[str, str]:
    """Names by ID, without the mirror images."""
    names = segment_names(layers.record.get("segmentation"))
    return {id_: name for id_, name in names.items() if not id_.startswith(_MIRROR_PREFIX)}


def chosen_background(layers: Layers) -> str | None:
    """A segment or `MIRROR`. None leaves each lesion's background to the segments' names."""
    chosen = layers.record.state.background
    return chosen if chosen == MIRROR or chosen in drawn_segments(layers) else None


def lesion_ids(layers: Layers) -> list[str]:
    """The chosen segments, or else all that are named as lesions."""
    names, chosen = drawn_segments(layers), layers.record.state.lesions
    chosen = lesions_among(names) if chosen is None else chosen
    return [id_ for id_ in names if id_ in chosen and id_ != chosen_background(layers)]


def pairs(layers: Layers) -> dict[str, str | ArfiError]:
    """Each lesion's background, or the reason why it has none."""
    background = chosen_background(layers)
    if background == MIRROR:
        return {id_: mirror_id(id_) for id_ in lesion_ids(layers)}
    chosen = None if layers.record.state.lesions is None else lesion_ids(layers)
    return pair_segments(drawn_segments(layers), chosen, background)


def measured_segments(
    layers: Layers, only: Collection[str] | None = None
) -> Iterator[tuple[Segment, Segment, list[Segment]]]:
    """Each lesion that has a background, that background, and the segments named as lesions.

    All are in the result's frame.
    """
    names = segment_names(layers.record.get("segmentation"))
    named = [in_result_frame(layers, id_) for id_ in lesions_among(names)]
    for lesion, background in pairs(layers).items():
        if isinstance(background, str) and background in names and (only is None or lesion in only):
            yield in_result_frame(layers, lesion), in_result_frame(layers, background), named


def in_result_frame(layers: Layers, segment_id: str) -> Segment:
    """A segment as if the case had never been moved."""
    layers.require_unedited()
    segment = segment_on(layers.anchor, layers.record.get("segmentation"), segment_id)
    return replace(segment, ijk_to_ras=np.linalg.solve(layers.hardened, segment.ijk_to_ras))


def region_of(layers: Layers, segment_id: str) -> Region:
    """A segment's voxels on the result's grid."""
    grid = layers.result.grid
    return region_on(in_result_frame(layers, segment_id), grid.shape, grid.ijk_to_ras)


def add_lesion(layers: Layers) -> str:
    """Add a yellow lesion to paint, and a cyan healthy segment if it has no background yet."""
    names = set(drawn_segments(layers).values())
    titles = ["Lesion", *(f"Lesion {number}" for number in range(2, len(names) + 3))]
    title = next(title for title in titles if title not in names)
    lesion = _add(layers, title, colours.LESION)
    if layers.record.state.lesions is not None:
        layers.record.update(lesions=[*layers.record.state.lesions, lesion])
    if isinstance(pairs(layers)[lesion], ArfiError):
        has_background = any(meaning_of(name).role is Role.BACKGROUND for name in names)
        name = title.replace("Lesion", "Healthy") if has_background else "Healthy"
        _add(layers, name, colours.HEALTHY)
    return lesion


def add_segment(layers: Layers, segment: Segment) -> str:
    """Add a ready-made segment, given in the result's coordinates. Gives its ID."""
    segment_id = _add(layers, segment.name, segment.colour)
    placed = replace(segment, ijk_to_ras=layers.hardened @ segment.ijk_to_ras)
    node = layers.record.get("segmentation")
    if len(segment_names(node)) == 1:
        use_lattice(node, placed.ijk_to_ras, layers.anchor)
    write_segment(node, segment_id, segment_moved(placed, layers.anchor, node))
    return segment_id


def _add(layers: Layers, name: str, colour: Colour) -> str:
    node = layers.record.get("segmentation") or _new_segmentation(layers)
    return str(node.GetSegmentation().AddEmptySegment("", name, colour))


def _new_segmentation(layers: Layers) -> slicer.vtkMRMLSegmentationNode:
    anchor = layers.anchor
    node = layers.record.add("segmentation", "vtkMRMLSegmentationNode", "segments")
    node.SetAndObserveTransformNodeID(anchor.GetTransformNodeID())
    node.SetReferenceImageGeometryParameterFromVolumeNode(anchor)
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetOpacity2DFill(0.1)  # The displacement has to show through.
    return node
