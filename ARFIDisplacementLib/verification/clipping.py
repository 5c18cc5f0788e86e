"""Samples at the end of the digitiser's range."""

import numpy as np

from ..core.arrays import Complexes, Mask

_MIN_TIES = 3


def clipping_limits(iq: Complexes) -> tuple[float, float]:
    """The lowest and highest I or Q, if several samples have exactly that. Otherwise infinite."""
    parts = np.ascontiguousarray(iq, np.complex64).view(np.float32)
    low, high = np.fmin.reduce(parts, axis=None), np.fmax.reduce(parts, axis=None)
    is_low, is_high = (
        each and np.count_nonzero(parts == each) >= _MIN_TIES for each in (low, high)
    )
    return low if is_low else -np.inf, high if is_high else np.inf


def is_clipped(iq: Complexes) -> Mask:
    """Of one frame: samples at a limit, and those that the reader made NaN for that."""
    (low, high), parts = clipping_limits(iq), np.stack([iq.real, iq.imag])
    return ~np.logical_and.reduce((low < parts) & (parts < high))


def clipped_like(iq: Complexes, recorded: Complexes) -> Complexes:
    """A frame that was made from `recorded`, as the same digitiser would have stored it."""
    parts = np.ascontiguousarray(iq, np.complex64).view(np.float32)
    return np.clip(parts, *clipping_limits(recorded)).view(np.complex64)
