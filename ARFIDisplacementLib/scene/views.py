"""What the slice views show: displacement over B-mode, or the methods side by side."""

import numpy as np
import slicer

from ..errors import ArfiError
from . import bridge, display, layout
from .display import BMODE
from .layers import Layers
from .layout import SLICE_VIEWS

COMPARED = ("displacement_cnn", "displacement_loupas", "difference")
_TINT = 0.8  # Of the overlay's opacity, for tissue without an estimate.


def shown_names(case: Layers) -> tuple[str, ...]:
    """The overlay of each slice view."""
    return COMPARED if case.state.comparison else (case.state.overlay,) * len(SLICE_VIEWS)


def show_layers(case: Layers) -> None:
    names = shown_names(case)
    bmode = case.volume(BMODE) if BMODE in case.result.names else None
    label = None if names[0] == BMODE else case.no_estimate(names[0])
    for view, name in zip(SLICE_VIEWS, names, strict=True):
        overlay = None if name == BMODE else case.volume(name)
        composite = composite_node(case.scene, view)
        with slicer.util.NodeModify(composite):
            composite.SetBackgroundVolumeID(_id(bmode))
            composite.SetForegroundVolumeID(_id(overlay))
            composite.SetLabelVolumeID(_id(label))
            composite.SetCompositing(composite.Alpha)
            composite.SetLinkedControl(bool(case.state.comparison))
            composite.SetHotLinkedControl(bool(case.state.comparison))
    show_opacity(case)


def show_opacity(case: Layers) -> None:
    for view in SLICE_VIEWS:
        composite = composite_node(case.scene, view)
        composite.SetForegroundOpacity(case.state.opacity)
        composite.SetLabelOpacity(_TINT * case.state.opacity)


def is_shown(case: Layers) -> bool:
    composite = composite_node(case.scene, "Red")
    shown = {composite.GetBackgroundVolumeID(), composite.GetForegroundVolumeID()}
    return any(node.GetID() in shown for node in case.volumes.values())


def share_scale(case: Layers, name: str, limits: tuple[float, float]) -> None:
    """Give one range to every volume of this one's kind."""
    if not limits[0] < limits[1]:
        raise ArfiError(f"The range must run from low to high, not from {limits[0]} to {limits[1]}.")
    for other, node in case.volumes.items():
        same_kind = display.style_of(other) == display.style_of(name)
        if same_kind and not np.allclose(display.limits_of(node), limits):
            node.GetDisplayNode().SetWindowLevelMinMax(*limits)


def aim(case: Layers, point_ras: tuple[float, ...] | None = None) -> None:
    """Turn the views, fit the case into them, and slice through a point or else its middle."""
    bounds = [0.0] * 6
    case.anchor.GetRASBounds(bounds)
    low, high = np.array(bounds[::2]), np.array(bounds[1::2])
    middle = (low + high) / 2
    through = _voxel_centre(case, middle if point_ras is None else point_ras)
    for view, orientation in SLICE_VIEWS.items():
        node = slice_node(case.scene, view)
        with slicer.util.NodeModify(node):
            node.SetOrientation(case.state.comparison or orientation)
            node.SetXYZOrigin(0, 0, 0)
            node.JumpSliceByCentering(*middle)
            node.JumpSliceByOffsetting(*through)
            axes = np.abs(bridge.from_vtk_matrix(node.GetSliceToRAS())[:3, :2])
            pixels = np.maximum(node.GetDimensions()[:2], 1)
            pixel_mm = 1.05 * np.max((high - low) @ axes / pixels)
            node.SetFieldOfView(*(pixel_mm * pixels), node.GetFieldOfView()[2])


def crossing_point(scene: slicer.vtkMRMLScene, comparison: str) -> tuple[float, ...]:
    """Where the user is looking: on all three slices, or on the one that the views share."""
    views = list(SLICE_VIEWS)[: 1 if comparison else None]
    planes = [bridge.from_vtk_matrix(slice_node(scene, view).GetSliceToRAS())[:3] for view in views]
    normals, start = np.array([plane[:, 2] for plane in planes]), planes[0][:, 3]
    offsets = [plane[:, 2] @ (plane[:, 3] - start) for plane in planes]
    return tuple(start + np.linalg.lstsq(normals, offsets, rcond=1e-3)[0])


def arrange(case: Layers) -> None:
    """Lay out the screen for the case's views, plots and table."""
    charts = [chart for _, chart in sorted(case.with_prefix("chart.").items())]
    table = case.get("table")
    layout.arrange(case.scene, in_a_row=bool(case.state.comparison), plots=len(charts), table=bool(table))
    # Without a main window there are no such views.
    for tag, chart in zip(layout.PLOT_VIEWS, charts, strict=False):
        if view := case.scene.GetSingletonNode(tag, "vtkMRMLPlotViewNode"):
            view.SetPlotChartNodeID(chart.GetID())
    if view := case.scene.GetSingletonNode(layout.TABLE_VIEW, "vtkMRMLTableViewNode"):
        view.SetTableNodeID(_id(table))


def slice_node(scene: slicer.vtkMRMLScene, view: str) -> slicer.vtkMRMLSliceNode:
    return _view_part(scene, view, "vtkMRMLSliceNode")


def composite_node(scene: slicer.vtkMRMLScene, view: str) -> slicer.vtkMRMLSliceCompositeNode:
    return _view_part(scene, view, "vtkMRMLSliceCompositeNode")


def _view_part(scene: slicer.vtkMRMLScene, view: str, node_class: str) -> slicer.vtkMRMLNode:
    if (node := scene.GetSingletonNode(view, node_class)) is None:
        node = getattr(slicer, node_class)()
        node.SetLayoutName(view)
        node = scene.AddNode(node)
    return node


def _voxel_centre(case: Layers, point_ras: tuple[float, ...]) -> tuple[float, ...]:
    to_case, ijk_to_ras = bridge.transform_between(None, case.anchor), bridge.ijk_to_ras_of(case.anchor)
    ijk = np.linalg.solve(ijk_to_ras, [*to_case.TransformDoublePoint(tuple(point_ras)), 1]).round()
    return tuple(to_case.GetInverse().TransformDoublePoint((ijk_to_ras @ ijk)[:3].tolist()))


def _id(node: slicer.vtkMRMLNode | None) -> str | None:
    return node.GetID() if node else None
