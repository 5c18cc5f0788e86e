"""Room for maps. All times of a full case are gigabytes, which go to a temporary file."""

import math
from tempfile import TemporaryFile, gettempdir

import numpy as np

from ..arrays import Floats
from ..errors import ArfiError

MAX_MAP_BYTES = 64 * 2**30
_MAX_BYTES_IN_MEMORY = 2**28
_BLOCK_VALUES = 2**22


def empty_map(shape: tuple[int, ...]) -> Floats:
    """A float32 array of NaN."""
    count = math.prod(shape)
    if 4 * count <= _MAX_BYTES_IN_MEMORY:
        return np.full(shape, np.nan, np.float32)
    if 4 * count > MAX_MAP_BYTES:
        raise ArfiError(
            f"A map of shape {shape} is past the limit of {MAX_MAP_BYTES // 2**30} GiB. "
            "Keep one time in place of all."
        )
    block = np.full(_BLOCK_VALUES, np.nan, np.float32)
    try:
        with TemporaryFile() as file:
            # Filling the file now makes a full disk an error. In a mapping it would be a crash.
            for start in range(0, count, _BLOCK_VALUES):
                file.write(block[: count - start].data)
            file.flush()
            return np.memmap(file, np.float32, "r+", shape=shape).view(np.ndarray)
    except OSError as error:
        raise ArfiError(
            f"The temporary folder {gettempdir()} cannot hold a map of {4 * count / 2**30:.1f} "
            f"GiB ({error.strerror}). Free some space there, or set TMPDIR to another folder."
        ) from error
