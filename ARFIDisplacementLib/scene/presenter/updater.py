"""Keeps a case up with the scene: edits, transforms and time steps reach all that it shows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import slicer
from vtkmodules.vtkCommonCore import vtkCommand

from ...contrast.gland import Gland
from ...core.arrays import Floats
from ..nodes import display, mirror, placement
from ..nodes.found import CLICK
from ..nodes.gland import gland_of
from ..nodes.layers import Layers
from ..nodes.observers import Observers, Watch
from ..nodes.record import nodes_of
from ..views import measurements, plots, slices, summary, table, three_d
from ..views.measurements import Measurement

_SEGMENT_EVENTS = (
    slicer.vtkSegmentation.SourceRepresentationModified,
    slicer.vtkSegmentation.SegmentAdded,
    slicer.vtkSegmentation.SegmentRemoved,
    slicer.vtkSegmentation.SegmentModified,
    slicer.vtkMRMLTransformableNode.TransformModifiedEvent,
)


class Updater:
    """Events only note what is out of date, and call `wake`. `catch_up` does the work.

    That can be the "table", the segments' "curves", the "plots", or the "zoom" of views whose
    new size Slicer only knows once it has laid them out.
    """

    def __init__(self, layers: Layers, wake: Callable[[], None]) -> None:
        self.layers, self.record = layers, layers.record
        self.measurements: list[Measurement] = []
        self.gland: Gland | None = None
        self.drawings_visible = True
        self._wake, self._observers, self._muted = wake, Observers(), False
        self._curves: dict[str, Floats] = {}
        self._fitted_px: list[tuple[int, ...]] = []
        self._stale = {"table", "curves", "plots"}
        self._watch()

    def close(self) -> None:
        self._observers.watch_only([])

    def catch_up(self) -> bool:
        """Do one short piece of outstanding work. False when there was none."""
        if not self.layers.has_result:
            self.measurements = []
            return False
        if "zoom" in self._stale:
            self._zoom()
        elif (outdated := self.layers.outdated()) and not any(
            map(self.layers.was_edited, self.layers.volumes)
        ):
            with self.changing():
                self.layers.volume(outdated[0])
        elif "table" in self._stale:
            self.measure()
        elif self._stale:
            self.plot()
        else:
            return False
        return True

    def measure(self) -> list[Measurement]:
        """CNR as of now, by lesion and method. The table node gets the same."""
        self._stale.discard("table")
        self.measurements = []
        with self.changing():
            had_table = self.record.get("summary")
            mirror.update_mirrors(self.layers)
            self.measurements = measurements.measure(
                self.layers,
                measurements.measured_quantity(self.layers),
                self.record.state.slice_view,
            )
            table.write_table(self.layers, self.measurements)
            summary.write_summary(self.layers, self.measurements)
            self.gland = gland_of(self.layers)
            lesions = measurements.lesion_regions(self.layers)
            three_d.update_models(self.layers, self.gland, list(lesions.values()))
            for model in self.record.with_prefix(three_d.MODELS).values():
                if not self.drawings_visible:
                    model.SetDisplayVisibility(False)
            if self.record.get("summary") != had_table and slices.is_shown(self.layers):
                slices.arrange(self.layers)
                if self.record.state.comparison:
                    self._stale.add("zoom")
        return self.measurements

    def _zoom(self) -> None:
        """Again and again, until the views have kept their sizes from one step to the next."""
        before, self._fitted_px = self._fitted_px, slices.sizes_px(self.record.scene)
        slices.fit(self.layers)
        if before == self._fitted_px:
            self._stale.discard("zoom")
            self._fitted_px = []

    def plot(self) -> None:
        stale, self._stale = self._stale, self._stale - {"curves", "plots"}
        with self.changing():
            if "curves" in stale:
                mirror.update_mirrors(self.layers)
                self._curves = (
                    plots.curves_of_segments(self.layers) if self.record.state.curves else {}
                )
            charts = self.record.with_prefix("chart.")
            plots.update_plots(self.layers, self._curves)
            now = self.record.with_prefix("chart.")
            if now != charts and slices.is_shown(self.layers):
                slices.arrange(self.layers)
                if not (now and charts):
                    self._stale.add("zoom")

    @contextmanager
    def changing(self, *stale: str) -> Iterator[None]:
        """Around the case's own changes to the scene, which are not to be taken for the user's."""
        was_muted, self._muted = self._muted, True
        try:
            yield
        finally:
            self._muted = was_muted
            self._stale.update(stale)
            self._watch()
            self._wake()

    def _watch(self) -> None:
        moved = slicer.vtkMRMLTransformableNode.TransformModifiedEvent
        point = slicer.vtkMRMLMarkupsNode
        watches: list[Watch] = [
            (self.record.node, vtkCommand.ModifiedEvent, self._on_state),
            (self.record.node, slicer.vtkMRMLNode.ReferenceRemovedEvent, self._on_edit),
            (self.record.get("midline"), point.PointModifiedEvent, self._on_edit),
            (self.record.get("midline"), vtkCommand.ModifiedEvent, self._on_edit),
            (self.record.get("point"), point.PointModifiedEvent, self._on_point),
            (self.record.get("point"), point.PointRemovedEvent, self._on_point),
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
            self._stale.update(stale)
            self._wake()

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
