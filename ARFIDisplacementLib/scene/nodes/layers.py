"""A case's result, and the volume nodes that are converted from it on demand."""

import zlib
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import slicer

from ...core.arrays import Floats, Mask
from ...core.errors import ArfiError
from ...core.volume import Volume
from ...result import Result
from . import bridge, display
from .archive import Archive
from .display import BMODE
from .record import Record

NO_ESTIMATE = "no_estimate"
_TIME, _CHECKSUM = "ARFI.TimeMs", "ARFI.Checksum"


def main_names(result: Result) -> list[str]:
    """The volumes that every run puts in the scene. The others wait until they are asked for."""
    kinds = ("displacement_", "difference", BMODE)
    return [name for name in result.names if name.startswith(kinds)]


class Layers(Record):
    """All of a case's volumes share one grid and one parent transform."""

    @property
    def has_result(self) -> bool:
        node = self.get("result")
        return bool(node and node.GetImageData() and self.volumes)

    @cached_property
    def archive(self) -> Archive:
        if (node := self.get("result")) is None or node.GetImageData() is None:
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
        return self.result.time_ms if (chosen := self.state.time_ms) is None else chosen

    @property
    def volumes(self) -> dict[str, slicer.vtkMRMLScalarVolumeNode]:
        """The volumes that are in the scene, by name."""
        return self.with_prefix("volume.")

    @property
    def anchor(self) -> slicer.vtkMRMLScalarVolumeNode:
        """A volume that stands for the case's grid and frame."""
        if not self.has_result:
            raise self._no_result()
        return self.volumes.get(BMODE) or next(iter(self.volumes.values()))

    @property
    def hardened(self) -> Floats:
        """From the result's coordinates to the volumes' own: what was hardened into them."""
        return bridge.ijk_to_ras_of(self.anchor) @ np.linalg.inv(self.result.grid.ijk_to_ras)

    @property
    def is_edited(self) -> bool:
        return any(map(self.was_edited, self.volumes.values()))

    def require_unedited(self) -> None:
        if self.is_edited:
            raise ArfiError(
                f"{self.name}: its voxels were changed, as hardening a warp does, and no longer "
                "match the result. Close the case and open it again. A warp works unhardened."
            )

    @staticmethod
    def was_edited(node: slicer.vtkMRMLScalarVolumeNode) -> bool:
        return bool(node.GetAttribute(_CHECKSUM) != _checksum(node))

    def volume(self, name: str) -> slicer.vtkMRMLScalarVolumeNode:
        """The node of one of `result.names`, or of a method's displacement, at the time shown."""
        name = self.result.full_name(name)
        if name not in self.volumes or name in self.outdated():
            self.require_unedited()
            self._put(name, self._converted(name), self.hardened)
        return self.volumes[name]

    def outdated(self) -> list[str]:
        """The volumes that still show an earlier choice of time."""
        current = (None, repr(self.state.time_ms))
        return [
            name for name, node in self.volumes.items() if node.GetAttribute(_TIME) not in current
        ]

    def store(self, archive: Archive, result: Result, volumes: Mapping[str, Volume]) -> None:
        """Take a new result into the same nodes, and leave them where the user has put them."""
        hardened = self.hardened if self.has_result else np.eye(4)
        self.result, self.archive = result, archive
        vars(self).pop("_swept", None)
        self.update(time_ms=result.time_ms)
        for name, volume in volumes.items():
            self._put(name, volume, hardened)
        for name in self.volumes.keys() - volumes.keys():
            self.remove(f"volume.{name}")
        if (node := self.get("result")) is None:
            node = self.add("result", "vtkMRMLScalarVolumeNode", "result file", hidden=True)
            _store_uncompressed(node)
        node.SetAndObserveImageData(archive.to_image())

    def no_estimate(self, name: str) -> slicer.vtkMRMLLabelMapVolumeNode:
        """A label on the swept tissue where a volume has no value."""
        shown = self.volume(name)
        if (node := self.get(NO_ESTIMATE)) is None:
            node = self.add(NO_ESTIMATE, "vtkMRMLLabelMapVolumeNode", "no estimate")
            display.dress_no_estimate(node)
            node.SetAndObserveTransformNodeID(shown.GetTransformNodeID())
        missing = np.isnan(bridge.volume_of(shown).array)
        missing &= self._swept
        node.CopyOrientation(shown)
        node.SetAndObserveImageData(bridge.to_image(missing.view(np.uint8)))
        return node

    @cached_property
    def _swept(self) -> Mask:
        """B-mode that reaches past the ARFI sweep counts too: it is just as dark."""
        if BMODE not in self.result.names:
            return self.result.swept
        return self.result.swept | np.isfinite(bridge.volume_of(self.volume(BMODE)).array)

    def _converted(self, name: str) -> Volume:
        if name != "difference":
            return self.result.volume(name, self.state.time_ms)
        # Conversion is linear, and these two are on the screen beside it.
        cnn, loupas = (bridge.volume_of(self.volume(method)) for method in ("cnn", "loupas"))
        return Volume(cnn.array - loupas.array, self.result.grid.ijk_to_ras)

    def _no_result(self) -> ArfiError:
        return ArfiError(f"{self.name}: there is no result yet. Press Apply first.")

    def _put(self, name: str, volume: Volume, hardened: Floats) -> None:
        if (node := self.volumes.get(name)) is None:
            style = display.style_of(name)
            peers = [each for other, each in self.volumes.items() if other.startswith(style.kind)]
            node = self.add(f"volume.{name}", "vtkMRMLScalarVolumeNode", display.title_of(name))
            node.SetAndObserveTransformNodeID(self.node.GetNodeReferenceID("transform"))
            display.dress(node, name, display.limits_of(peers[0]) if peers else style.limits)
            _store_uncompressed(node)
        node.SetIJKToRASMatrix(bridge.to_vtk_matrix(hardened @ volume.ijk_to_ras))
        node.SetAndObserveImageData(bridge.to_image(volume.array))
        node.SetAttribute(_CHECKSUM, _checksum(node))
        changes = name == "difference" or len(self.result.maps[name].shape) == 4
        node.SetAttribute(_TIME, repr(self.state.time_ms) if changes else None)


def _store_uncompressed(node: slicer.vtkMRMLVolumeNode) -> None:
    """Noisy floats hardly compress, and trying takes longer than the estimation did."""
    node.AddDefaultStorageNode()
    node.GetStorageNode().UseCompressionOff()


def _checksum(node: slicer.vtkMRMLScalarVolumeNode) -> str:
    voxels = bridge.volume_of(node).array.reshape(-1)
    return str(zlib.crc32(voxels[:: 1 + len(voxels) // 4999].tobytes()))
