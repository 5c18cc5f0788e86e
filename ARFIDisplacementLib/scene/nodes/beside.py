"""A volume from elsewhere, such as MRI, that is shown beside the case."""

from dataclasses import replace

import numpy as np
import slicer
from vtkmodules.vtkCommonTransforms import vtkGeneralTransform
from vtkmodules.vtkImagingCore import vtkImageReslice

from ...core.volume import Volume
from . import bridge
from .layers import Layers
from .record import nodes_of

BESIDE = "beside"
_COARSENING = 2  # Of the case's grid, for a volume that has to be resampled through a warp.


def candidates(layers: Layers) -> list[slicer.vtkMRMLScalarVolumeNode]:
    """The scene's grey volumes, other than the case's own."""
    own = list(layers.volumes.values())
    return [
        node
        for node in nodes_of(layers.record.scene, "vtkMRMLScalarVolumeNode")
        if node not in own
        and not (node.GetHideFromEditors() or node.IsA("vtkMRMLLabelMapVolumeNode"))
        and node.GetImageData()
        and node.GetImageData().GetNumberOfScalarComponents() == 1
    ]


def in_result_frame(layers: Layers) -> Volume | None:
    """The chosen volume where the views show it, under its transforms and the case's."""
    if (node := layers.record.get(BESIDE)) is None:
        return None
    volume = bridge.volume_of(node)
    if (matrix := bridge.matrix_between(node, layers.anchor)) is not None:
        moved = np.linalg.solve(layers.hardened, matrix @ volume.ijk_to_ras)
        return replace(volume, array=volume.array.copy(), ijk_to_ras=moved)
    grid = layers.result.grid
    ijk_to_ras = grid.ijk_to_ras @ np.diag([_COARSENING] * 3 + [1])
    to_voxels = vtkGeneralTransform()
    to_voxels.Concatenate(bridge.to_vtk_matrix(np.linalg.inv(volume.ijk_to_ras)))
    to_voxels.Concatenate(bridge.transform_between(layers.anchor, node))
    to_voxels.Concatenate(bridge.to_vtk_matrix(layers.hardened @ ijk_to_ras))
    reslice = vtkImageReslice()
    reslice.SetInputData(bridge.to_image(volume.array.astype(np.float32)))
    reslice.SetResliceTransform(to_voxels)
    reslice.SetInterpolationModeToLinear()
    reslice.SetBackgroundLevel(np.nan)
    reslice.SetOutputSpacing(1, 1, 1)
    reslice.SetOutputOrigin(0, 0, 0)
    reslice.SetOutputExtent([end for size in grid.shape[::-1] for end in (0, size // _COARSENING)])
    reslice.Update()
    return Volume(bridge.from_image(reslice.GetOutput()).copy(), ijk_to_ras)
