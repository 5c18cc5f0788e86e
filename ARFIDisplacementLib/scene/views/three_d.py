"""What the 3-D view shows: the gland, the lesions and the probe's axis.

They are models of their own. Surfaces in the segmentation would be rebuilt at its full resolution
after every stroke of the brush.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter
from vtkmodules.vtkCommonDataModel import vtkPolyData
from vtkmodules.vtkCommonTransforms import vtkTransform
from vtkmodules.vtkFiltersCore import (
    vtkAppendPolyData,
    vtkFlyingEdges3D,
    vtkPolyDataNormals,
    vtkTubeFilter,
)
from vtkmodules.vtkFiltersGeneral import vtkTransformFilter
from vtkmodules.vtkFiltersSources import vtkLineSource

from ...contrast.gland import Gland
from ...core import colours
from ...core.arrays import Floats, Mask
from ...core.region import Region
from ..nodes import bridge
from ..nodes.layers import Layers
from ..nodes.record import nodes_of

MODELS = "model."
_LOOKS = {
    "gland": ((0.9, 0.7, 0.65), 0.3),
    "lesions": (colours.LESION, 1.0),
    "probe axis": ((0.25, 0.25, 0.3), 1.0),
}
_AXIS_RADIUS_MM, _AXIS_OVERHANG_MM = 0.6, 10.0
# From in front, a little to the patient's left and above, so that the axis shows its length.
_CAMERA_OFFSET_MM = (-90.0, 130.0, 50.0)


def update_models(layers: Layers, gland: Gland | None, lesions: Sequence[Region]) -> None:
    """`gland` and `lesions` are in the result's frame."""
    lateral_mm, hardened = layers.result.fan.lateral_mm, layers.hardened
    line, tube = vtkLineSource(), vtkTubeFilter()
    line.SetPoint1((hardened @ [0, 0, lateral_mm.min() - _AXIS_OVERHANG_MM, 1])[:3])
    line.SetPoint2((hardened @ [0, 0, lateral_mm.max() + _AXIS_OVERHANG_MM, 1])[:3])
    tube.SetInputConnection(line.GetOutputPort())
    tube.SetRadius(_AXIS_RADIUS_MM)
    tube.SetNumberOfSides(12)
    tube.CappingOn()
    tube.Update()
    _put(layers, "probe axis", [tube.GetOutput()])
    _put(layers, "gland", [_surface(gland.mask, hardened @ gland.ijk_to_ras)] if gland else [])
    starts = ([axis.start for axis in each.box[::-1]] for each in lesions)
    surfaces = [
        _surface(each.mask, hardened @ bridge.shifted(each.ijk_to_ras, start))
        for each, start in zip(lesions, starts, strict=True)
        if each.mask.any()
    ]
    _put(layers, "lesions", surfaces)


def aim_camera(layers: Layers, centre_ras: Floats) -> None:
    """The desktop makes a camera for each 3-D view. Without one there is nothing to aim."""
    for camera in nodes_of(layers.record.scene, "vtkMRMLCameraNode")[:1]:
        camera.SetFocalPoint(*centre_ras)
        camera.SetPosition(*(centre_ras + _CAMERA_OFFSET_MM))
        camera.SetViewUp(0, 0, 1)
        camera.ResetClippingRange()


def _surface(mask: Mask, ijk_to_ras: Floats) -> vtkPolyData:
    smooth = gaussian_filter(np.pad(mask, 3).astype(np.float32), 1)
    contour, move, normals = vtkFlyingEdges3D(), vtkTransformFilter(), vtkPolyDataNormals()
    contour.SetInputData(bridge.to_image(smooth))
    contour.SetValue(0, float(smooth.max()) / 2)  # So that a lesion one slice thick shows too.
    contour.ComputeScalarsOff()
    contour.ComputeNormalsOff()
    transform = vtkTransform()
    transform.SetMatrix(bridge.to_vtk_matrix(bridge.shifted(ijk_to_ras, (-3, -3, -3))))
    move.SetTransform(transform)
    move.SetInputConnection(contour.GetOutputPort())
    normals.SetInputConnection(move.GetOutputPort())
    normals.SplittingOff()
    normals.Update()
    return normals.GetOutput()


def _put(layers: Layers, name: str, surfaces: list[vtkPolyData]) -> None:
    role = MODELS + name.replace(" ", "_")
    if not surfaces:
        layers.record.remove(role)
        return
    if (node := layers.record.get(role)) is None:
        node = layers.record.add(role, "vtkMRMLModelNode", f"{name} in 3-D")
        node.CreateDefaultDisplayNodes()
        colour, opacity = _LOOKS[name]
        node.GetDisplayNode().SetColor(*colour)
        node.GetDisplayNode().SetOpacity(opacity)
        node.SetSelectable(False)  # A click in the 3-D view is not meant for it.
    node.SetAndObserveTransformNodeID(layers.anchor.GetTransformNodeID())
    together = vtkAppendPolyData()
    for surface in surfaces:
        together.AddInputData(surface)
    together.Update()
    node.SetAndObservePolyData(together.GetOutput())
