"""What the image formats share about a grid."""

import math
from collections.abc import Iterable

import numpy as np

from ..errors import ArfiError

MAX_VOXELS = 2**31
LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
"""It is its own inverse."""
UNPLACED = "it does not say where its voxels lie. Save it from Slicer, in LPS or RAS"


def check_size(shape: Iterable[int]) -> None:
    """Call this before the voxels are read: a damaged header can ask for any amount of memory."""
    if math.prod(map(int, shape)) > MAX_VOXELS:
        raise ArfiError(f"it has more than {MAX_VOXELS:,} voxels. Crop it")
