"""All that a user does with a processed case, from the panel or the Python console."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import slicer

from ...core.errors import ArfiError
from ...core.region import Segment
from ...core.times import nearest_time
from ...core.volume import Volume
from ...result import Result
from ..nodes import lesions, mirror, placement
from ..nodes.archive import Archive
from ..nodes.record import MIRROR
from ..nodes.segments import find_segment
from ..views import plots, slices
from ..views.layout import SLICE_VIEWS
from .live import LiveCase


class Case(LiveCase):
    _looked_at_ras: tuple[float, ...] | None = None

    def take(self, archive: Archive, result: Result, volumes: Mapping[str, Volume]) -> None:
        """Show a finished run. A rerun keeps the slices, the segments and the transform."""
        is_rerun = self.has_result and slices.is_shown(self)
        with self._changing("table", "curves"):
            self.store(archive, result, volumes)
            if self.state.overlay not in volumes:
                self.update(overlay=result.full_name((*result.methods, "bmode")[0]))
            if len(result.times_ms) < 2:
                self.update(curves=False)
            if self.state.comparison and "difference" not in volumes:
                self.update(comparison="")
                is_rerun = False
        self._present(aim=not is_rerun)

    def choose_settings(self, **settings: Any) -> None:
        """Note fields of `Settings` for the next run, which checks them."""
        self.update(settings=self.state.settings | settings)

    def show(self, name: str | None = None) -> None:
        """Lay a method, or one of `result.names`, over B-mode in the three slice views.

        Without a name, the overlay stays, and the views are laid out and turned afresh.
        """
        overlay = self.result.full_name(name or self.state.overlay)
        self._switch(overlay=overlay, comparison="", aim=not name or bool(self.state.comparison))

    def compare(self, orientation: str = "Axial") -> None:
        """The CNN, Loupas and their difference side by side, linked and on one scale."""
        if orientation not in SLICE_VIEWS.values():
            raise ArfiError(f"The orientation is Axial, Coronal or Sagittal, not {orientation!r}.")
        if "difference" not in self.result.names:
            raise ArfiError(f"{self.name}: a comparison needs the method 'both'. Apply that first.")
        self._switch(overlay=slices.COMPARED[0], comparison=orientation, aim=True)

    def restore_views(self) -> None:
        """Show the case as it last was, after something else has used the views."""
        self._present(aim=not slices.is_shown(self))

    def set_drawings_visible(self, visible: bool) -> None:
        """Cases lie in the same place, so one's outlines would pass for another's."""
        with self._changing():
            for node in filter(None, map(self.get, ("segmentation", "point"))):
                node.SetDisplayVisibility(visible)
            if midline := self.get("midline"):
                midline.SetDisplayVisibility(visible and self.state.background == MIRROR)

    def set_opacity(self, opacity: float) -> None:
        self.update(opacity=min(max(float(opacity), 0.0), 1.0))
        if slices.is_shown(self):
            slices.show_opacity(self)

    def set_range(self, low: float, high: float) -> None:
        """The values at the ends of the overlay's colour scale."""
        if not low < high:
            raise ArfiError(f"The range must run from low to high, not from {low} to {high}.")
        with self._changing():
            slices.share_scale(self, self.state.overlay, (low, high))

    def set_time(self, time_ms: float) -> None:
        """Go to the nearest kept time. Volumes that are not on the screen follow afterwards."""
        times_ms = self.result.times_ms
        self.require_unedited()
        with self._changing("table", "plots"):
            self.update(time_ms=float(times_ms[nearest_time(times_ms, time_ms)]))
            if slices.is_shown(self):
                slices.show_layers(self)

    def pick_point(self) -> None:
        """Let clicks in the slice views choose the line to plot."""
        with self._changing():
            plots.start_picking(self)

    def plot_line(self, point_ras: Sequence[float] | None) -> None:
        """Plot the line through a point, as a click there does. None closes the plots."""
        with self._changing():
            if point_ras is None:
                self.remove("point")
            else:
                plots.point_node(self).AddControlPointWorld(*map(float, point_ras))
        self._plot()

    def plot_curves(self, shown: bool = True) -> None:
        """Plot each measured segment's mean displacement against time."""
        if shown and len(self.result.times_ms) < 2:
            raise ArfiError("A curve needs every time. Choose to keep all times, and apply again.")
        with self._changing("curves"):
            self.update(curves=shown)
        self._plot()

    def add_lesion(self) -> str:
        """Add an empty lesion, and a healthy segment if there is none. Gives the lesion's ID."""
        with self._changing("table", "curves"):
            return lesions.add_lesion(self)

    def add_segments(self, segments: Iterable[Segment]) -> None:
        """Add ready-made segments, such as those of `read_segmentation(path).segments`."""
        with self._changing("table", "curves"):
            for segment in segments:
                lesions.add_segment(self, segment)

    def use_segments(
        self,
        node: slicer.vtkMRMLSegmentationNode | None,
        lesions: Iterable[str] | None = None,
        background: str | None = None,
    ) -> None:
        """Measure existing segments, by name or ID. Those not given are told by their names."""
        lesion_ids = None if lesions is None else [find_segment(node, name) for name in lesions]
        background = background and find_segment(node, background)
        self.set_drawings_visible(False)
        self.set("segmentation", node)
        self._choose(lesions=lesion_ids, background=background)

    def use_lesions(self, lesions: Iterable[str]) -> None:
        self._choose(lesions=[find_segment(self.get("segmentation"), name) for name in lesions])

    def use_background(self, segment: str) -> None:
        if segment == MIRROR:
            self.mirror()
        else:
            self._choose(background=find_segment(self.get("segmentation"), segment))

    def mirror(self, midline_mm: float | None = None) -> None:
        """Measure each lesion against its mirror image. The midline starts at R = 0."""
        with self._changing():
            mirror.midline(self)
            if midline_mm is not None:
                mirror.set_offset_mm(self, midline_mm)
        self._choose(background=MIRROR)

    def segment_to_edit(self, segment: str | None = None) -> str:
        """A segment's ID. Without a name, the first lesion's, which is added if there is none."""
        if segment:
            return find_segment(self.get("segmentation"), segment)
        return next(iter(lesions.lesion_ids(self)), None) or self.add_lesion()

    def measure_in(self, slice_view: str | None) -> None:
        """Measure only the current slice of the Red, Green or Yellow view; None for all slices."""
        if slice_view and slice_view not in SLICE_VIEWS:
            raise ArfiError(f"The view is Red, Green or Yellow, not {slice_view!r}.")
        with self._changing("table"):
            self.update(slice_view=slice_view or "")

    def set_transform(self, transform: slicer.vtkMRMLTransformNode | None) -> None:
        """Move the volumes and what was drawn on them, as after registration to MRI."""
        with self._changing("table", "curves"):
            placement.move(self, transform)

    def _choose(self, **segments: Any) -> None:
        with self._changing("table", "curves"):
            self.update(**segments)
        self.set_drawings_visible(True)

    def _switch(self, *, overlay: str, comparison: str, aim: bool) -> None:
        point = slices.crossing_point(self, self._looked_at_ras) if slices.is_shown(self) else None
        self._looked_at_ras = point
        with self._changing("curves"):
            self.volume(overlay)
            self.update(overlay=overlay, comparison=comparison)
        self._present(aim=aim or point is None, point_ras=point)

    def _present(self, *, aim: bool, point_ras: tuple[float, ...] | None = None) -> None:
        with self._changing():
            slices.show_layers(self)
            if aim:
                slices.arrange(self)
                slices.aim(self, point_ras)
                self._stale.add("zoom")
