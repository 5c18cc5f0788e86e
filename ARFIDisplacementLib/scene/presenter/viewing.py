"""Choosing what the views and the plots show of a case."""

from collections.abc import Sequence

import slicer

from ...core.errors import ArfiError
from ...core.quantities import CORRECTED, DISPLACEMENT, SHEAR_WAVE_SPEED
from ..nodes import beside, points
from ..views import slices
from ..views.layout import SLICE_VIEWS
from .case_base import CaseBase


def _check_orientation(orientation: str) -> None:
    if orientation not in SLICE_VIEWS.values():
        raise ArfiError(f"The orientation is Axial, Coronal or Sagittal, not {orientation!r}.")


class Viewing(CaseBase):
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

    def set_time(self, time_ms: float, *, wait: bool = True) -> None:
        """Go to the nearest kept time. Volumes that are not on the screen follow afterwards.

        With `wait=False`, so do those on the screen.
        """
        if wait:
            self.updater.times.asked_ms.clear()
            self.updater.set_time(time_ms)
        else:
            with self.updater.changing():
                self.updater.times.ask(time_ms)

    def pick_point(self) -> None:
        """Let clicks in the slice views choose the line to plot."""
        with self.updater.changing():
            points.start_placing(self.layers, points.PLOTTED, repeatedly=True)

    def plot_line(self, point_ras: Sequence[float] | None) -> None:
        """Plot the line through a point, as a click there does. None closes the plots."""
        with self.updater.changing():
            if point_ras is None:
                self.record.remove(points.PLOTTED)
            else:
                node = points.node_of(self.layers, points.PLOTTED)
                node.AddControlPointWorld(*map(float, point_ras))
        self.updater.plot()

    def plot_curves(self, shown: bool = True, *, wait: bool = True) -> None:
        """Plot each measured segment's mean displacement against time."""
        if shown and len(self.result.times_ms) < 2:
            raise ArfiError("A curve needs every time. Choose to keep all times, and apply again.")
        with self.updater.changing("curves"):
            self.record.update(curves=shown)
        if wait:
            self.updater.plot()

    def _two_methods(self, methods: Sequence[str]) -> Sequence[str]:
        if len(methods) != 2 or len(set(methods) & set(self.result.methods)) != 2:
            raise ArfiError(f"Compare two of {', '.join(self.result.methods)}, not {methods}.")
        return methods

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
        with self.updater.changing("ahead", *["zoom"] * aim):
            if aim:  # First, as empty views are quicker to turn.
                slices.arrange(self.layers)
                slices.aim(self.layers, point_ras)
            slices.show_layers(self.layers)
