"""Noticing that a volume's voxels were changed, so that the change is never overwritten."""

import numpy as np
import slicer
import xxhash

from ...core.arrays import Floats
from . import bridge

_DIGEST = "ARFI.Digest"
_ROUNDING = 1e-4


class Edits:
    """Each volume node carries a digest of all the voxels that it was given."""

    def __init__(self) -> None:
        self._known: dict[slicer.vtkMRMLNode, tuple[int, str]] = {}

    def accept(self, node: slicer.vtkMRMLScalarVolumeNode) -> None:
        node.SetAttribute(_DIGEST, self._digest(node, reread=True))

    def accept_if_equal(self, node: slicer.vtkMRMLScalarVolumeNode, original: Floats) -> None:
        """For a scene of version 1, whose nodes carry no digest."""
        voxels = bridge.volume_of(node).array
        if voxels.shape == original.shape and np.allclose(voxels, original, 0, _ROUNDING, True):
            self.accept(node)
        else:
            node.SetAttribute(_DIGEST, "edited")

    @staticmethod
    def has_digest(node: slicer.vtkMRMLScalarVolumeNode) -> bool:
        return node.GetAttribute(_DIGEST) is not None

    def was_edited(self, node: slicer.vtkMRMLScalarVolumeNode, *, reread: bool) -> bool:
        """`reread` also finds an edit through NumPy that was not announced to VTK."""
        return bool(node.GetAttribute(_DIGEST) != self._digest(node, reread=reread))

    def _digest(self, node: slicer.vtkMRMLScalarVolumeNode, *, reread: bool) -> str:
        voxels, modified = bridge.volume_of(node).array, node.GetImageData().GetMTime()
        if reread or self._known.get(node, (None,))[0] != modified:
            self._known = {each: known for each, known in self._known.items() if each.GetScene()}
            self._known[node] = modified, xxhash.xxh3_64_hexdigest(voxels.data)
        return self._known[node][1]
