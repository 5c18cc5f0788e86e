"""Screen layouts: two columns of views above the CNR table.

The sweep is twice as wide as it is deep, so three views in one row would be mostly empty.

A scene saves only its layout's number, and one that Slicer does not know leaves the window empty.
So ours are shown under the number of Slicer's default layout, which no menu offers.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product

import slicer

SLICE_VIEWS = {"Red": "Axial", "Green": "Coronal", "Yellow": "Sagittal"}
PLOT_VIEWS = ("PlotView1", "PlotView2", "PlotView3")
TABLE_VIEW = "TableView1"
_TABLE_HEIGHT = 110  # Beside 500 for the views, as in Slicer's own layout.
_FIRST_ID = 27340  # Saved scenes hold these numbers.
_OWN_ID = "ARFI.Layout"
_OWN = slicer.vtkMRMLLayoutNode.SlicerLayoutDefaultView
_CONVENTIONAL = slicer.vtkMRMLLayoutNode.SlicerLayoutConventionalView
_FOUR_UP = slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView
_FOUR_UP_TABLE = slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpTableView


@contextmanager
def without_a_window(scene: slicer.vtkMRMLScene) -> Iterator[None]:
    """Make the views' nodes, as a main window does. Bare ones would show the patient mirrored."""
    slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene)
    logic = slicer.vtkMRMLLayoutLogic()
    logic.SetMRMLScene(scene)
    if (node := logic.GetLayoutNode()).GetViewArrangement() == node.SlicerLayoutInitialView:
        node.SetViewArrangement(_FOUR_UP)
    try:
        yield
    finally:
        logic.SetMRMLScene(None)  # It holds bare pointers to nodes.


def restore(scene: slicer.vtkMRMLScene) -> None:
    """Fit Slicer's layouts to the case that last used them, as a scene just opened needs."""
    if (node := _working_node(scene)) is None:
        return
    with slicer.util.NodeModify(node):
        for plots, table in product(range(len(PLOT_VIEWS) + 1), (False, True)):
            node.AddLayoutDescription(_id(plots, table), _description(plots, table))
        if own_id := node.GetAttribute(_OWN_ID):
            node.SetLayoutDescription(_OWN, node.GetLayoutDescription(int(own_id)))
            # The table has a row for each lesion, and would take two fifths of the window.
            tall = node.GetLayoutDescription(_FOUR_UP_TABLE)
            node.SetLayoutDescription(
                _FOUR_UP_TABLE, tall.replace('Size="300"', f'Size="{_TABLE_HEIGHT}"')
            )


def arrange(scene: slicer.vtkMRMLScene, *, comparing: bool, plots: int, table: bool) -> None:
    if (node := _working_node(scene)) is None:
        return
    with slicer.util.NodeModify(node):
        node.SetAttribute(_OWN_ID, str(_id(plots, table)))
        restore(scene)
        if comparing or plots:
            node.RemoveAllMaximizedViewNodes()
            node.SetViewArrangement(_OWN)
        else:
            node.SetViewArrangement(_FOUR_UP_TABLE if table else _FOUR_UP)


def release(scene: slicer.vtkMRMLScene) -> None:
    """Leave no empty plots or table on the screen, once their case has gone."""
    if (node := _working_node(scene)) is None or not node.GetAttribute(_OWN_ID):
        return
    with slicer.util.NodeModify(node):
        node.RemoveAttribute(_OWN_ID)
        node.SetLayoutDescription(_OWN, node.GetLayoutDescription(_CONVENTIONAL))
        if node.GetViewArrangement() in (_OWN, _FOUR_UP_TABLE):
            node.SetViewArrangement(_FOUR_UP)


def _working_node(scene: slicer.vtkMRMLScene) -> slicer.vtkMRMLLayoutNode | None:
    """None where nothing lays out views. A bare node would be saved, and open an empty window."""
    node = scene.GetFirstNodeByClass("vtkMRMLLayoutNode")
    return node if node and node.IsLayoutDescription(_OWN) else None


def _id(plots: int, table: bool) -> int:
    return _FIRST_ID + 2 * plots + table


def _description(plots: int, table: bool) -> str:
    slices = [_view("vtkMRMLSliceNode", tag) for tag in SLICE_VIEWS]
    if plots:
        charts = [_view("vtkMRMLPlotViewNode", tag) for tag in PLOT_VIEWS[:plots]]
        views = _layout("horizontal", _layout("vertical", *slices), _layout("vertical", *charts))
    else:
        lower = _layout("horizontal", slices[2], _view("vtkMRMLViewNode", "1"))
        views = _layout("vertical", _layout("horizontal", *slices[:2]), lower)
    if not table:
        return views
    return (
        f'<layout type="vertical" split="true"><item splitSize="500">{views}</item>'
        f'<item splitSize="{_TABLE_HEIGHT}">{_view("vtkMRMLTableViewNode", TABLE_VIEW)}</item>'
        "</layout>"
    )


def _layout(direction: str, *parts: str) -> str:
    return (
        f'<layout type="{direction}">{"".join(f"<item>{part}</item>" for part in parts)}</layout>'
    )


def _view(node_class: str, tag: str) -> str:
    label = tag[0] + tag[1:][-1:] * tag[-1].isdigit()
    return (
        f'<view class="{node_class}" singletontag="{tag}">'
        f'<property name="viewlabel" action="default">{label}</property></view>'
    )
