"""Scenes that are opened and closed, whether or not anyone has visited the panel."""

import slicer

from ARFIDisplacementLib.scene.nodes.observers import Observers
from ARFIDisplacementLib.scene.nodes.record import case_nodes
from ARFIDisplacementLib.scene.views import layout

from . import dependencies, session

_observers = Observers()


def watch() -> None:
    scene = slicer.mrmlScene
    _observers.watch_only(
        [(scene, scene.StartCloseEvent, layout.release), (scene, scene.EndImportEvent, _takeUp)]
    )
    _takeUp(scene)


def stopWatching() -> None:
    """The scene closes once more as it is destroyed, when Python can no longer answer."""
    _observers.watch_only([])


def _takeUp(scene: slicer.vtkMRMLScene) -> None:
    """Or the CNR table would keep its saved numbers while the segments are being edited."""
    layout.restore(scene)
    if case_nodes(scene) and dependencies.installed():
        session.current()
