"""The display nodes that draw each quantity."""

import numpy as np
import slicer

from ...core import colours
from ...core.arrays import Floats
from ...core.quantities import BMODE, QUANTITIES, Quantity

_ANY_VALUE = (-1e30, 1e30)  # NaN alone falls outside, and becomes transparent.
_ANY_CODE_BUT_ZERO = (0.5, 1e30)


def create_display_nodes(
    node: slicer.vtkMRMLScalarVolumeNode, quantity: Quantity, limits: tuple[float, float]
) -> None:
    """Give a volume its unit, colours and legend. Do so before it has voxels."""
    scene, unit, is_bmode = node.GetScene(), quantity.unit, quantity is QUANTITIES[BMODE.quantity]
    code = slicer.vtkCodedEntry()
    code.SetValueSchemeMeaning(unit.replace("µ", "u") or "1", "UCUM", unit or "no units")
    node.SetVoxelValueUnits(code)

    display = slicer.vtkMRMLScalarVolumeDisplayNode()
    display.AutoWindowLevelOff()
    display.SetWindowLevelMinMax(*limits)
    display.SetThreshold(*(_ANY_CODE_BUT_ZERO if quantity.labels else _ANY_VALUE))
    display.ApplyThresholdOn()
    display.SetInterpolate(is_bmode)
    scene.AddNode(display)
    display.SetAndObserveColorNodeID(
        "vtkMRMLColorTableNodeGrey"
        if is_bmode
        else _palette(scene, quantity.name, quantity.palette, quantity.labels)
    )
    node.SetAndObserveDisplayNodeID(display.GetID())
    # Names are unreadable in a slice view's legend. The panel has the key to the codes.
    if not (is_bmode or quantity.labels):
        legend = slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(display)
        legend.SetUseColorNamesForLabels(False)
        legend.SetLabelFormat("%4.3g")  # Shorter numbers would get a font too large for the title.
        legend.SetSize(0.14, 0.28)
        legend.SetPosition(0.98, 0.9)


def set_legend_title(node: slicer.vtkMRMLScalarVolumeNode, title: str, unit: str) -> None:
    if legend := slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(node):
        legend.SetTitleText(f"{title} ({unit})" if unit else title)


def create_no_estimate_display(node: slicer.vtkMRMLLabelMapVolumeNode) -> None:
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
