"""A case's result, and the volume nodes that are converted from it on demand."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np
import slicer

from ...core.arrays import Floats, Mask
from ...core.errors import ArfiError
from ...core.quantities import BMODE, CORRECTED, DIFFERENCE, DISPLACEMENT, QUANTITIES, MapKey
from ...core.volume import Volume
from ...estimators import method_title
from ...executors.background import BackgroundCall
from ...result import Result, difference
from . import bridge, display
from .archive import Archive
from .edits import Edits
from .record import Record

NO_ESTIMATE = "no_estimate"
_TIME, _COMPARED = "ARFI.TimeMs", "ARFI.Compared"


def main_names(result: Result) -> list[str]:
    """The volumes that every run puts in the scene. The others wait until they are asked for."""
    keys = (
        key for key in result.keys if key.quantity == DISPLACEMENT or key in (BMODE, DIFFERENCE)
    )
    return sorted(key.name for key in keys)


class Layers:
    """All of a case's volumes share one grid and one parent transform."""

    def __init__(self, record: Record) -> None:
        self.record, self._edits = record, Edits()
        self._corrected: dict[float, dict[str, Volume]] = {}
        self._prepared: dict[tuple[MapKey, float], BackgroundCall[Volume]] = {}

    @property
    def has_result(self) -> bool:
        node = self.record.get("result")
        return bool(node and node.GetImageData() and self.volumes)

    @cached_property
    def archive(self) -> Archive:
        if (node := self.record.get("result")) is None or node.GetImageData() is None:
            raise self._no_result()
        archive = Archive.from_image(node.GetImageData())
        node.SetAndObserveImageData(archive.to_image())
        return archive

    @cached_property
    def result(self) -> Result:
        return Result.load(self.archive.path)

    @property
    def time_ms(self) -> float:
        """The time shown."""
        return self.result.time_ms if (chosen := self.record.state.time_ms) is None else chosen

    @property
    def compared(self) -> tuple[str, ...]:
        """The two methods whose difference is shown: the chosen ones, or else the first two."""
        chosen, methods = self.record.state.compared, self.result.methods
        return tuple(chosen) if chosen and set(chosen) <= set(methods) else methods[:2]

    @property
    def volumes(self) -> dict[str, slicer.vtkMRMLScalarVolumeNode]:
        """The volumes that are in the scene, by name."""
        return self.record.with_prefix("volume.")

    @property
    def anchor(self) -> slicer.vtkMRMLScalarVolumeNode:
        """A volume that stands for the case's grid and frame."""
        if not self.has_result:
            raise self._no_result()
        return self.volumes.get(BMODE.name) or next(iter(self.volumes.values()))

    @property
    def hardened(self) -> Floats:
        """From the result's coordinates to the volumes' own: what was hardened into them."""
        return bridge.ijk_to_ras_of(self.anchor) @ np.linalg.inv(self.result.grid.ijk_to_ras)

    @property
    def is_edited(self) -> bool:
        return any(map(self.was_edited, self.volumes))

    def title(self, name: str) -> str:
        if self.result.key(name) == DIFFERENCE:
            return " minus ".join(map(method_title, self.compared))
        return self.result.title(name)

    def of_quantity(self, quantity: str) -> list[slicer.vtkMRMLScalarVolumeNode]:
        """The nodes in the scene that hold it. They share one colour scale."""
        volumes = self.volumes
        return [volumes[key.name] for key in self.result.keys_of(quantity) if key.name in volumes]

    def was_edited(self, name: str, *, reread: bool = False) -> bool:
        node = self.volumes[name]
        if not self._edits.has_digest(node):
            time_ms = float(node.GetAttribute(_TIME) or self.time_ms)
            self._edits.accept_if_equal(node, self.result.volume(name, time_ms).array)
        return self._edits.was_edited(node, reread=reread)

    def require_unedited(self, *, reread: bool = False) -> None:
        """Give `reread` before anything is overwritten: it takes longer, and misses no edit."""
        if any(self.was_edited(name, reread=reread) for name in self.volumes):
            raise ArfiError(
                f"{self.record.name}: its voxels were changed, as hardening a warp does, and no "
                "longer match the result. Close the case and open it again. "
                "A warp works unhardened."
            )

    def volume(self, name: str | MapKey) -> slicer.vtkMRMLScalarVolumeNode:
        """The node of one of `result.names`, or of a method's displacement, at the time shown."""
        key = self.result.key(name)
        if key.name in self.outdated():
            self.was_edited(key.name, reread=True)
        elif key.name in self.volumes:
            return self.volumes[key.name]
        self.require_unedited()
        measured = self._corrected.get(self.time_ms, {}) if key.quantity == CORRECTED else {}
        self._put(key, measured.get(key.method) or self._converted(key), self.hardened)
        return self.volumes[key.name]

    def prepare(self, keys: Iterable[MapKey], time_ms: float) -> bool:
        """Convert these maps in the background for a moment. True once none is left to convert.

        `volume` and `corrected` then need not wait. One time is kept besides the one shown.
        """
        if time_ms != self.time_ms:
            self._forget_prepared(but_ms=(time_ms, self.time_ms))
        for key in chain.from_iterable(map(self._sources, keys)):
            if not self._holds(key, time_ms):
                if (key, time_ms) not in self._prepared:
                    self._prepared[key, time_ms] = BackgroundCall(self.result.volume, key, time_ms)
                if not self._prepared[key, time_ms].advance():
                    return False
        return True

    def voxels(self, key: MapKey) -> Volume:
        """What the node of a map holds now, in the node's own frame."""
        return replace(bridge.volume_of(self.volume(key)), notes=self.result.notes(key))

    def corrected(self) -> dict[str, Volume]:
        """Each method's corrected displacement, as `voxels` gives it but without making nodes."""
        if self.time_ms not in self._corrected:
            self._corrected = {
                self.time_ms: {
                    key.method: self.voxels(key)
                    if key.name in self.volumes
                    else self._converted(key)
                    for key in self.result.keys_of(CORRECTED)
                }
            }
        ijk_to_ras, volumes = bridge.ijk_to_ras_of(self.anchor), self._corrected[self.time_ms]
        return {method: replace(each, ijk_to_ras=ijk_to_ras) for method, each in volumes.items()}

    def outdated(self) -> list[str]:
        """The volumes that still show an earlier choice of time, or of methods to compare."""
        current = (None, repr(self.record.state.time_ms))
        return [
            name
            for name, node in self.volumes.items()
            if node.GetAttribute(_TIME) not in current
            or (name == DIFFERENCE.name and node.GetAttribute(_COMPARED) != self._other_pair())
        ]

    def set_result(self, archive: Archive, result: Result, volumes: Mapping[str, Volume]) -> None:
        """Put a new result into the same nodes, and leave them where the user has put them."""
        hardened = self.hardened if self.has_result else np.eye(4)
        untouched = [key for key in result.keys if self._has_automatic_limits(key)]
        self.result, self.archive, self._corrected = result, archive, {}
        vars(self).pop("_swept", None)
        self._forget_prepared()
        self.record.update(time_ms=result.time_ms, compared=None)
        for name, volume in volumes.items():
            self._put(result.key(name), volume, hardened)
        for key in untouched:
            self.volumes[key.name].GetDisplayNode().SetWindowLevelMinMax(
                *result.limits(key.quantity)
            )
        for name in self.volumes.keys() - volumes.keys():
            self.record.remove(f"volume.{name}")
        if (node := self.record.get("result")) is None:
            node = self.record.add("result", "vtkMRMLScalarVolumeNode", "result file", hidden=True)
            node.AddDefaultStorageNode()
            node.GetStorageNode().UseCompressionOff()  # The file is compressed already.
        node.SetAndObserveImageData(archive.to_image())

    def no_estimate(self, name: str) -> slicer.vtkMRMLLabelMapVolumeNode:
        """A label on the swept tissue where a volume has no value."""
        shown = self.volume(name)
        if (node := self.record.get(NO_ESTIMATE)) is None:
            node = self.record.add(NO_ESTIMATE, "vtkMRMLLabelMapVolumeNode", "no estimate")
            display.create_no_estimate_display(node)
            node.SetAndObserveTransformNodeID(shown.GetTransformNodeID())
        missing = np.isnan(bridge.volume_of(shown).array)
        missing &= self._swept
        with slicer.util.NodeModify(node):
            node.CopyOrientation(shown)
            node.SetAndObserveImageData(bridge.to_image(missing.view(np.uint8)))
        return node

    @cached_property
    def _swept(self) -> Mask:
        """B-mode that reaches past the ARFI sweep counts too: it is just as dark."""
        if BMODE not in self.result.maps:
            return self.result.swept
        return self.result.swept | np.isfinite(self.voxels(BMODE).array)

    def _has_automatic_limits(self, key: MapKey) -> bool:
        node = self.volumes.get(key.name) if self.has_result else None
        return bool(node) and np.allclose(display.limits_of(node), self.result.limits(key.quantity))

    def _other_pair(self) -> str | None:
        return None if self.compared == self.result.methods[:2] else ",".join(self.compared)

    def _converted(self, key: MapKey) -> Volume:
        if key != DIFFERENCE:
            prepared = self._prepared.pop((key, self.time_ms), None)
            return prepared.outcome() if prepared else self.result.volume(key, self.time_ms)
        volume = difference(*map(self.voxels, self._sources(key)))
        return replace(volume, ijk_to_ras=self.result.grid.ijk_to_ras)

    def _sources(self, key: MapKey) -> list[MapKey]:
        """The maps that have to be converted for this one."""
        return [MapKey(DISPLACEMENT, m) for m in self.compared] if key == DIFFERENCE else [key]

    def _holds(self, key: MapKey, time_ms: float) -> bool:
        if node := self.volumes.get(key.name):
            return node.GetAttribute(_TIME) in (None, repr(time_ms))
        return key.quantity == CORRECTED and time_ms in self._corrected

    def _forget_prepared(self, but_ms: tuple[float, ...] = ()) -> None:
        for key, time_ms in list(self._prepared):
            if time_ms not in but_ms:
                self._prepared.pop((key, time_ms)).cancel()

    def _no_result(self) -> ArfiError:
        return ArfiError(f"{self.record.name}: there is no result yet. Press Apply first.")

    def _put(self, key: MapKey, volume: Volume, hardened: Floats) -> None:
        quantity, title = QUANTITIES[key.quantity], self.title(key.name)
        if (node := self.volumes.get(key.name)) is None:
            peers = self.of_quantity(key.quantity)
            node = self.record.add(f"volume.{key.name}", "vtkMRMLScalarVolumeNode", title)
            node.SetAndObserveTransformNodeID(self.record.node.GetNodeReferenceID("transform"))
            limits = display.limits_of(peers[0]) if peers else self.result.limits(key.quantity)
            display.create_display_nodes(node, quantity, limits)
        display.set_legend_title(node, title, quantity.unit)
        changes = (
            key == DIFFERENCE or key.quantity == CORRECTED or len(self.result.maps[key].shape) == 4
        )
        with slicer.util.NodeModify(node):  # Or the views would slice it again after each line.
            node.SetIJKToRASMatrix(bridge.to_vtk_matrix(hardened @ volume.ijk_to_ras))
            node.SetAndObserveImageData(bridge.to_image(volume.array))
            self._edits.accept(node)
            node.SetAttribute(_TIME, repr(self.record.state.time_ms) if changes else None)
            if key == DIFFERENCE:
                node.SetName(f"{self.record.name} {title}")
                node.SetAttribute(_COMPARED, self._other_pair())
