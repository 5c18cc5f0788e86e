"""Outlining a case's lesions, and choosing what is measured in them."""

from collections.abc import Iterable, Sequence
from typing import Any

import slicer

from ...contrast.stiff_regions import StiffRegion
from ...core.errors import ArfiError
from ...core.region import Segment
from ..nodes import found, lesions, mirror, points
from ..nodes.record import MIRROR
from ..nodes.segments import find_segment
from ..views import slices, three_d
from ..views.layout import SLICE_VIEWS
from ..views.measurements import Measurement
from .case_base import CaseBase


class Measuring(CaseBase):
    def measure(self) -> list[Measurement]:
        """CNR as of now, by lesion and method. The table node gets the same."""
        return self.updater.measure()

    def add_lesion(self) -> str:
        """Add an empty lesion, and a healthy segment if there is none. Gives the lesion's ID."""
        with self.updater.changing("table", "curves"):
            return lesions.add_lesion(self.layers)

    def add_segments(self, segments: Iterable[Segment]) -> None:
        """Add ready-made segments, such as those of `read_segmentation(path).segments`."""
        with self.updater.changing("table", "curves"):
            for segment in segments:
                lesions.add_segment(self.layers, segment)

    def add_stiff_regions(self, regions: Sequence[StiffRegion]) -> None:
        """Add those that are not outlined yet, and go to the first.

        If no lesion has a background, they are measured against their mirror images.
        """
        with self.updater.changing("table", "curves"):
            added = found.add_regions(self.layers, [each.segment for each in regions])
        self.search = len(regions), len(added)
        if added:
            has_midline = self.result.fan.orientation_known or self.gland
            pairs = lesions.pairs(self.layers).values()
            if has_midline and all(isinstance(each, ArfiError) for each in pairs):
                self.mirror()
            self.go_to(added[0])

    def go_to(self, segment: str) -> None:
        """Slice through a segment, given by name or ID. An empty one leaves the views alone."""
        region = lesions.region_of(self.layers, find_segment(self.get("segmentation"), segment))
        if region.mask.any():
            self._looked_at_ras = points.in_world(self.layers, region.central_point_ras)
            slices.jump(self.layers, self._looked_at_ras)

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
        self.record.set("segmentation", node)
        self.search = None
        self._choose(lesions=lesion_ids, background=background)

    def use_lesions(self, lesions: Iterable[str]) -> None:
        self._choose(
            lesions=[find_segment(self.record.get("segmentation"), name) for name in lesions]
        )

    def use_background(self, segment: str | None) -> None:
        """None pairs by name: "Healthy 2" with "Lesion 2"."""
        if segment == MIRROR:
            self.mirror()
        else:
            self._choose(
                background=segment and find_segment(self.record.get("segmentation"), segment)
            )

    def mirror(self, midline_mm: float | None = None) -> None:
        """Measure each lesion against its mirror image, in the gland's midline, or else R = 0."""
        with self.updater.changing():
            mirror.midline(self.layers)
            if midline_mm is not None:
                mirror.set_offset_mm(self.layers, midline_mm)
        self._choose(background=MIRROR)

    def segment_to_edit(self, segment: str | None = None) -> str:
        """A segment's ID. Without a name, the first lesion's, which is added if there is none."""
        if segment:
            return find_segment(self.record.get("segmentation"), segment)
        return next(iter(lesions.lesion_ids(self.layers)), None) or self.add_lesion()

    def measure_in(self, slice_view: str | None) -> None:
        """Measure only the current slice of the Red, Green or Yellow view; None for all slices."""
        if slice_view and slice_view not in SLICE_VIEWS:
            raise ArfiError(f"The view is Red, Green or Yellow, not {slice_view!r}.")
        with self.updater.changing("table"):
            self.record.update(slice_view=slice_view or "")

    def measure_quantity(self, quantity: str) -> None:
        """Measure another quantity than "displacement", such as "peak" or "normalized"."""
        self.result.measurable_keys(quantity)
        with self.updater.changing("table"):
            self.record.update(quantity=quantity)

    def set_drawings_visible(self, visible: bool) -> None:
        """Cases lie in the same place, so one's outlines would pass for another's."""
        with self.updater.changing():
            for node in filter(None, map(self.record.get, ("segmentation", "point"))):
                node.SetDisplayVisibility(visible)
            self.updater.drawings_visible = visible
            for model in self.record.with_prefix(three_d.MODELS).values():
                model.SetDisplayVisibility(visible)
            if midline := self.record.get("midline"):
                midline.SetDisplayVisibility(visible and self.state.background == MIRROR)

    def _choose(self, **segments: Any) -> None:
        with self.updater.changing("table", "curves"):
            self.record.update(**segments)
        self.set_drawings_visible(True)
