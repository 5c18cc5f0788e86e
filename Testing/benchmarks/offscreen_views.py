"""A scene's layout as a Qt widget, for pictures. It needs OpenGL, for which OSMesa will do.

Slices, outlines, markups and legends are drawn by Slicer's own code, and plots by the VTK charts
that Slicer uses. The frames around them and the table are plain Qt.
"""

from xml.etree import ElementTree

import slicer
import vtkmodules.vtkRenderingContextOpenGL2
import vtkmodules.vtkRenderingFreeType
import vtkmodules.vtkRenderingOpenGL2  # noqa: F401 (these three register what draws)
from PySide6.QtGui import QColor, QImage, QPixmap
from PySide6.QtWidgets import (
    QBoxLayout,
    QLabel,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkChartsCore import vtkAxis, vtkChartXY
from vtkmodules.vtkRenderingContext2D import vtkContextActor
from vtkmodules.vtkRenderingCore import (
    vtkActor2D,
    vtkImageMapper,
    vtkRenderer,
    vtkRenderWindow,
    vtkRenderWindowInteractor,
    vtkWindowToImageFilter,
)

from ..scene.phantom import table_of

_MANAGERS = (
    "vtkMRMLColorLegendDisplayableManager",
    "vtkMRMLMarkupsDisplayableManager",
    "vtkMRMLSegmentationsDisplayableManager2D",
)


class Views(QWidget):
    """Show it, so that the views have their sizes. Then call `resize_slices` and `draw`."""

    def __init__(self, application):
        super().__init__()
        self.application, self.scene = application, application.GetMRMLScene()
        self.canvases = {}
        node = self.scene.GetFirstNodeByClass("vtkMRMLLayoutNode")
        self.setLayout(self._box(ElementTree.fromstring(node.GetCurrentLayoutDescription())))

    def resize_slices(self):
        for node, canvas in self.canvases.items():
            if logic := node.IsA("vtkMRMLSliceNode") and self.application.GetSliceLogic(node):
                logic.ResizeSliceNode(canvas.width(), canvas.height())

    def draw(self):
        for node, canvas in self.canvases.items():
            renderer, window = vtkRenderer(), vtkRenderWindow(off_screen_rendering=True)
            window.SetSize(canvas.width(), canvas.height())
            window.AddRenderer(renderer)
            interactor = vtkRenderWindowInteractor(render_window=window)
            fill = self._fill_slice if node.IsA("vtkMRMLSliceNode") else _fill_plot
            drawn = fill(node, renderer)
            canvas.setPixmap(_pixmap(window))
            del drawn, interactor

    def _box(self, element):
        is_row = element.get("type") == "horizontal"
        box = QBoxLayout(QBoxLayout.LeftToRight if is_row else QBoxLayout.TopToBottom, spacing=3)
        box.setContentsMargins(0, 0, 0, 0)
        for item in element:
            (child,), stretch = item, int(item.get("splitSize", 1))
            box.addLayout(self._box(child) if child.tag == "layout" else self._view(child), stretch)
        return box

    def _view(self, element):
        node = self.scene.GetSingletonNode(element.get("singletontag"), element.get("class"))
        box, title = QBoxLayout(QBoxLayout.TopToBottom, spacing=0), node.GetLayoutLabel()
        body = QLabel(styleSheet="background: #c1c3e8")
        if node.IsA("vtkMRMLSliceNode"):
            overlay = self.application.GetSliceLogic(node).GetForegroundLayer().GetVolumeNode()
            title += f"  {node.GetOrientation()}: {overlay.GetName()}"
        if node.IsA("vtkMRMLTableViewNode"):
            body = _table(node.GetTableNode())
        elif not node.IsA("vtkMRMLViewNode"):
            self.canvases[node] = body
        colour = QColor.fromRgbF(*node.GetLayoutColor()).name()
        header = QLabel(title, styleSheet=f"background: {colour}; padding: 2px")
        header.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Fixed)
        body.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Ignored)
        box.addWidget(header)
        box.addWidget(body)
        return box

    def _fill_slice(self, node, renderer):
        mapper = vtkImageMapper(color_window=255, color_level=127.5)
        mapper.SetInputConnection(self.application.GetSliceLogic(node).GetImageDataConnection())
        image = vtkActor2D(mapper=mapper)
        image.GetProperty().SetDisplayLocationToBackground()
        renderer.AddViewProp(image)
        factory = slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance()
        factory.SetMRMLApplicationLogic(self.application)
        for name in _MANAGERS:
            if not factory.IsDisplayableManagerRegistered(name):
                factory.RegisterDisplayableManager(name)
        managers = factory.InstantiateDisplayableManagers(renderer)
        managers.SetMRMLDisplayableNode(node)
        # A view that is made after the legends only finds them when a layer is said to change.
        layers = self.application.GetSliceLogic(node).GetSliceCompositeNode()
        layers.SetInteractionFlags(layers.ForegroundVolumeFlag)
        layers.Modified()
        layers.SetInteractionFlags(0)
        return managers


def _fill_plot(view, renderer):
    node, chart, actor = view.GetPlotChartNode(), vtkChartXY(), vtkContextActor()
    chart.SetTitle(node.GetTitle())
    chart.SetShowLegend(node.GetLegendVisibility())
    chart.GetLegend().SetLabelSize(node.GetLegendFontSize())
    chart.GetAxis(vtkAxis.BOTTOM).SetTitle(node.GetXAxisTitle())
    chart.GetAxis(vtkAxis.LEFT).SetTitle(node.GetYAxisTitle())
    for series in map(node.GetNthPlotSeriesNode, range(node.GetNumberOfPlotSeriesNodes())):
        plot, table = chart.AddPlot(chart.LINE), series.GetTableNode().GetTable()
        plot.SetInputData(table, series.GetXColumnName(), series.GetYColumnName())
        plot.SetColorF(*series.GetColor())
        plot.SetWidth(series.GetLineWidth())
    actor.GetScene().AddItem(chart)
    actor.GetScene().SetRenderer(renderer)
    renderer.AddViewProp(actor)
    renderer.SetBackground(1, 1, 1)


def _table(node):
    columns = table_of(node)
    widget = QTableWidget(node.GetNumberOfRows(), len(columns))
    widget.setHorizontalHeaderLabels(list(columns))
    for column, values in enumerate(columns.values()):
        for row, value in enumerate(values):
            text = value if isinstance(value, str) else f"{value:g}"
            widget.setItem(row, column, QTableWidgetItem(text))
    widget.resizeColumnsToContents()
    return widget


def _pixmap(window):
    window.Render()
    width, height = window.GetSize()
    image = vtkWindowToImageFilter(input=window, read_front_buffer=False)
    image.Update()
    rgb = vtk_to_numpy(image.GetOutput().GetPointData().GetScalars()).reshape(height, width, 3)
    rows = rgb[::-1].tobytes()
    return QPixmap.fromImage(QImage(rows, width, height, 3 * width, QImage.Format_RGB888).copy())
