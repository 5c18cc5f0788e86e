"""Sums over neighbouring samples, from shifted additions.

Unlike a running sum, these are exactly local, and they are several times faster than
`scipy.ndimage` on single-precision data.
"""

import math

import numpy as np

from ..core.arrays import Complexes
from ..core.sampling import Sampling


def kernel_sum[Array: np.ndarray](
    array: Array, sampling: Sampling, wavelengths: float, lines: float
) -> Array:
    """Sum (..., line, sample) over a kernel that spans `wavelengths * c / f` of depth."""
    samples = wavelengths * sampling.wavelength_mm / sampling.sample_spacing_mm
    return box_sum(box_sum(array, samples, axis=-1), lines, axis=-2)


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
    count = array.shape[axis]
    length = min(round(length, 3), 2 * count - 1)
    if length <= 1:
        return array
    whole = 2 * int((length - 1) / 2) + 1
    end_weight = (length - whole) / 2
    reach = whole // 2 + 1

    # With zeros between its rows the array is one long row, which NumPy adds fastest.
    axis %= array.ndim
    shape = (*array.shape[:axis], count + reach, *array.shape[axis + 1 :])
    size, stride = math.prod(shape), math.prod(shape[axis + 1 :])
    inner = (*[slice(None)] * axis, slice(count))
    flat = np.zeros(size + 2 * reach * stride, array.dtype)
    flat[reach * stride :][:size].reshape(shape)[inner] = array

    # Runs of 2, 4, 8... samples, laid end to end by the binary digits of `whole`.
    total = flat[stride:][:size]
    runs, start = flat, 2
    for digit in range(1, whole.bit_length()):
        half = 1 << (digit - 1)
        runs = runs[: -half * stride] + runs[half * stride :]
        if whole >> digit & 1:
            total = total + runs[start * stride :][:size]
            start += 2 * half
    if end_weight:
        total = total + end_weight * (flat[:size] + flat[-size:])
    return total.reshape(shape)[inner]  # type: ignore[return-value]
