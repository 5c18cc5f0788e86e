"""Noticing what the user does to a case's nodes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import slicer
from vtkmodules.vtkCommonCore import vtkCommand

from ..nodes import display, placement
from ..nodes.layers import Layers
from ..nodes.observers import Observers, Watch
from ..nodes.points import CLICK, PLOTTED
from ..nodes.record import nodes_of
from ..views import slices

_SEGMENT_EVENTS = (
    slicer.vtkSegmentation.SourceRepresentationModified,
    slicer.vtkSegmentation.SegmentAdded,
    slicer.vtkSegmentation.SegmentRemoved,
    slicer.vtkSegmentation.SegmentModified,
    slicer.vtkMRMLTransformableNode.TransformModifiedEvent,
)


class Watcher:
    """Tells `outdate` which parts of the display an event has made stale."""

    def __init__(self, layers: Layers, outdate: Callable[[tuple[str, ...]], None]) -> None:
        self.layers, self.record, self._outdate = layers, layers.record, outdate
        self._observers, self._muted = Observers(), False
        self._watch()

    def close(self) -> None:
        self._observers.watch_only([])

    @contextmanager
    def changing(self, *stale: str) -> Iterator[None]:
        """Around the case's own changes to the scene, which are not to be taken for the user's."""
        was_muted, self._muted = self._muted, True
        try:
            yield
        finally:
            self._muted = was_muted
            self._watch()
            self._outdate(stale)

    def _watch(self) -> None:
        moved = slicer.vtkMRMLTransformableNode.TransformModifiedEvent
        point = slicer.vtkMRMLMarkupsNode
        watches: list[Watch] = [
            (self.record.node, vtkCommand.ModifiedEvent, self._on_state),
            (self.record.node, slicer.vtkMRMLNode.ReferenceRemovedEvent, self._on_edit),
            (self.record.get("midline"), point.PointModifiedEvent, self._on_edit),
            (self.record.get("midline"), vtkCommand.ModifiedEvent, self._on_edit),
            (self.record.get(PLOTTED), point.PointModifiedEvent, self._on_point),
            (self.record.get(PLOTTED), point.PointRemovedEvent, self._on_point),
            (self.record.get(CLICK), point.PointPositionDefinedEvent, self._on_state),
            *((self.record.get("segmentation"), event, self._on_edit) for event in _SEGMENT_EVENTS),
        ]
        for node in self.layers.volumes.values():
            watches.append((node, moved, self._on_move))
            watches.append((node, node.ImageDataModifiedEvent, self._on_edit))
            watches.append((node, node.DisplayModifiedEvent, self._on_display))
        for composite in nodes_of(self.record.scene, "vtkMRMLSliceCompositeNode"):
            watches.append((composite, vtkCommand.ModifiedEvent, self._on_layers))
        if view := self.record.state.slice_view:
            slice_node = slices.slice_node(self.record.scene, view)
            watches.append((slice_node, vtkCommand.ModifiedEvent, self._on_scroll))
        self._observers.watch_only(watches)

    @property
    def _listening(self) -> bool:
        return not (self._muted or self.record.scene.IsClosing() or self.record.scene.IsImporting())

    def _note(self, *stale: str) -> None:
        if self._listening:
            self._outdate(stale)

    def _on_state(self, _: slicer.vtkMRMLNode) -> None:
        self._note()

    def _on_edit(self, _: slicer.vtkMRMLNode) -> None:
        self._note("table", "curves")

    def _on_scroll(self, _: slicer.vtkMRMLNode) -> None:
        self._note("table")

    def _on_point(self, _: slicer.vtkMRMLNode) -> None:
        self._note("plots")

    def _on_layers(self, composite: slicer.vtkMRMLSliceCompositeNode) -> None:
        if self._listening:
            slices.keep_tint(self.layers, composite)

    def _on_move(self, node: slicer.vtkMRMLScalarVolumeNode) -> None:
        if self._listening and node.GetScene():
            with self.changing("table", "curves"):
                placement.follow(self.layers, node)

    def _on_display(self, node: slicer.vtkMRMLScalarVolumeNode) -> None:
        """Dragging window and level in one view must not leave the methods on two scales."""
        name = next((name for name, each in self.layers.volumes.items() if each == node), None)
        if self._listening and name and node.GetDisplayNode():
            with self.changing():
                slices.share_scale(self.layers, name, display.limits_of(node))
