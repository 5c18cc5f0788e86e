"""Segments of a segmentation node, read and written in the frame of any other node."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkCommonTransforms import vtkAbstractTransform, vtkGeneralTransform
from vtkmodules.vtkImagingCore import vtkImageReslice

from ...core.arrays import Floats
from ...core.errors import ArfiError
from ...core.region import Segment, bounding_box
from ...core.text import name_key
from . import bridge

LABELMAP = "Binary labelmap"


def segment_names(node: slicer.vtkMRMLSegmentationNode | None) -> dict[str, str]:
    """Names by segment ID."""
    if node is None:
        return {}
    segmentation = node.GetSegmentation()
    return {id_: segmentation.GetSegment(id_).GetName() for id_ in segmentation.GetSegmentIDs()}


def find_segment(node: slicer.vtkMRMLSegmentationNode, wanted: str) -> str:
    """The ID of the one segment with this name, or else this ID, or this name in another case."""
    if node is None:
        raise ArfiError(f"There is no segmentation to take {wanted!r} from. Add or choose one.")
    names = segment_names(node)
    for matches in (
        [id_ for id_, name in names.items() if name == wanted],
        [id_ for id_ in names if id_ == wanted],
        [id_ for id_, name in names.items() if name_key(name) == name_key(wanted)],
    ):
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise ArfiError(
                f"{node.GetName()}: {len(matches)} segments are called {wanted!r}. Rename one."
            )
    listing = ", ".join(map(repr, names.values())) or "no segments"
    raise ArfiError(f"{node.GetName()}: no segment {wanted!r}. It has {listing}.")


def segment_on(
    volume_node: slicer.vtkMRMLVolumeNode, node: slicer.vtkMRMLSegmentationNode, segment_id: str
) -> Segment:
    """A whole segment, in the volume's own frame."""
    return segment_moved(_own_segment(node, segment_id, volume_node), node, volume_node)


def segment_moved(
    segment: Segment,
    source: slicer.vtkMRMLTransformableNode,
    target: slicer.vtkMRMLTransformableNode,
) -> Segment:
    """From one node's frame to another's. Only a warp resamples it."""
    if (matrix := bridge.matrix_between(source, target)) is not None:
        return replace(segment, ijk_to_ras=matrix @ segment.ijk_to_ras)
    transform = bridge.transform_between(source, target)
    is_volume = target.IsA("vtkMRMLVolumeNode")
    return _resample(
        segment, transform, bridge.ijk_to_ras_of(target) if is_volume else segment.ijk_to_ras
    )


def write_segment(node: slicer.vtkMRMLSegmentationNode, segment_id: str, segment: Segment) -> None:
    """Replace a segment's voxels, given in the node's frame. No other segment changes."""
    segment = cropped(segment)
    image = bridge.to_image(segment.mask.astype(np.uint8), slicer.vtkOrientedImageData)
    image.SetImageToWorldMatrix(bridge.to_vtk_matrix(segment.ijk_to_ras))
    node.GetSegmentation().SeparateSegmentLabelmap(segment_id)
    logic = slicer.vtkSlicerSegmentationsModuleLogic
    logic.SetBinaryLabelmapToSegment(image, node, segment_id, logic.MODE_REPLACE)


def cropped(segment: Segment) -> Segment:
    """With only as many voxels as hold it, and at least one."""
    mask = segment.mask
    box = bounding_box(mask) if mask.any() else (slice(0, 1),) * 3
    ijk_to_ras = bridge.shifted(segment.ijk_to_ras, [axis.start for axis in box[::-1]])
    return replace(segment, voxels=mask[box].copy(), ijk_to_ras=ijk_to_ras, label=None)


def use_lattice(
    node: slicer.vtkMRMLSegmentationNode, lattice: Floats, volume_node: slicer.vtkMRMLVolumeNode
) -> None:
    """Slicer paints and saves on this grid, resampling all else. It is made to cover the volume."""
    sides = [(0, size - 1) for size in volume_node.GetImageData().GetDimensions()]
    corners = bridge.ijk_to_ras_of(volume_node) @ np.transpose([*product(*sides, [1])])
    reach = np.linalg.solve(lattice, corners)[:3]
    first, last = np.floor(reach.min(axis=1)), np.ceil(reach.max(axis=1))
    image = slicer.vtkOrientedImageData()
    image.SetDimensions((last - first + 1).astype(int).tolist())
    image.SetImageToWorldMatrix(bridge.to_vtk_matrix(bridge.shifted(lattice, first)))
    converter = slicer.vtkSegmentationConverter
    node.GetSegmentation().SetConversionParameter(
        converter.GetReferenceImageGeometryParameterName(), converter.SerializeImageGeometry(image)
    )


def fingerprint(segments: Sequence[Segment], *matrices: Floats) -> str:
    """Changes with their voxels and their places."""
    checksum = 0
    for matrix in (*matrices, *(segment.ijk_to_ras for segment in segments)):
        checksum = zlib.crc32(np.round(matrix * 1e3).astype(np.int64).tobytes(), checksum)
    for segment in segments:
        checksum = zlib.crc32(segment.mask.tobytes(), checksum)
    return str(checksum)


def _resample(segment: Segment, transform: vtkAbstractTransform, lattice: Floats) -> Segment:
    """Move a segment by any transform, onto as much of a grid's lattice as it needs."""
    if not segment.mask.any():
        return segment
    to_lattice = vtkGeneralTransform()
    to_lattice.Concatenate(bridge.to_vtk_matrix(np.linalg.inv(lattice)))
    to_lattice.Concatenate(transform)
    to_lattice.Concatenate(bridge.to_vtk_matrix(segment.ijk_to_ras))

    # A coarse net over the mask's box tells how far the moved mask can reach.
    sides = [np.linspace(-0.5, size - 0.5, 9) for size in segment.mask.shape[::-1]]
    net, moved = vtkPoints(), vtkPoints()
    net.SetData(numpy_to_vtk(np.reshape(np.meshgrid(*sides), (3, -1)).T.copy()))
    to_lattice.TransformPoints(net, moved)
    reach = vtk_to_numpy(moved.GetData())
    first, last = np.floor(reach.min(axis=0)) - 2, np.ceil(reach.max(axis=0)) + 2

    reslice = vtkImageReslice()
    reslice.SetInputData(bridge.to_image(segment.mask.astype(np.uint8)))
    reslice.SetResliceTransform(to_lattice.GetInverse())
    reslice.SetOutputSpacing(1, 1, 1)
    reslice.SetOutputOrigin(0, 0, 0)
    reslice.SetOutputExtent(np.column_stack([first, last]).astype(int).ravel().tolist())
    reslice.Update()
    mask = bridge.from_image(reslice.GetOutput()) != 0
    return Segment(segment.name, mask, bridge.shifted(lattice, first), segment.colour)


def _own_segment(
    node: slicer.vtkMRMLSegmentationNode, segment_id: str, volume_node: slicer.vtkMRMLVolumeNode
) -> Segment:
    segmentation = node.GetSegmentation()
    if segmentation.GetSourceRepresentationName() != LABELMAP:
        segmentation = _as_labelmap(segmentation, segment_id, volume_node)
    segment = segmentation.GetSegment(segment_id)
    image, matrix = segment.GetRepresentation(LABELMAP), vtkMatrix4x4()
    image.GetImageToWorldMatrix(matrix)
    mask = bridge.from_image(image) == segment.GetLabelValue()
    ijk_to_ras = bridge.shifted(bridge.from_vtk_matrix(matrix), image.GetExtent()[::2])
    return cropped(Segment(segment.GetName(), mask, ijk_to_ras, segment.GetColor()))


def _as_labelmap(
    segmentation: slicer.vtkSegmentation, segment_id: str, volume_node: slicer.vtkMRMLVolumeNode
) -> slicer.vtkSegmentation:
    """Voxels for a segment that is a surface, made in a copy and as fine as the volume's."""
    copy = slicer.vtkSegmentation()
    copy.SetSourceRepresentationName(segmentation.GetSourceRepresentationName())
    copy.CopySegmentFromSegmentation(segmentation, segment_id)
    converter = slicer.vtkSegmentationConverter
    geometry = converter.SerializeImageGeometry(
        bridge.to_vtk_matrix(bridge.ijk_to_ras_of(volume_node)), volume_node.GetImageData()
    )
    copy.SetConversionParameter(converter.GetReferenceImageGeometryParameterName(), geometry)
    if not copy.CreateRepresentation(LABELMAP):
        name = segmentation.GetSegment(segment_id).GetName()
        raise ArfiError(f"Segment {name!r} cannot become voxels. Make it a binary labelmap first.")
    return copy
