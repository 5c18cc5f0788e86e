"""How each kind of volume is named and drawn."""

from dataclasses import dataclass

import numpy as np
import slicer

from ...core import colours
from ...core.arrays import Floats
from ...result import unit_of

BMODE = "bmode"
METHOD_TITLES = {
    "cnn": "CNN",
    "chan2021": "Chan 2021",
    "loupas": "Loupas",
    "loupas_matched": "Matched Loupas",
    "imported": "Imported",
}
_TABLES = {"displacement": colours.DISPLACEMENT, "difference": colours.DIFFERENCE}
_BUILT_IN = {"grey": "vtkMRMLColorTableNodeGrey", "ocean": "vtkMRMLColorTableNodeOcean"}
_ANY_VALUE = (-1e30, 1e30)


@dataclass(frozen=True)
class Style:
    """The look of the volumes whose names start with `kind`. They share one scale."""

    kind: str
    title: str
    limits: tuple[float, float]
    palette: str = "displacement"


STYLES = (
    Style("displacement_", "{} displacement", colours.DISPLACEMENT_RANGE_UM),
    Style("difference", "CNN minus Loupas", colours.DIFFERENCE_RANGE_UM, "difference"),
    Style("normalized_", "{} normalized", (0.0, 2.0)),
    Style("peak_", "{} peak", colours.DISPLACEMENT_RANGE_UM),
    Style("time_to_peak_", "{} time to peak", (0.0, 2.0), "ocean"),
    Style("std_", "{} standard deviation", (0.0, 2.0), "ocean"),
    Style("correlation", "Correlation", (0.8, 1.0), "ocean"),
    Style("confidence", "Confidence", (0.0, 1.0), "ocean"),
    Style(BMODE, "B-mode", colours.BMODE_RANGE_DB, "grey"),
)


def style_of(name: str) -> Style:
    return next(style for style in STYLES if name.startswith(style.kind))


def title_of(name: str) -> str:
    style = style_of(name)
    method = name.removeprefix(style.kind)
    return style.title.format(METHOD_TITLES.get(method, method))


def dress(node: slicer.vtkMRMLScalarVolumeNode, name: str, limits: tuple[float, float]) -> None:
    """Give a volume its unit, colours and legend. Do so before it has voxels."""
    scene, style, unit = node.GetScene(), style_of(name), unit_of(name)
    code = slicer.vtkCodedEntry()
    code.SetValueSchemeMeaning(unit.replace("µ", "u") or "1", "UCUM", unit or "no units")
    node.SetVoxelValueUnits(code)

    display = slicer.vtkMRMLScalarVolumeDisplayNode()
    display.AutoWindowLevelOff()
    display.SetWindowLevelMinMax(*limits)
    display.SetThreshold(*_ANY_VALUE)  # NaN alone falls outside, and becomes transparent.
    display.ApplyThresholdOn()
    display.SetInterpolate(name == BMODE)
    scene.AddNode(display)
    display.SetAndObserveColorNodeID(
        _BUILT_IN.get(style.palette) or _palette(scene, style.palette, _TABLES[style.palette])
    )
    node.SetAndObserveDisplayNodeID(display.GetID())
    if name != BMODE:
        legend = slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(display)
        legend.SetTitleText(title_of(name) + (f" ({unit})" if unit else ""))
        legend.SetLabelFormat("%4.3g")  # Shorter labels would get a font too large for the title.
        legend.SetSize(0.14, 0.28)
        legend.SetPosition(0.98, 0.9)


def dress_no_estimate(node: slicer.vtkMRMLLabelMapVolumeNode) -> None:
    scene = node.GetScene()
    display = scene.AddNewNodeByClass("vtkMRMLLabelMapVolumeDisplayNode")
    table = np.array([(0, 0, 0, 0), (*colours.NO_ESTIMATE, 1)])
    display.SetAndObserveColorNodeID(_palette(scene, "no estimate", table, ("", "No estimate")))
    node.SetAndObserveDisplayNodeID(display.GetID())


def limits_of(node: slicer.vtkMRMLScalarVolumeNode) -> tuple[float, float]:
    display = node.GetDisplayNode()
    return display.GetWindowLevelMin(), display.GetWindowLevelMax()


def _palette(
    scene: slicer.vtkMRMLScene, title: str, table: Floats, labels: tuple[str, ...] = ()
) -> str:
    """The ID of a colour table, which all cases share."""
    name = f"ARFI {title}"
    node = scene.GetFirstNode(name, "vtkMRMLColorTableNode")
    if node is None:
        node = slicer.vtkMRMLColorTableNode()
        node.SetName(name)
        node.SetTypeToUser()
        node.SetNumberOfColors(len(table))
        node.GetLookupTable().SetTableRange(0, len(table) - 1)
        for index, colour in enumerate(table):
            node.SetColor(index, (labels and labels[index]) or str(index), *colour)
        scene.AddNode(node)
    return str(node.GetID())
