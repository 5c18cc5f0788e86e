"""Healthy regions as the lesions' mirror images, across a midline that the user can move."""

import json

import numpy as np
import slicer
from vtkmodules.vtkCommonCore import reference

from ...contrast.mirror import mirror_image, reflection
from ...contrast.names import MIRROR_PREFIX
from ...core import colours
from ...core.arrays import Floats
from . import lesions
from .gland import gland_of
from .layers import Layers
from .record import MIRROR
from .segments import LABELMAP, fingerprint, segment_moved, segment_names, segment_on, write_segment

_MADE_FROM, _LAID_AT = "ARFI.MirrorOf", "ARFI.LaidAt"


def midline(layers: Layers) -> slicer.vtkMRMLMarkupsPlaneNode:
    """A plane that is dragged by the dot at its centre. It starts at the probe's angle 0."""
    if node := layers.record.get("midline"):
        return node
    anchor, hardened, grid = layers.anchor, layers.hardened, layers.result.grid
    _, anterior_mm, superior_mm = grid.axes_ras
    node = layers.record.add("midline", "vtkMRMLMarkupsPlaneNode", "midline")
    node.CreateDefaultDisplayNodes()
    look = node.GetDisplayNode()
    with slicer.util.NodeModify(look):
        look.SetSelectedColor(*colours.HEALTHY)
        look.SetPropertiesLabelVisibility(False)
        look.SetFillVisibility(False)  # It would cover a sagittal slice.
        look.SetVisibility3D(False)  # Its frame would cover the lesions.
        look.SetOpacity(0.5)
        look.SetNormalVisibility(False)
        look.SetHandlesInteractive(False)  # They would cover the tissue.
    with slicer.util.NodeModify(node):
        node.SetCenter(*(hardened @ [0, anterior_mm.mean(), superior_mm.mean(), 1])[:3])
        node.SetNormal(*hardened[:3, 0])
        node.SetSizeMode(node.SizeModeAbsolute)
        node.SetSize(*[max(grid.shape[:2]) * grid.spacing_mm] * 2)
        node.SetAndObserveTransformNodeID(anchor.GetTransformNodeID())
    node.SetAttribute(_LAID_AT, json.dumps(_pose(layers).tolist()))
    return node


def offset_mm(layers: Layers) -> float:
    """How far the midline's centre lies from the plane of angle 0, towards positive angles."""
    return float(np.linalg.solve(layers.hardened, [*midline(layers).GetCenter(), 1])[0])


def set_offset_mm(layers: Layers, wanted_mm: float) -> None:
    node = midline(layers)
    node.RemoveAttribute(_LAID_AT)
    node.SetCenter(*(node.GetCenter() + (wanted_mm - offset_mm(layers)) * layers.hardened[:3, 0]))


def update_mirrors(layers: Layers) -> None:
    """Redo each image whose lesion or midline has changed. Until then, edits to it stay."""
    node, mirroring = layers.record.get("segmentation"), layers.record.state.background == MIRROR
    ids = lesions.lesion_ids(layers) if mirroring else []
    wanted = {*lesions.drawn_segments(layers), *map(lesions.mirror_id, ids)}
    for segment_id in segment_names(node).keys() - wanted:
        node.RemoveSegment(segment_id)
    if not ids or node.GetSegmentation().GetSourceRepresentationName() != LABELMAP:
        return
    segmentation = node.GetSegmentation()
    originals = {id_: segment_on(layers.anchor, node, id_) for id_ in ids}
    _follow_gland(layers)
    plane = midline(layers)
    reflected = reflection(plane.GetCenter(), plane.GetNormal())
    for lesion_id, lesion in originals.items():
        mirror_id = lesions.mirror_id(lesion_id)
        if segmentation.GetSegment(mirror_id) is None:
            segmentation.AddEmptySegment(mirror_id, "", colours.HEALTHY)
        segment, made_from = segmentation.GetSegment(mirror_id), reference("")
        segment.SetName(MIRROR_PREFIX + lesion.name)
        segment.GetTag(_MADE_FROM, made_from)
        if str(made_from) != (checksum := fingerprint(list(originals.values()), reflected)):
            # On the lesion's own lattice, since saving resamples segments whose grids differ.
            image = mirror_image(lesion, reflected, originals.values())
            write_segment(node, mirror_id, segment_moved(image, layers.anchor, node))
            segment.SetTag(_MADE_FROM, checksum)


def _follow_gland(layers: Layers) -> None:
    """Lay the midline on the gland's, unless the user has moved it."""
    node = midline(layers)
    laid = node.GetAttribute(_LAID_AT)
    if (
        laid
        and np.allclose(json.loads(laid), _pose(layers), atol=1e-3)
        and (gland := gland_of(layers))
    ):
        pose = np.array([gland.centre_ras, gland.axes_ras[0]])
        if not np.allclose(pose, _pose(layers), atol=1e-3):
            node.SetCenter(*(layers.hardened @ [*pose[0], 1])[:3])
            node.SetNormal(*layers.hardened[:3, :3] @ pose[1])
            node.SetAttribute(_LAID_AT, json.dumps(_pose(layers).tolist()))


def _pose(layers: Layers) -> Floats:
    """The midline's centre and normal, in the result's frame."""
    node = midline(layers)
    own = np.transpose([[*node.GetCenter(), 1], [*node.GetNormal(), 0]])
    return np.linalg.solve(layers.hardened, own)[:3].T
