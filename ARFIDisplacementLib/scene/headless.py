"""A working MRML scene without the desktop application, through slicer-core."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import slicer
from vtkmodules.vtkCommonCore import vtkCollection

from .views import layout

# Each registers its module's node classes, without which a saved scene does not load.
_MODULE_LOGICS = {
    "Colors": slicer.vtkSlicerColorLogic,
    "Markups": slicer.vtkSlicerMarkupsLogic,
    "Segmentations": slicer.vtkSlicerSegmentationsModuleLogic,
    "Volumes": slicer.vtkSlicerVolumesLogic,
}


@contextmanager
def headless_application() -> Iterator[slicer.vtkSlicerApplicationLogic]:
    """Slicer's logic, with three slice views. `GetMRMLScene()` reads and writes `.mrb` files."""
    with TemporaryDirectory(prefix="arfi-scene-") as scratch:
        scene = slicer.vtkMRMLScene()
        cache, files = slicer.vtkCacheManager(), slicer.vtkDataIOManager()
        cache.SetRemoteCacheDirectory(scratch)
        files.SetCacheManager(cache)
        scene.SetCacheManager(cache)
        scene.SetDataIOManager(files)

        application = slicer.vtkSlicerApplicationLogic()
        application.SetHomeDirectory(scratch)
        application.SetShareDirectory("share")
        Path(scratch, "share", "ColorFiles").mkdir(parents=True)  # Missed with a warning.
        application.SetMRMLScene(scene)
        application.SetSliceLogics(vtkCollection())
        logics = {module: logic_class() for module, logic_class in _MODULE_LOGICS.items()}
        for module, logic in logics.items():
            application.SetModuleLogic(module, logic)
        slice_logics = {view: slicer.vtkMRMLSliceLogic() for view in layout.SLICE_VIEWS}
        for logic in [*logics.values(), *slice_logics.values()]:
            logic.SetMRMLApplicationLogic(application)
            logic.SetMRMLScene(scene)
        try:
            with layout.without_a_window(scene):
                for view, logic in slice_logics.items():
                    logic.SetSliceNode(scene.GetSingletonNode(view, "vtkMRMLSliceNode"))
                    application.GetSliceLogics().AddItem(logic)
                yield application
        finally:
            # These hold bare pointers to nodes, and have to let go first.
            for logic in slice_logics.values():
                logic.SetMRMLScene(None)
            scene.Clear(True)
