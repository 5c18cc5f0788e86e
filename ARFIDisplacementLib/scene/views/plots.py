"""Plots of the line through a point against depth, and of a point or segments against time."""

from collections.abc import Mapping
from itertools import chain

import numpy as np
import slicer

from ...core.arrays import Floats
from ...core.region import region_on
from ..nodes import bridge, lesions
from ..nodes.display import METHOD_TITLES
from ..nodes.layers import Layers
from ..nodes.segments import segment_names

_COLOURS = (
    (0.0, 0.45, 0.7),
    (0.84, 0.37, 0.0),
    (0.0, 0.62, 0.45),
    (0.8, 0.47, 0.65),
    (0.9, 0.62, 0.0),
    (0.34, 0.71, 0.91),
)
_DEPTH, _TIME, _DISPLACEMENT = "Depth (mm)", "Time (ms)", "Displacement (µm)"
_LINE, _CORRELATION, _CURVE = "1", "2", "3"  # The charts' order on the screen.
_LEGEND_ROOM = 0.5  # Above the line, as a share of its span.


def point_node(case: Layers) -> slicer.vtkMRMLMarkupsFiducialNode:
    if (node := case.get("point")) is None:
        transform_id = case.anchor.GetTransformNodeID()
        node = case.add("point", "vtkMRMLMarkupsFiducialNode", "plotted point")
        node.SetAndObserveTransformNodeID(transform_id)
        node.CreateDefaultDisplayNodes()
        node.GetDisplayNode().SetPointLabelsVisibility(False)
    return node


def start_picking(case: Layers) -> None:
    """Until the user right-clicks, each click in a slice view moves the point."""
    node = point_node(case)
    selection = case.scene.GetFirstNodeByClass("vtkMRMLSelectionNode")
    selection.SetReferenceActivePlaceNodeClassName(node.GetClassName())
    selection.SetActivePlaceNodeID(node.GetID())
    interaction = case.scene.GetFirstNodeByClass("vtkMRMLInteractionNode")
    interaction.SetPlaceModePersistence(True)
    interaction.SetCurrentInteractionMode(interaction.Place)


def placed_point(case: Layers) -> tuple[float, ...] | None:
    """The newest click, in the world. Older ones go; the point under the cursor is no click."""
    if (node := case.get("point")) is None:
        return None
    points = range(node.GetNumberOfControlPoints())
    placed = [n for n in points if node.GetNthControlPointPositionStatus(n) == node.PositionDefined]
    point = tuple(node.GetNthControlPointPositionWorld(placed[-1])) if placed else None
    for older in reversed(placed[:-1]):
        node.RemoveNthControlPoint(older)
    return point


def update_plots(case: Layers, segment_curves: Mapping[str, Floats]) -> None:
    result, time_ms = case.result, case.state.time_ms
    line, correlation, curves = {}, {}, {}
    if result.methods and (world := placed_point(case)):
        case.require_unedited()
        own = bridge.transform_between(None, case.anchor).TransformDoublePoint(world)
        point = np.linalg.solve(case.hardened, [*own, 1])[:3]
        line = {METHOD_TITLES[m]: result.profile(m, point, time_ms) for m in result.methods}
        if "correlation" in result.names:
            correlation = {"Correlation": result.profile("correlation", point, time_ms)}
        if len(result.times_ms) > 1:
            curves = {f"Point, {METHOD_TITLES[m]}": result.curve(m, point) for m in result.methods}
    curves.update(segment_curves)
    _chart(case, _LINE, "Along the line", (_DEPTH, _DISPLACEMENT), result.fan.depth_mm, line)
    _chart(
        case,
        _CORRELATION,
        "Its correlation",
        (_DEPTH, "Correlation"),
        result.fan.depth_mm,
        correlation,
    )
    _chart(case, _CURVE, "After the push", (_TIME, _DISPLACEMENT), result.times_ms, curves)


def curves_of_segments(case: Layers) -> dict[str, Floats]:
    """The mean of each lesion and background at every time, by the method that is shown."""
    result = case.result
    shown = case.state.overlay.removeprefix("displacement_")
    method = shown if shown in result.methods else result.methods[0]
    curves = {}
    measured = set(chain(*lesions.pairs(case).items()))
    for segment_id in filter(measured.__contains__, segment_names(case.get("segmentation"))):
        segment = lesions.in_result_frame(case, segment_id)
        points = region_on(segment, result.grid.shape, result.grid.ijk_to_ras).points_ras
        curves[f"{segment.name}, {METHOD_TITLES[method]}"] = result.curve(method, points)
    return curves


def _chart(
    case: Layers,
    key: str,
    title: str,
    axes: tuple[str, str],
    x: Floats,
    series: Mapping[str, Floats],
) -> None:
    """Show these series in the same nodes as last time. Without any, the chart goes."""
    for number in case.with_prefix(f"series.{key}."):
        if int(number) >= len(series):
            case.remove(f"series.{key}.{number}")
    if not series:
        case.remove(f"chart.{key}")
        case.remove(f"points.{key}")
        return
    table = case.ensure(f"points.{key}", "vtkMRMLTableNode", title.lower())
    chart = case.ensure(f"chart.{key}", "vtkMRMLPlotChartNode", title.lower())
    if any(table.GetColumnIndex(name) != 1 + index for index, name in enumerate(series)):
        chart.RemoveAllPlotSeriesNodeIDs()  # The view would draw columns that have gone.
    bridge.fill_table(table, {axes[0]: x, **series})
    y = np.concatenate(list(series.values()))
    chart.SetTitle(title if np.isfinite(y).any() else "No estimate here")
    # Slicer's automatic range stays that of the first data, and would cut off later lines.
    chart.XAxisRangeAutoOff()
    chart.SetXAxisRange(*_axis_range(x))
    chart.YAxisRangeAutoOff()
    chart.SetYAxisRange(*_axis_range(y, _LEGEND_ROOM if key == _LINE else 0.0))
    chart.SetXAxisTitle(axes[0])
    chart.SetYAxisTitle(axes[1])
    chart.SetTitleFontSize(14)
    chart.SetAxisTitleFontSize(12)
    chart.SetLegendFontSize(10)
    chart.SetLegendVisibility(key != _CORRELATION)
    for index, name in enumerate(series):
        node = case.ensure(f"series.{key}.{index}", "vtkMRMLPlotSeriesNode", name)
        with slicer.util.NodeModify(node):
            node.SetName(name)
            node.SetPlotType(node.PlotTypeScatter)
            node.SetMarkerStyle(node.MarkerStyleNone)
            node.SetLineWidth(3 if name.endswith("CNN") else 1)  # Or Loupas' noise would hide it.
            node.SetColor(*_COLOURS[index % len(_COLOURS)])
            node.SetAndObserveTableNodeID(table.GetID())
            node.SetXColumnName(axes[0])
            node.SetYColumnName(name)
        if not chart.HasPlotSeriesNodeID(node.GetID()):
            chart.AddAndObservePlotSeriesNodeID(node.GetID())


def _axis_range(values: Floats, headroom: float = 0.0) -> tuple[float, float]:
    """Round numbers that enclose the values, so that the axis seldom moves."""
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
    span = (high - low) * (1 + headroom) or 1.0
    step = 10 ** np.floor(np.log10(span / 2))
    return float(step * np.floor(low / step)), float(step * np.ceil((low + span) / step))
