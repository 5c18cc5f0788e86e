"""Slicer's and CTK's Qt classes, with only the properties and slots that their headers declare."""

import slicer
from PySide6.QtCore import Property, QObject, Signal, Slot
from PySide6.QtUiTools import QUiLoader
from PySide6.QtWidgets import (
    QApplication,
    QMessageBox,
    QScrollArea,
    QSizePolicy,
    QStatusBar,
    QWidget,
)

_HEADER_PX = 26


def stored(kind, name, default=None):
    """A read-write Q_PROPERTY."""
    return Property(
        kind,
        lambda self: vars(self).get(f"_{name}", default),
        lambda self, value: vars(self).update({f"_{name}": value}),
    )


class ctkCollapsibleButton(QWidget):
    text = stored(str, "text", "")

    def __init__(self, parent):
        super().__init__(parent)
        self.setContentsMargins(0, _HEADER_PX, 0, 0)
        self.setSizePolicy(QSizePolicy.Minimum, QSizePolicy.Preferred)

    collapsed = Property(
        bool,
        lambda self: self.maximumHeight() == _HEADER_PX,
        lambda self, collapsed: self.setMaximumHeight(_HEADER_PX if collapsed else 2**24 - 1),
    )


class UiLoader(QUiLoader):
    def createWidget(self, class_name, parent=None, name=""):
        if class_name != "ctkCollapsibleButton":
            return super().createWidget(class_name, parent, name)
        widget = ctkCollapsibleButton(parent)
        widget.setObjectName(name)
        return widget


def message_box_class(messages):
    class ctkMessageBox(QMessageBox):
        @Slot()
        def exec_(self):
            messages.append(self.text())

    return ctkMessageBox


def file_dialog_class(answers):
    """Its static methods give one path, where PySide's give a tuple."""

    class QFileDialog:
        @staticmethod
        def getOpenFileName(parent, caption="", start="", filters=""):
            return str(answers.pop(0))

        getSaveFileName = getExistingDirectory = getOpenFileName

    return QFileDialog


def desktop_services_class(opened):
    class QDesktopServices:
        openUrl = staticmethod(lambda url: opened.append(url.toLocalFile()))

    return QDesktopServices


class Application(QObject):
    """qSlicerApplication, with its module manager."""

    startupCompleted, aboutToQuit = Signal(), Signal()
    applicationName = stored(str, "applicationName", "Slicer")
    cachePath = stored(str, "cachePath")

    def __init__(self, has_window):
        super().__init__()
        self.window = MainWindow(self) if has_window else None
        self.modules, self.loading_boxes, self.testing = {}, [], False

    @Slot()
    def processEvents(self):
        QApplication.processEvents()

    @Slot()
    def testingEnabled(self):
        return self.testing

    @Slot()
    def topLevelWidgets(self):
        return [*self.loading_boxes, *filter(None, [self.window])]

    @Slot()
    def layoutManager(self):
        return self.window

    @Slot()
    def moduleManager(self):
        return self

    @Slot(str)
    def module(self, name):
        return self.modules[name]


class qSlicerModulePanel(QWidget):
    pass


class MainWindow(QWidget):
    """qSlicerMainWindow, with its module selector. All modules share one scroll bar."""

    def __init__(self, application):
        super().__init__(objectName="qSlicerMainWindow")
        self.application, self.selected = application, None
        self.scroll_bar = QScrollArea(qSlicerModulePanel(self)).verticalScrollBar()
        self.scroll_bar.setMaximum(1000)
        self.status_bar = QStatusBar(self)

    @Slot()
    def statusBar(self):
        return self.status_bar

    @Slot()
    def moduleSelector(self):
        return self

    @Slot(str)
    def selectModule(self, name):
        self.application.modules[name].widgetRepresentation()
        self.selected = name


class Module(QObject):
    """qSlicerScriptedLoadableModule. Its widget is made at first use."""

    title = stored(str, "title")
    helpText = stored(str, "helpText")
    acknowledgementText = stored(str, "acknowledgementText")
    categories = stored("QStringList", "categories")
    contributors = stored("QStringList", "contributors")
    dependencies = stored("QStringList", "dependencies")

    def __init__(self, make_widget):
        super().__init__()
        self.make_widget, self.widget = make_widget, None

    @Slot()
    def widgetRepresentation(self):
        self.widget = self.widget or self.make_widget()
        return self.widget


class SegmentEditor(QObject):
    """qMRMLSegmentEditorWidget, and the module widget that holds it."""

    def __init__(self):
        super().__init__()
        self.segmentation = self.source = self.segment_id = self.effect = None

    @Slot(object)
    def setSegmentationNode(self, node):
        if node != self.segmentation:
            self.segmentation, self.effect = node, None
            for composite in slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode"):
                composite.SetLabelVolumeID(None)

    @Slot(object)
    def setSourceVolumeNode(self, node):
        self.source = node

    @Slot(str)
    def setCurrentSegmentID(self, segment_id):
        self.segment_id = segment_id

    @Slot(str)
    def setActiveEffectByName(self, name):
        self.effect = name


class FileReader(QObject):
    """qSlicerScriptedFileReader."""

    loadedNodes = stored("QStringList", "loadedNodes", [])

    def __init__(self):
        super().__init__()
        self.messages = slicer.vtkMRMLMessageCollection()

    @Slot()
    def userMessages(self):
        return self.messages


class FileDialog(QObject):
    """qSlicerScriptedFileDialog."""

    Read = 0
    fileType = stored(str, "fileType")
    description = stored(str, "description")
    action = stored(int, "action")

    def __init__(self, mime_data):
        super().__init__()
        self.mime_data, self.accepted = mime_data, False

    @Slot()
    def mimeData(self):
        return self.mime_data

    @Slot(bool)
    def acceptMimeData(self, accepted):
        self.accepted = accepted
