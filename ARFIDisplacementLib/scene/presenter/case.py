"""All that a user does with a processed case, from the panel or the Python console."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import slicer

from ...contrast.gland import Gland
from ...contrast.stiff_regions import StiffRegion
from ...core.errors import ArfiError
from ...core.quantities import BMODE, CORRECTED, DIFFERENCE, DISPLACEMENT, SHEAR_WAVE_SPEED
from ...core.region import Segment, region_on
from ...core.settings import MethodFunction, Settings
from ...core.times import nearest_time
from ...core.volume import Volume
from ...result import Result
from ..nodes import beside, found, lesions, mirror, placement
from ..nodes.archive import Archive
from ..nodes.gland import gland_of
from ..nodes.layers import Layers
from ..nodes.record import MIRROR, Record, State
from ..nodes.segments import find_segment
from ..views import plots, slices, three_d
from ..views.layout import SLICE_VIEWS
from ..views.table import Measurement
from .updater import Updater


def _check_orientation(orientation: str) -> None:
    if orientation not in SLICE_VIEWS.values():
        raise ArfiError(f"The orientation is Axial, Coronal or Sagittal, not {orientation!r}.")


class Case:
    """One acquisition in the scene.

    `record` holds its choices, `layers` its volumes, and `updater` keeps what it shows up to date.
    """

    def __init__(
        self, node: slicer.vtkMRMLScriptedModuleNode, wake: Callable[[], None] = lambda: None
    ) -> None:
        self.node, self.record = node, Record(node)
        self.layers = Layers(self.record)
        self.updater = Updater(self.layers, wake)
        self.search: tuple[int, int] | None = None
        """How many stiff regions the last search found, and how many of those were new."""
        self._looked_at_ras: tuple[float, ...] | None = None
        self._functions: dict[str, MethodFunction] = {}  # A saved scene never holds code.

    def __repr__(self) -> str:
        return f"<Case {self.name!r}>"

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def state(self) -> State:
        return self.record.state

    @property
    def result(self) -> Result:
        return self.layers.result

    @property
    def gland(self) -> Gland | None:
        """As the segment named "Prostate", or the zones, outline it now."""
        return gland_of(self.layers)

    def get(self, role: str) -> Any:
        """The node with a role such as "segmentation" or "table", or None."""
        return self.record.get(role)

    def volume(self, name: str) -> slicer.vtkMRMLScalarVolumeNode:
        """The node of one of `result.names`, or of a method's displacement, at the time shown."""
        with self.updater.changing():
            return self.layers.volume(name)

    def measure(self) -> list[Measurement]:
        """CNR as of now, by lesion and method. The table node gets the same."""
        return self.updater.measure()

    def set_result(self, archive: Archive, result: Result, volumes: Mapping[str, Volume]) -> None:
        """Show a finished run. A rerun keeps the slices, the segments and the transform."""
        is_rerun = self.layers.has_result and slices.is_shown(self.layers)
        with self.updater.changing("table", "curves"):
            self.layers.set_result(archive, result, volumes)
            self.search = None
            if self.state.overlay not in volumes:
                self.record.update(overlay=result.key((*result.methods, BMODE.name)[0]).name)
            if len(result.times_ms) < 2:
                self.record.update(curves=False)
            if self.state.comparison and not self.state.beside and DIFFERENCE.name not in volumes:
                self.record.update(comparison="")
                is_rerun = False
        self._present(aim=not is_rerun)

    def choose_settings(self, **settings: Any) -> None:
        """Note fields of `Settings` for the next run, which checks them."""
        self.record.update(settings=self.state.settings | settings)

    def next_settings(self, **changes: Any) -> Settings:
        """Those of the next run. The case remembers the user's functions until it is closed."""
        settings = Settings().changed(**self.state.settings | changes)
        self._functions |= settings.functions
        if self._functions.keys() & set(settings.methods):
            return settings.changed(method=[self._functions.get(m, m) for m in settings.methods])
        return settings

    def show(self, name: str | None = None) -> None:
        """Lay a method, or one of `result.names`, over B-mode in the three slice views.

        Without a name, the overlay stays, and the views are laid out and turned afresh.
        """
        overlay = self.result.key(name or self.state.overlay).name
        if name and self.state.beside:
            self._switch(overlay=overlay, comparison=self.state.comparison, aim=False, beside=True)
        else:
            aim = not name or bool(self.state.comparison)
            self._switch(overlay=overlay, comparison="", aim=aim)

    def show_corrected(self, corrected: bool = True) -> None:
        """Show the overlay's method with the focal gain divided out, or else in µm."""
        method = self.result.key(self.state.overlay).method
        key = self.result.keys_of(CORRECTED if corrected else DISPLACEMENT)[0]
        self.show(key._replace(method=method if method in self.result.methods else key.method).name)

    def show_beside(
        self, volume: slicer.vtkMRMLScalarVolumeNode | None, orientation: str = "Axial"
    ) -> None:
        """The overlay, another volume such as MRI, and B-mode, side by side and linked.

        The volume lies where its transforms put it, and is in the report too. None ends this.
        """
        _check_orientation(orientation)
        if volume is not None and volume not in beside.candidates(self.layers):
            raise ArfiError("Choose a volume from elsewhere, with one value in each voxel.")
        self.record.set(beside.BESIDE, volume)
        comparison = orientation if volume else ""
        self._switch(
            overlay=self.state.overlay, comparison=comparison, aim=True, beside=bool(volume)
        )

    def compare(self, orientation: str = "Axial", methods: Sequence[str] | None = None) -> None:
        """Two methods and their difference side by side, linked and on one scale.

        Without `methods`, those that were compared last, or else the result's first two.
        """
        _check_orientation(orientation)
        if len(self.result.methods) < 2:
            raise ArfiError(
                f"{self.name}: a comparison needs two methods, such as 'both'. Apply that first."
            )
        first, second = self._two_methods(self.layers.compared if methods is None else methods)
        with self.updater.changing("table"):
            self.record.update(compared=[first, second])
        self._switch(overlay=self.result.key(first).name, comparison=orientation, aim=True)

    def show_shear_waves(self, orientation: str = "Axial") -> None:
        """Displacement, shear-wave speed and its quality side by side, and linked."""
        _check_orientation(orientation)
        self._switch(
            overlay=self.result.key(SHEAR_WAVE_SPEED).name, comparison=orientation, aim=True
        )

    def restore_views(self) -> None:
        """Show the case as it last was, after something else has used the views."""
        self._present(aim=not slices.is_shown(self.layers))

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

    def set_opacity(self, opacity: float) -> None:
        self.record.update(opacity=min(max(float(opacity), 0.0), 1.0))
        if slices.is_shown(self.layers):
            slices.show_opacity(self.layers)

    def set_range(self, low: float, high: float) -> None:
        """The values at the ends of the overlay's colour scale."""
        if not low < high:
            raise ArfiError(f"The range must run from low to high, not from {low} to {high}.")
        with self.updater.changing():
            slices.share_scale(self.layers, self.state.overlay, (low, high))

    def set_time(self, time_ms: float) -> None:
        """Go to the nearest kept time. Volumes that are not on the screen follow afterwards."""
        times_ms = self.result.times_ms
        self.layers.require_unedited(reread=True)
        with self.updater.changing("table", "plots"):
            self.record.update(time_ms=float(times_ms[nearest_time(times_ms, time_ms)]))
            if slices.is_shown(self.layers):
                slices.show_layers(self.layers)

    def pick_point(self) -> None:
        """Let clicks in the slice views choose the line to plot."""
        with self.updater.changing():
            plots.start_picking(self.layers)

    def plot_line(self, point_ras: Sequence[float] | None) -> None:
        """Plot the line through a point, as a click there does. None closes the plots."""
        with self.updater.changing():
            if point_ras is None:
                self.record.remove("point")
            else:
                plots.point_node(self.layers).AddControlPointWorld(*map(float, point_ras))
        self.updater.plot()

    def plot_curves(self, shown: bool = True) -> None:
        """Plot each measured segment's mean displacement against time."""
        if shown and len(self.result.times_ms) < 2:
            raise ArfiError("A curve needs every time. Choose to keep all times, and apply again.")
        with self.updater.changing("curves"):
            self.record.update(curves=shown)
        self.updater.plot()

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

    def pick_stiff_region(self) -> None:
        """Let the next click in a slice view outline the stiff region under it."""
        with self.updater.changing():
            plots.start_placing(self.layers, found.click_node(self.layers), repeatedly=False)

    def go_to(self, segment: str) -> None:
        """Slice through a segment, given by name or ID. An empty one leaves the views alone."""
        segment_id, grid = find_segment(self.get("segmentation"), segment), self.result.grid
        region = region_on(
            lesions.in_result_frame(self.layers, segment_id), grid.shape, grid.ijk_to_ras
        )
        if region.mask.any():
            self._looked_at_ras = found.in_world(self.layers, region.central_point_ras.tolist())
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

    def set_transform(self, transform: slicer.vtkMRMLTransformNode | None) -> None:
        """Move the volumes and what was drawn on them, as after registration to MRI."""
        with self.updater.changing("table", "curves"):
            placement.move(self.layers, transform)

    def _two_methods(self, methods: Sequence[str]) -> Sequence[str]:
        if len(methods) != 2 or len(set(methods) & set(self.result.methods)) != 2:
            raise ArfiError(f"Compare two of {', '.join(self.result.methods)}, not {methods}.")
        return methods

    def _choose(self, **segments: Any) -> None:
        with self.updater.changing("table", "curves"):
            self.record.update(**segments)
        self.set_drawings_visible(True)

    def _switch(self, *, overlay: str, comparison: str, aim: bool, beside: bool = False) -> None:
        point = (
            slices.crossing_point(self.layers, self._looked_at_ras)
            if slices.is_shown(self.layers)
            else None
        )
        self._looked_at_ras = point
        with self.updater.changing("curves"):
            self.layers.volume(overlay)
            self.record.update(overlay=overlay, comparison=comparison, beside=beside)
        self._present(aim=aim or point is None, point_ras=point)

    def _present(self, *, aim: bool, point_ras: tuple[float, ...] | None = None) -> None:
        with self.updater.changing(*["zoom"] * aim):
            slices.show_layers(self.layers)
            if aim:
                slices.arrange(self.layers)
                slices.aim(self.layers, point_ras)
