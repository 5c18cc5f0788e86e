"""Screen layouts: three slice views in a row, above any plots and the CNR table."""

from itertools import product

import slicer

SLICE_VIEWS = {"Red": "Axial", "Green": "Coronal", "Yellow": "Sagittal"}
PLOT_VIEWS = ("PlotView1", "PlotView2", "PlotView3")
TABLE_VIEW = "TableView1"
_FIRST_ID = 27340  # Saved scenes hold these numbers.


def register_layouts(scene: slicer.vtkMRMLScene) -> slicer.vtkMRMLLayoutNode:
    """A scene that was saved in one of these layouts needs it before it loads."""
    # Without a main window there is no layout node.
    kind = "vtkMRMLLayoutNode"
    node = scene.GetFirstNodeByClass(kind) or scene.AddNewNodeByClass(kind)
    for plots, table in product(range(len(PLOT_VIEWS) + 1), (False, True)):
        node.AddLayoutDescription(_id(plots, table), _description(plots, table))
    return node


def arrange(scene: slicer.vtkMRMLScene, *, in_a_row: bool, plots: int, table: bool) -> None:
    """Slicer's own layouts serve where they can, so the scene also opens without the extension."""
    node = register_layouts(scene)
    if in_a_row or plots:
        node.SetViewArrangement(_id(plots, table))
    elif table:
        node.SetViewArrangement(node.SlicerLayoutFourUpTableView)
    else:
        node.SetViewArrangement(node.SlicerLayoutFourUpView)


def _id(plots: int, table: bool) -> int:
    return _FIRST_ID + 2 * plots + table


def _description(plots: int, table: bool) -> str:
    rows = [
        (500, [_view("vtkMRMLSliceNode", tag) for tag in SLICE_VIEWS]),
        (300, [_view("vtkMRMLPlotViewNode", tag) for tag in PLOT_VIEWS[:plots]]),
        (150, [_view("vtkMRMLTableViewNode", TABLE_VIEW)] * table),
    ]
    items = "".join(
        f'<item splitSize="{height}"><layout type="horizontal">{"".join(views)}</layout></item>'
        for height, views in rows
        if views
    )
    return f'<layout type="vertical" split="true">{items}</layout>'


def _view(node_class: str, tag: str) -> str:
    label = tag[0] + tag[-1] * tag[-1].isdigit()
    return (
        f'<item><view class="{node_class}" singletontag="{tag}">'
        f'<property name="viewlabel" action="default">{label}</property></view></item>'
    )
