"""Finding clipped samples before demodulation hides them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# A converter's two limits differ by one count, which is under 1% from 8 bits on.
_SYMMETRY, _NEAR_LIMIT, _MIN_AT_EACH_LIMIT = 0.01, 0.97, 2


def mark_clipped(block: NDArray[Any]) -> None:
    """Set samples at the converter's limits to NaN, in contiguous (frame, line, sample).

    A frame has clipped if its two extremes mirror each other, and each is reached more often
    than the values just short of it. An echo that is not clipped has one highest sample.
    """
    for frame in block:
        parts = frame.view(frame.real.dtype)
        low, high = np.fmin.reduce(parts, axis=None), np.fmax.reduce(parts, axis=None)
        if not (high > 0 and abs(high + low) <= _SYMMETRY * high):
            continue
        at_low, at_high = parts == low, parts == high
        at_limit = at_low | at_high
        near_limit = np.count_nonzero(np.abs(parts) > _NEAR_LIMIT * high)
        is_repeated = min(at_low.sum(), at_high.sum()) >= _MIN_AT_EACH_LIMIT
        if is_repeated and 2 * at_limit.sum() > near_limit:
            frame[at_limit.reshape(*frame.shape, -1).any(axis=-1)] = np.nan
