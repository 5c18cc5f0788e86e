"""Files and folders that are dropped on Slicer, or chosen in Add Data."""

from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _
from vtkmodules.vtkCommonCore import vtkCommand

from ARFIDisplacementLib import formats
from ARFIDisplacementLib.core.errors import ArfiError

from . import session
from .logic import ConsoleLogic
from .navigation import showModule

# Slicer gives any .h5 file to its transform reader, with a confidence just over 0.5.
_CONFIDENCE = 0.8


def nameFilter() -> str:
    patterns = " ".join(f"*{suffix}" for suffix in formats.suffixes())
    return _("ARFI case") + f" ({patterns})"


def isCase(path: Path) -> bool:
    return path.name == "result.h5" or (path / "result.h5").exists() or formats.can_read(path)


def _openInPanel(path: str) -> None:
    """Through the panel where there is one, since the file may need options typed in."""
    if slicer.util.mainWindow():
        showModule("ARFIDisplacement")
        slicer.util.getModuleWidget("ARFIDisplacement").panel.open(path)
    else:
        ConsoleLogic().load(path, wait=False)


class FileReader:
    def __init__(self, parent: Any) -> None:
        self.parent = parent

    def description(self) -> str:
        return _("ARFI case")

    def fileType(self) -> str:
        return "ARFICase"

    def extensions(self) -> list[str]:
        return [nameFilter()]

    def canLoadFileConfidence(self, filePath: str) -> float:
        path = Path(filePath)
        return _CONFIDENCE if path.suffix.lower() in formats.suffixes() and isCase(path) else 0.0

    def load(self, properties: dict[str, Any]) -> bool:
        try:
            _openInPanel(properties["fileName"])
            case = ConsoleLogic().wait()
        except ArfiError as error:
            self.parent.userMessages().AddMessage(vtkCommand.ErrorEvent, str(error))
            return False
        self.parent.loadedNodes = [case.node.GetID()] if case else []
        return True


class FolderDrop:
    """Without this, Slicer would offer a sweep's hundreds of files one by one."""

    def __init__(self, parent: Any) -> None:
        self.parent = parent
        parent.fileType = "ARFIFolder"
        parent.description = _("Open the folder as an ARFI case")
        parent.action = slicer.qSlicerFileDialog.Read
        self._folders: list[Path] = []

    def isMimeDataAccepted(self) -> None:
        """Notes the folders: by the time that a reader is chosen, the drag's data may be gone."""
        names = filter(None, (url.toLocalFile() for url in self.parent.mimeData().urls()))
        self._folders = [path for path in map(Path, names) if path.is_dir() and isCase(path)]
        self.parent.acceptMimeData(bool(self._folders))

    def dropEvent(self) -> None:
        with session.errorsShown():
            for folder in self._folders:
                _openInPanel(str(folder))

    def execDialog(self) -> bool:
        return True
