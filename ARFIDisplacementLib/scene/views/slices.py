"""What the slice views show: displacement over B-mode, or the methods side by side."""

import numpy as np
import slicer

from ...core.arrays import Floats
from ...core.quantities import BMODE, DIFFERENCE, SHEAR_WAVE_QUALITY, SHEAR_WAVE_SPEED
from ..nodes import bridge, display
from ..nodes.beside import BESIDE
from ..nodes.layers import NO_ESTIMATE, Layers
from ..nodes.record import nodes_of
from . import layout, three_d
from .layout import SLICE_VIEWS

_TINT = 0.8  # Of the overlay's opacity, for tissue without an estimate.
_SIDES = ("L", "R", "P", "A", "I", "S")
_NO_SIDES = ("-X", "+X", "-Y", "+Y", "-Z", "+Z")


def shown_names(layers: Layers) -> tuple[str, ...]:
    """The overlay of each slice view."""
    if _beside(layers):
        return layers.record.state.overlay, BESIDE, BMODE.name
    if layers.record.state.comparison and not layers.record.state.beside:
        if layers.record.state.overlay == SHEAR_WAVE_SPEED.name:
            displacement = layers.result.key(layers.compared[0])
            return displacement.name, SHEAR_WAVE_SPEED.name, SHEAR_WAVE_QUALITY.name
        return (*(layers.result.key(method).name for method in layers.compared), DIFFERENCE.name)
    return (layers.record.state.overlay,) * len(SLICE_VIEWS)


def show_layers(layers: Layers) -> None:
    names = shown_names(layers)
    bmode = layers.volume(BMODE) if BMODE in layers.result.maps else None
    label = None if names[0] == BMODE.name else layers.no_estimate(names[0])
    for view, name in zip(SLICE_VIEWS, names, strict=True):
        overlay = None if name in (BMODE.name, BESIDE) else layers.volume(name)
        composite = composite_node(layers.record.scene, view)
        with slicer.util.NodeModify(composite):
            composite.SetBackgroundVolumeID(_id(_beside(layers) if name == BESIDE else bmode))
            composite.SetForegroundVolumeID(_id(overlay))
            composite.SetLabelVolumeID(_id(label if overlay else None))
            composite.SetCompositing(composite.Alpha)
            composite.SetClipToBackgroundVolume(False)  # The ARFI sweep may be the wider one.
            _link(composite, bool(layers.record.state.comparison))
    # Slicer swaps legends when the user changes a layer, but not when a program does.
    for legend in nodes_of(layers.record.scene, "vtkMRMLColorLegendDisplayNode"):
        legend.Modified()
    show_opacity(layers)
    name_sides(layers.record.scene, known=layers.result.fan.orientation_known)


def keep_tint(layers: Layers, composite: slicer.vtkMRMLSliceCompositeNode) -> None:
    """The Segment Editor empties the label layer, just when shadows must not pass for lesions."""
    overlays = {node.GetID() for name, node in layers.volumes.items() if name != BMODE.name}
    if composite.GetLabelVolumeID() is None and composite.GetForegroundVolumeID() in overlays:
        composite.SetLabelVolumeID(_id(layers.record.get(NO_ESTIMATE)))


def name_sides(scene: slicer.vtkMRMLScene, *, known: bool) -> None:
    """The Data Probe and the orientation markers take their letters from the view nodes."""
    for view in nodes_of(scene, "vtkMRMLAbstractViewNode"):
        if not known or view.GetAxisLabel(0) == _NO_SIDES[0]:
            for index, label in enumerate(_SIDES if known else _NO_SIDES):
                view.SetAxisLabel(index, label)


def show_opacity(layers: Layers) -> None:
    for view in SLICE_VIEWS:
        composite = composite_node(layers.record.scene, view)
        composite.SetForegroundOpacity(layers.record.state.opacity)
        composite.SetLabelOpacity(_TINT * layers.record.state.opacity)


def is_shown(layers: Layers) -> bool:
    composite = composite_node(layers.record.scene, "Red")
    shown = {composite.GetBackgroundVolumeID(), composite.GetForegroundVolumeID()}
    return any(node.GetID() in shown for node in layers.volumes.values())


def share_scale(layers: Layers, name: str, limits: tuple[float, float]) -> None:
    """Give one range to every volume of this one's quantity."""
    for node in layers.of_quantity(layers.result.key(name).quantity):
        if not np.allclose(display.limits_of(node), limits):
            node.GetDisplayNode().SetWindowLevelMinMax(*limits)


def aim(layers: Layers, point_ras: tuple[float, ...] | None = None) -> None:
    """Turn the views, fit the case into them, and slice through a point or else its middle."""
    middle = _corners_ras(layers).mean(axis=0)
    through = _voxel_centre(layers, middle if point_ras is None else point_ras)
    for view, orientation in SLICE_VIEWS.items():
        node = slice_node(layers.record.scene, view)
        with slicer.util.NodeModify(node):
            node.SetOrientation(layers.record.state.comparison or orientation)
            node.SetXYZOrigin(0, 0, 0)
            node.JumpSliceByCentering(*middle)
            node.JumpSliceByOffsetting(*through)
    three_d.aim_camera(layers, middle)
    fit(layers)


def jump(layers: Layers, point_ras: tuple[float, ...]) -> None:
    """Slice through a point. A view that is zoomed in on another place moves to it too."""
    through = _voxel_centre(layers, point_ras)
    for view in SLICE_VIEWS:
        node = slice_node(layers.record.scene, view)
        node.JumpSliceByOffsetting(*through)
        xy = np.linalg.solve(bridge.from_vtk_matrix(node.GetXYToRAS()), [*through, 1])[:2]
        if (xy < 0).any() or (xy >= node.GetDimensions()[:2]).any():
            node.SetXYZOrigin(0, 0, 0)
            node.JumpSliceByCentering(*through)


def fit(layers: Layers) -> None:
    """Zoom each view so that the case fills it."""
    low, high = _corners_ras(layers)
    for view in SLICE_VIEWS:
        node = slice_node(layers.record.scene, view)
        axes = np.abs(bridge.from_vtk_matrix(node.GetSliceToRAS())[:3, :2])
        pixels = np.maximum(node.GetDimensions()[:2], 1)
        pixel_mm = 1.05 * np.max((high - low) @ axes / pixels)
        node.SetFieldOfView(*(pixel_mm * pixels), node.GetFieldOfView()[2])


def sizes_px(scene: slicer.vtkMRMLScene) -> list[tuple[int, ...]]:
    return [slice_node(scene, view).GetDimensions() for view in SLICE_VIEWS]


def crossing_point(layers: Layers, near_ras: tuple[float, ...] | None) -> tuple[float, ...]:
    """Where the three slices meet. Side by side they are one, and the point stays near the last."""
    nodes = [slice_node(layers.record.scene, view) for view in SLICE_VIEWS]
    planes = [bridge.from_vtk_matrix(node.GetSliceToRAS())[:3] for node in nodes]
    normals = np.array([plane[:, 2] for plane in planes])
    start = planes[0][:, 3] if near_ras is None else np.array(near_ras)
    offsets = [plane[:, 2] @ (plane[:, 3] - start) for plane in planes]
    return tuple(start + np.linalg.lstsq(normals, offsets, rcond=1e-3)[0])


def arrange(layers: Layers) -> None:
    """Lay out the screen for the case's views, plots and table."""
    charts = [chart for _, chart in sorted(layers.record.with_prefix("chart.").items())]
    table = layers.record.get("summary")
    layout.arrange(
        layers.record.scene,
        comparing=bool(layers.record.state.comparison),
        plots=len(charts),
        table=bool(table),
    )
    # A view exists only once a layout has held it.
    for tag, chart in zip(layout.PLOT_VIEWS, charts, strict=False):
        if view := layers.record.scene.GetSingletonNode(tag, "vtkMRMLPlotViewNode"):
            view.SetPlotChartNodeID(chart.GetID())
    if view := _table_view(layers.record.scene):
        view.SetTableNodeID(_id(table))


def fit_columns(layers: Layers) -> None:
    """Slicer sizes a table's columns when the view changes, but not when the table does."""
    view = _table_view(layers.record.scene)
    if view and view.GetTableNode() == layers.record.get("summary"):
        view.Modified()


def release(layers: Layers) -> None:
    """Hand the views back as Slicer has them by default."""
    if layers.record.state.comparison:
        for view, orientation in SLICE_VIEWS.items():
            _link(composite_node(layers.record.scene, view), False)
            slice_node(layers.record.scene, view).SetOrientation(orientation)
    layout.release(layers.record.scene)


def slice_node(scene: slicer.vtkMRMLScene, view: str) -> slicer.vtkMRMLSliceNode:
    return scene.GetSingletonNode(view, "vtkMRMLSliceNode")


def composite_node(scene: slicer.vtkMRMLScene, view: str) -> slicer.vtkMRMLSliceCompositeNode:
    """Slicer makes this only with the view's widget, which may not exist."""
    if (node := scene.GetSingletonNode(view, "vtkMRMLSliceCompositeNode")) is None:
        node = slicer.vtkMRMLSliceCompositeNode()
        node.SetLayoutName(view)
        node = scene.AddNode(node)
    return node


def _beside(layers: Layers) -> slicer.vtkMRMLScalarVolumeNode | None:
    return layers.record.get(BESIDE) if layers.record.state.beside else None


def _table_view(scene: slicer.vtkMRMLScene) -> slicer.vtkMRMLTableViewNode | None:
    return scene.GetSingletonNode(layout.TABLE_VIEW, "vtkMRMLTableViewNode")


def _link(composite: slicer.vtkMRMLSliceCompositeNode, linked: bool) -> None:
    composite.SetLinkedControl(linked)
    composite.SetHotLinkedControl(linked)


def _corners_ras(layers: Layers) -> Floats:
    bounds = [0.0] * 6
    layers.anchor.GetRASBounds(bounds)
    return np.array([bounds[::2], bounds[1::2]])


def _voxel_centre(layers: Layers, point_ras: tuple[float, ...] | Floats) -> tuple[float, ...]:
    to_case, ijk_to_ras = (
        bridge.transform_between(None, layers.anchor),
        bridge.ijk_to_ras_of(layers.anchor),
    )
    ijk = np.linalg.solve(ijk_to_ras, [*to_case.TransformDoublePoint(tuple(point_ras)), 1]).round()
    return tuple(to_case.GetInverse().TransformDoublePoint((ijk_to_ras @ ijk)[:3].tolist()))


def _id(node: slicer.vtkMRMLNode | None) -> str | None:
    return node.GetID() if node else None
