"""All that a user does with a case, from the panel or the Python console."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import slicer

from ...core.quantities import BMODE, DIFFERENCE
from ...core.settings import MethodFunction, Settings
from ...core.volume import Volume
from ...result import Result
from ..nodes import placement
from ..nodes.archive import Archive
from ..views import slices
from .measuring import Measuring
from .viewing import Viewing


class Case(Viewing, Measuring):
    """One acquisition in the scene, with its settings and its result."""

    def set_result(self, archive: Archive, result: Result, volumes: Mapping[str, Volume]) -> None:
        """Show a finished run. A rerun keeps the slices, the segments and the transform."""
        is_rerun = self.layers.has_result and slices.is_shown(self.layers)
        with self.updater.changing("table", "curves", "causes"):
            self.updater.times.asked_ms.clear()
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

    def set_transform(self, transform: slicer.vtkMRMLTransformNode | None) -> None:
        """Move the volumes and what was drawn on them, as after registration to MRI."""
        with self.updater.changing("table", "curves"):
            placement.move(self.layers, transform)

    @cached_property
    def _functions(self) -> dict[str, MethodFunction]:
        """By name. A saved scene never holds code."""
        return {}
