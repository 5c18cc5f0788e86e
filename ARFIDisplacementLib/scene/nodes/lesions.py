"""Which segments are lesions, and what each is measured against."""

from dataclasses import replace

import numpy as np
import slicer

from ...core import colours
from ...core.colours import Colour
from ...core.region import Segment
from ...core.segment_names import is_background_name, is_lesion_name
from .layers import Layers
from .record import MIRROR
from .segments import segment_names, segment_on, use_lattice, write_segment

_MIRROR_PREFIX = "MirrorOf_"


def mirror_id(lesion_id: str) -> str:
    return _MIRROR_PREFIX + lesion_id


def drawn_segments(case: Layers) -> dict[str, str]:
    """Names by ID, without the mirror images."""
    names = segment_names(case.get("segmentation"))
    return {id_: name for id_, name in names.items() if not id_.startswith(_MIRROR_PREFIX)}


def background_id(case: Layers) -> str | None:
    """The chosen segment, `MIRROR`, or else the first one that is named as healthy."""
    names, chosen = drawn_segments(case), case.state.background
    if chosen == MIRROR or chosen in names:
        return chosen
    return next((id_ for id_, name in names.items() if is_background_name(name)), None)


def lesion_ids(case: Layers) -> list[str]:
    """The chosen segments, or else all that are named as lesions."""
    names, chosen = drawn_segments(case), case.state.lesions
    if chosen is None:
        chosen = [id_ for id_, name in names.items() if is_lesion_name(name)]
    return [id_ for id_ in names if id_ in chosen and id_ != background_id(case)]


def pairs(case: Layers) -> dict[str, str | None]:
    """Each lesion's background."""
    background = background_id(case)
    return {id_: mirror_id(id_) if background == MIRROR else background for id_ in lesion_ids(case)}


def in_result_frame(case: Layers, segment_id: str) -> Segment:
    """A segment as if the case had never been moved."""
    case.require_unedited()
    segment = segment_on(case.anchor, case.get("segmentation"), segment_id)
    return replace(segment, ijk_to_ras=np.linalg.solve(case.hardened, segment.ijk_to_ras))


def add_lesion(case: Layers) -> str:
    """Add a yellow lesion to paint, and a cyan healthy segment if there is no background yet."""
    names = set(drawn_segments(case).values())
    titles = ["Lesion", *(f"Lesion {number}" for number in range(2, len(names) + 3))]
    lesion = _add(case, next(title for title in titles if title not in names), colours.LESION)
    if case.state.lesions is not None:
        case.update(lesions=[*case.state.lesions, lesion])
    if background_id(case) is None:
        _add(case, "Healthy", colours.HEALTHY)
    return lesion


def add_segment(case: Layers, segment: Segment) -> None:
    """Add a ready-made segment, given in the result's coordinates."""
    segment_id = _add(case, segment.name, segment.colour)
    placed = replace(segment, ijk_to_ras=case.hardened @ segment.ijk_to_ras)
    if len(segment_names(node := case.get("segmentation"))) == 1:
        use_lattice(node, placed.ijk_to_ras, case.anchor)
    write_segment(node, segment_id, placed)


def _add(case: Layers, name: str, colour: Colour) -> str:
    node = case.get("segmentation") or _new_segmentation(case)
    return str(node.GetSegmentation().AddEmptySegment("", name, colour))


def _new_segmentation(case: Layers) -> slicer.vtkMRMLSegmentationNode:
    anchor = case.anchor
    node = case.add("segmentation", "vtkMRMLSegmentationNode", "segments")
    node.SetAndObserveTransformNodeID(anchor.GetTransformNodeID())
    node.SetReferenceImageGeometryParameterFromVolumeNode(anchor)
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetOpacity2DFill(0.1)  # The displacement has to show through.
    return node
