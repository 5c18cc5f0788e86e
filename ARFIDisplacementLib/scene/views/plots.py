"""Plots of the line through a point against depth, and of a point or segments against time."""

from collections.abc import Callable, Mapping
from contextlib import suppress

import numpy as np
import slicer

from ...contrast.statistics import regions_of
from ...core.arrays import Floats
from ...core.errors import ArfiError
from ...core.quantities import CORRELATION
from ...estimators import method_title
from ..nodes import bridge, lesions, points
from ..nodes.layers import Layers
from . import waves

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


def update_plots(layers: Layers, segment_curves: Mapping[str, Floats]) -> None:
    result, time_ms = layers.result, layers.record.state.time_ms
    line, correlation, curves, wave = {}, {}, {}, None
    if result.methods and (world := points.newest(layers, points.PLOTTED)):
        layers.require_unedited()
        point = points.in_result_frame(layers, world)
        line = {method_title(m): result.profile(m, point, time_ms) for m in result.methods}
        if CORRELATION in result.maps:
            correlation = {"Correlation": result.profile(CORRELATION, point, time_ms)}
        if len(result.times_ms) > 1:
            curves = {f"Point, {method_title(m)}": result.curve(m, point) for m in result.methods}
        wave = result.wave(point) if result.waves else None
    curves.update(segment_curves)
    _chart(layers, _LINE, "Along the line", (_DEPTH, _DISPLACEMENT), result.fan.depth_mm, line)
    if wave:  # There is room for three charts, so it takes the correlation's place.
        shown = waves.wave_chart(wave)
        _chart(layers, _CORRELATION, shown.title, waves.AXES, shown.time_ms, shown.series)
    else:
        axes = _DEPTH, "Correlation"
        _chart(layers, _CORRELATION, "Its correlation", axes, result.fan.depth_mm, correlation)
    _chart(layers, _CURVE, "After the push", (_TIME, _DISPLACEMENT), result.times_ms, curves)


def curves_of_segments(layers: Layers) -> Callable[[], dict[str, Floats]]:
    """A call that gives the mean of each lesion and background at every time, by the shown method.

    It reads every time, and does not touch the scene, so that it can run in the background.
    """
    result, state = layers.result, layers.record.state
    if not state.curves:
        return dict
    method = result.key(state.overlay).method or result.methods[0]
    regions = {}
    for segments in lesions.measured_segments(layers):
        with suppress(ArfiError):  # The table says what is wrong.
            for region in regions_of(result.grid, *segments):
                regions[f"{region.name}, {method_title(method)}"] = region
    return lambda: {title: result.curve(method, each.points_ras) for title, each in regions.items()}


def _chart(
    layers: Layers,
    key: str,
    title: str,
    axes: tuple[str, str],
    x: Floats,
    series: Mapping[str, Floats],
) -> None:
    """Show these series in the same nodes as last time. Without any, the chart goes."""
    for number in layers.record.with_prefix(f"series.{key}."):
        if int(number) >= len(series):
            layers.record.remove(f"series.{key}.{number}")
    if not series:
        layers.record.remove(f"chart.{key}")
        layers.record.remove(f"points.{key}")
        return
    subject = title.partition(":")[0].lower()
    table = layers.record.ensure(f"points.{key}", "vtkMRMLTableNode", subject)
    chart = layers.record.ensure(f"chart.{key}", "vtkMRMLPlotChartNode", subject)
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
    first_method = method_title(layers.result.methods[0])
    for index, name in enumerate(series):
        node = layers.record.ensure(f"series.{key}.{index}", "vtkMRMLPlotSeriesNode", name)
        with slicer.util.NodeModify(node):
            node.SetName(name)
            node.SetPlotType(node.PlotTypeScatter)
            node.SetMarkerStyle(node.MarkerStyleNone)
            # The others' noise would hide it.
            node.SetLineWidth(3 if name.endswith((first_method, waves.FITTED)) else 1)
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
