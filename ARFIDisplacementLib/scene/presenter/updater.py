"""Keeps a case up with the scene: edits, transforms and time steps reach all that it shows."""

from collections.abc import Callable
from typing import Any

from ...contrast.gland import Gland
from ...core.arrays import Floats
from ...executors.background import BackgroundCall
from ..nodes import mirror
from ..nodes.gland import gland_of
from ..nodes.layers import Layers
from ..views import measurements, plots, slices, summary, table, three_d
from ..views.measurements import Measurement
from .time_steps import TimeSteps
from .watcher import Watcher


class Updater:
    """Events only note what is out of date, and call `wake`. `catch_up` does the work.

    That can be the "table", the segments' "curves", the "plots", the "causes" of missing samples,
    the picture "ahead" in time, or the "zoom" of views whose new size Slicer only knows once it
    has laid them out.
    """

    def __init__(self, layers: Layers, wake: Callable[[], None]) -> None:
        self.layers, self.record, self.times = layers, layers.record, TimeSteps(layers)
        self.measurements: list[Measurement] = []
        self.missing_shares: dict[str, float] = {}
        self.gland: Gland | None = None
        self.drawings_visible = True
        self._wake = wake
        self._curves: dict[str, Floats] = {}
        self._fitted_px: list[tuple[int, ...]] = []
        self._running: dict[str, BackgroundCall[Any]] = {}
        self._stale = {"table", "curves", "plots", "causes", "ahead"}
        self._watcher = Watcher(layers, self._outdate)
        self.changing, self.close = self._watcher.changing, self._watcher.close

    def catch_up(self) -> bool:
        """Do one short piece of outstanding work. False when there was none."""
        layers = self.layers
        if not layers.has_result:
            self.measurements = []
            return False
        if "zoom" in self._stale:
            self._zoom()
        elif self.times.asked_ms:
            if (time_ms := self.times.take_ready()) is not None:
                self.set_time(time_ms)
        elif "ahead" in self._stale:
            if self.times.look_ahead():
                self._stale.discard("ahead")
        elif (outdated := layers.outdated()) and not layers.is_edited:
            if layers.prepare([layers.result.key(outdated[0])], layers.time_ms):
                with self.changing():
                    layers.volume(outdated[0])
        elif "table" in self._stale:
            if layers.prepare(measurements.needed_maps(layers), layers.time_ms):
                self.measure()
        elif self._stale & {"curves", "plots"}:
            if "curves" not in self._stale or self._curves_in_time().advance():
                self.plot()
        elif "causes" in self._stale:
            if "causes" not in self._running:
                self._running["causes"] = BackgroundCall(
                    layers.result.at(layers.time_ms).missing_shares
                )
            if self._running["causes"].advance():
                self.missing_shares = self._finish("causes")
        else:
            return False
        return True

    def set_time(self, time_ms: float) -> None:
        self.layers.require_unedited(reread=True)
        with self.changing("table", "plots", "causes", "ahead"):
            self.times.go_to(time_ms)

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
        self._stale.discard("plots")
        with self.changing():
            if "curves" in self._stale:
                self._curves_in_time()
                self._curves = self._finish("curves")
            charts = self.record.with_prefix("chart.")
            plots.update_plots(self.layers, self._curves)
            now = self.record.with_prefix("chart.")
            if now != charts and slices.is_shown(self.layers):
                slices.arrange(self.layers)
                if not (now and charts):
                    self._stale.add("zoom")

    def _curves_in_time(self) -> BackgroundCall[dict[str, Floats]]:
        if "curves" not in self._running:
            self._stale.discard("curves")  # A failure must not repeat without end.
            with self.changing():
                mirror.update_mirrors(self.layers)
                self._running["curves"] = BackgroundCall(plots.curves_of_segments(self.layers))
            self._stale.add("curves")
        return self._running["curves"]

    def _finish(self, name: str) -> Any:
        self._stale.discard(name)
        self._wake()
        return self._running.pop(name).outcome()

    def _outdate(self, stale: tuple[str, ...]) -> None:
        self._stale.update(stale)
        for name in self._running.keys() & stale:
            self._running.pop(name).cancel()
        self._wake()
