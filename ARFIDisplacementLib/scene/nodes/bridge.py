"""Between NumPy and VTK, without copying voxels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import slicer
from numpy.typing import NDArray
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkImageData, vtkTable
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkCommonTransforms import vtkGeneralTransform, vtkTransform

from ...core.arrays import Floats
from ...core.errors import ArfiError
from ...core.volume import Volume


def to_vtk_matrix(array: Floats) -> vtkMatrix4x4:
    matrix = vtkMatrix4x4()
    matrix.DeepCopy(np.ravel(array).tolist())
    return matrix


def from_vtk_matrix(matrix: vtkMatrix4x4) -> Floats:
    return np.array([[matrix.GetElement(row, column) for column in range(4)] for row in range(4)])


def to_image(array: NDArray[Any], image_class: type = vtkImageData) -> Any:
    """An image that shares the voxels of a [k, j, i] array, and keeps them alive."""
    image = image_class()
    image.SetDimensions(array.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(array.reshape(-1)))
    return image


def from_image(image: vtkImageData) -> NDArray[Any]:
    """A [k, j, i] view of an image's voxels."""
    scalars = image.GetPointData().GetScalars()
    if scalars is None or min(image.GetDimensions()) < 1:
        return np.zeros((1, 1, 1), np.uint8)
    return np.asarray(vtk_to_numpy(scalars)).reshape(image.GetDimensions()[::-1])


def shifted(ijk_to_ras: Floats, first_ijk: Sequence[float] | Floats) -> Floats:
    """The geometry of the part of a grid that starts at `first_ijk`."""
    moved = np.array(ijk_to_ras)
    moved[:, 3] = ijk_to_ras @ [*first_ijk, 1]
    return moved


def ijk_to_ras_of(node: slicer.vtkMRMLVolumeNode) -> Floats:
    """A volume's geometry in its own frame, before any parent transform."""
    matrix = vtkMatrix4x4()
    node.GetIJKToRASMatrix(matrix)
    return from_vtk_matrix(matrix)


def volume_of(node: slicer.vtkMRMLScalarVolumeNode) -> Volume:
    image = node.GetImageData()
    if image is None or image.GetNumberOfScalarComponents() != 1:
        raise ArfiError(f"{node.GetName()}: not a volume with one value per voxel. Choose another.")
    return Volume(from_image(image), shifted(ijk_to_ras_of(node), image.GetExtent()[::2]))


def transform_between(
    source: slicer.vtkMRMLTransformableNode | None, target: slicer.vtkMRMLTransformableNode | None
) -> vtkGeneralTransform:
    """From one node's frame to another's. None is the world, which the views show."""
    transform = vtkGeneralTransform()
    parents = (node.GetParentTransformNode() if node else None for node in (source, target))
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(*parents, transform)
    return transform


def matrix_between(
    source: slicer.vtkMRMLTransformableNode | None, target: slicer.vtkMRMLTransformableNode | None
) -> Floats | None:
    """That of `transform_between`, or None for a warp."""
    transform, linear = transform_between(source, target), vtkTransform()
    is_linear = slicer.vtkMRMLTransformNode.IsGeneralTransformLinear(transform, linear)
    return from_vtk_matrix(linear.GetMatrix()) if is_linear else None


def fill_table(node: slicer.vtkMRMLTableNode, columns: Mapping[str, Any]) -> None:
    """Replace a table's columns. Those that hold text stay text."""
    table = vtkTable()
    for name, values in columns.items():
        if any(isinstance(value, str) for value in values):
            column = vtkStringArray()
            for value in values:
                column.InsertNextValue(value)
        else:
            column = numpy_to_vtk(np.asarray(values, dtype=float), deep=True)
        column.SetName(name)
        table.AddColumn(column)
    # Plots hold on to the node's vtkTable, so that object has to stay.
    node.GetTable().ShallowCopy(table)
    node.GetTable().Modified()


def fill_locked_table(node: slicer.vtkMRMLTableNode, columns: Mapping[str, Any]) -> None:
    """For reading: with headings, and closed to typing."""
    node.SetUseColumnTitleAsColumnHeader(True)
    node.SetLocked(True)
    fill_table(node, columns)
