"""Healthy regions as the lesions' mirror images, across a midline that the user can move."""

import zlib

import numpy as np
import slicer
from vtkmodules.vtkCommonCore import reference
from vtkmodules.vtkCommonTransforms import vtkGeneralTransform

from ...core import colours
from ...core.arrays import Floats
from ...core.region import Segment, region_on
from . import bridge, lesions
from .layers import Layers
from .record import MIRROR
from .segments import LABELMAP, resample, segment_moved, segment_names, segment_on, write_segment

_MADE_FROM = "ARFI.MirrorOf"


def midline(case: Layers) -> slicer.vtkMRMLMarkupsPlaneNode:
    """A plane that is dragged by the dot at its centre. It starts at the probe's angle 0."""
    if node := case.get("midline"):
        return node
    anchor, hardened, grid = case.anchor, case.hardened, case.result.grid
    _, anterior_mm, superior_mm = grid.axes_ras
    node = case.add("midline", "vtkMRMLMarkupsPlaneNode", "midline")
    node.CreateDefaultDisplayNodes()
    node.SetCenter(*(hardened @ [0, anterior_mm.mean(), superior_mm.mean(), 1])[:3])
    node.SetNormal(*hardened[:3, 0])
    node.SetSizeMode(node.SizeModeAbsolute)
    node.SetSize(*[max(grid.shape[:2]) * grid.spacing_mm] * 2)
    node.SetAndObserveTransformNodeID(anchor.GetTransformNodeID())
    look = node.GetDisplayNode()
    look.SetSelectedColor(*colours.HEALTHY)
    look.SetPropertiesLabelVisibility(False)
    look.SetFillVisibility(False)  # It would cover a sagittal slice.
    look.SetNormalVisibility(False)
    look.SetHandlesInteractive(False)  # They would cover the tissue.
    return node


def offset_mm(case: Layers) -> float:
    """How far the midline's centre lies from the plane of angle 0, towards positive angles."""
    return float(np.linalg.solve(case.hardened, [*midline(case).GetCenter(), 1])[0])


def set_offset_mm(case: Layers, wanted_mm: float) -> None:
    node = midline(case)
    node.SetCenter(*(node.GetCenter() + (wanted_mm - offset_mm(case)) * case.hardened[:3, 0]))


def update_mirrors(case: Layers) -> None:
    """Redo each image whose lesion or midline has changed. Until then, edits to it stay."""
    node, mirroring = case.get("segmentation"), case.state.background == MIRROR
    ids = lesions.lesion_ids(case) if mirroring else []
    wanted = {*lesions.drawn_segments(case), *map(lesions.mirror_id, ids)}
    for segment_id in segment_names(node).keys() - wanted:
        node.RemoveSegment(segment_id)
    if not ids or node.GetSegmentation().GetSourceRepresentationName() != LABELMAP:
        return
    segmentation = node.GetSegmentation()
    originals = {id_: segment_on(case.anchor, node, id_) for id_ in ids}
    reflection = _reflection(case)
    for lesion_id, lesion in originals.items():
        mirror_id = lesions.mirror_id(lesion_id)
        if segmentation.GetSegment(mirror_id) is None:
            segmentation.AddEmptySegment(mirror_id, "", colours.HEALTHY)
        segment, made_from = segmentation.GetSegment(mirror_id), reference("")
        segment.SetName(f"Mirror of {lesion.name}")
        segment.GetTag(_MADE_FROM, made_from)
        if str(made_from) != (fingerprint := _fingerprint(list(originals.values()), reflection)):
            write_segment(
                node, mirror_id, _image(case, lesion, reflection, list(originals.values()))
            )
            segment.SetTag(_MADE_FROM, fingerprint)


def _image(case: Layers, lesion: Segment, reflection: Floats, avoided: list[Segment]) -> Segment:
    """The lesion's image, less any lesion that it falls on, in the segmentation's frame."""
    node, transform = case.get("segmentation"), vtkGeneralTransform()
    transform.Concatenate(bridge.to_vtk_matrix(reflection))
    # On the lesion's own grid, since saving resamples segments whose grids differ.
    image = resample(lesion, transform, lesion.ijk_to_ras)
    for other in avoided:
        overlap = region_on(other, image.mask.shape, image.ijk_to_ras)
        image.voxels[overlap.box][overlap.mask] = False
    return segment_moved(image, case.anchor, node)


def _reflection(case: Layers) -> Floats:
    node = midline(case)
    normal = np.array(node.GetNormal()) / np.linalg.norm(node.GetNormal())
    matrix = np.eye(4)
    matrix[:3, :3] -= 2 * np.outer(normal, normal)
    matrix[:3, 3] = 2 * (normal @ node.GetCenter()) * normal
    return matrix


def _fingerprint(segments: list[Segment], reflection: Floats) -> str:
    checksum = 0
    for matrix in (reflection, *(segment.ijk_to_ras for segment in segments)):
        checksum = zlib.crc32(np.round(matrix * 1e3).astype(np.int64).tobytes(), checksum)
    for segment in segments:
        checksum = zlib.crc32(segment.mask.tobytes(), checksum)
    return str(checksum)
