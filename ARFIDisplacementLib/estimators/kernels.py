"""Sums over neighbouring samples, from shifted additions.

Unlike a running sum, these are exactly local, and they are several times faster than
`scipy.ndimage` on single-precision data.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..core.arrays import Complexes
from ..core.sampling import Sampling


def kernel_sum[Array: np.ndarray](
    array: Array, sampling: Sampling, wavelengths: float, lines: float
) -> Array:
    """Sum (..., line, sample) over a kernel that spans `wavelengths * c / f` of depth."""
    samples = wavelengths * sampling.wavelength_mm / sampling.sample_spacing_mm
    return patch_sum(array, lines, samples)


def zero_padded(array: Complexes, reach: int) -> Complexes:
    """A copy with zeros at both ends of the last axis, in the same memory order."""
    count = array.shape[-1]
    padded = np.zeros_like(array, shape=(*array.shape[:-1], count + 2 * reach))
    padded[..., reach : reach + count] = array
    return padded


def box_sum[Array: np.ndarray](array: Array, length: float, axis: int) -> Array:
    """Sum over a centred box of `length` samples, with zeros beyond the ends.

    Where `length` is not an odd integer, the two outermost samples count in part.
    """
    axis %= array.ndim
    as_lines = array.reshape(*array.shape[: axis + 1], math.prod(array.shape[axis + 1 :]))
    return patch_sum(as_lines, length, 1).reshape(array.shape)  # type: ignore[return-value]


def patch_sum[Array: np.ndarray](array: Array, lines: float, samples: float) -> Array:
    """The `box_sum` of (..., line, sample) along both of those axes."""
    *images, line_count, sample_count = array.shape
    across, along = _Box.of(lines, line_count), _Box.of(samples, sample_count)
    if not (across.reach or along.reach):
        return array
    # With zeros between its rows the array is one long row, which NumPy adds fastest.
    row = sample_count + along.reach
    shape = (*images, line_count + across.reach, row)
    size, margin = math.prod(shape), across.reach * row + along.reach
    flat = np.zeros(size + 2 * margin, array.dtype)
    flat[margin : margin + size].reshape(shape)[..., :line_count, :sample_count] = array
    total = across.sum(along.sum(flat, 1), row)
    return total.reshape(shape)[..., :line_count, :sample_count]  # type: ignore[return-value]


class _Box(NamedTuple):
    """An odd number of `whole` values and, in part, one more at each end."""

    whole: int
    end_weight: float
    reach: int

    @staticmethod
    @lru_cache(maxsize=256)
    def of(length: float, count: int) -> "_Box":
        length = max(min(round(length, 3), 2 * count - 1), 1)
        whole = 2 * int((length - 1) / 2) + 1
        return _Box(whole, float(length - whole) / 2, whole // 2 + int(length > whole))

    def sum(self, flat: np.ndarray, stride: int) -> np.ndarray:
        """Of values that are `stride` apart. It is shorter than `flat` by the reach at each end."""
        size, start = len(flat) - 2 * self.reach * stride, stride * bool(self.end_weight)
        # Runs of 2, 4, 8... values, laid end to end by the binary digits of `whole`.
        total, runs = flat[start : start + size], flat
        start += stride
        for digit in range(1, self.whole.bit_length()):
            half = stride << (digit - 1)
            runs = runs[:-half] + runs[half:]
            if self.whole >> digit & 1:
                total = total + runs[start : start + size]
                start += 2 * half
        if self.end_weight:
            total = total + self.end_weight * (flat[:size] + flat[-size:])
        return total
