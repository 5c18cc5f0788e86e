"""Moving a case through its times, without making the GUI wait for the volumes."""

import numpy as np

from ...core.times import nearest_time
from ..nodes.beside import BESIDE
from ..nodes.layers import Layers
from ..views import slices


class TimeSteps:
    """`asked_ms` holds the time that is being converted, and then the one asked for last."""

    def __init__(self, layers: Layers) -> None:
        self.asked_ms: list[float] = []
        self._layers, self._direction = layers, 1

    @property
    def following_ms(self) -> float:
        """The time after the one shown. The first follows the last."""
        return self._neighbour_ms(1)

    def ask(self, time_ms: float) -> None:
        """A dragged slider asks faster than volumes are made. Times in between are skipped."""
        self.asked_ms[1:] = [self._nearest_ms(time_ms)]

    def take_ready(self) -> float | None:
        """The first time that was asked for, once its picture can be shown at once."""
        return self.asked_ms.pop(0) if self._prepare(self.asked_ms[0]) else None

    def go_to(self, time_ms: float) -> None:
        layers, time_ms = self._layers, self._nearest_ms(time_ms)
        self._direction = -1 if time_ms == self._neighbour_ms(-1) else 1
        layers.record.update(time_ms=time_ms)
        if slices.is_shown(layers):
            slices.show_layers(layers)

    def look_ahead(self) -> bool:
        """Prepare the picture that one more step the same way would show. True once it is ready."""
        return self._prepare(self._neighbour_ms(self._direction))

    def _prepare(self, time_ms: float) -> bool:
        layers = self._layers
        names = slices.shown_names(layers) if slices.is_shown(layers) else ()
        keys = [layers.result.key(name) for name in names if name != BESIDE]
        return layers.prepare(keys, time_ms)

    def _nearest_ms(self, time_ms: float) -> float:
        times_ms = self._layers.result.times_ms
        return float(times_ms[nearest_time(times_ms, time_ms)])

    def _neighbour_ms(self, direction: int) -> float:
        times_ms = self._layers.result.times_ms
        return float(np.roll(times_ms, -direction)[nearest_time(times_ms, self._layers.time_ms)])
