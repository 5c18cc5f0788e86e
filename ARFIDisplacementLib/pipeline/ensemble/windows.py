"""Averages over neighbouring lines and depths."""

from functools import lru_cache

import numpy as np

from ...core.arrays import EPSILON, Complexes, Floats, Mask
from ...core.sampling import Sampling
from ...estimators.kernels import box_sum, patch_sum
from ...estimators.loupas import angle


def lines_across(width_mm: float, sampling: Sampling, at_least: int) -> float:
    return max(at_least, width_mm / (sampling.line_spacing_mm or np.inf))


def level_lines(correlation: Complexes) -> tuple[Complexes, Floats]:
    """Take out each line's mean phase, which steps from push to push; and return that phase."""
    total = correlation.sum(axis=-1, keepdims=True)
    return correlation * (total.conj() / (np.abs(total) + EPSILON)), angle(total)


def weighted_mean(
    values: np.ndarray, weights: Floats, lines: float, depths: float
) -> tuple[np.ndarray, Floats]:
    """The weighted mean over a box of (line, depth), and the sum of the weights in that box."""
    total, weight = (patch_sum(each, lines, depths) for each in (values * weights, weights))
    return total / (weight + EPSILON), weight


def dilate(mask: Mask, lines: int, depths: int) -> Mask:
    """The mask, grown by this many lines and depths on each side."""
    return patch_sum(mask, 2 * lines + 1, 2 * depths + 1)  # The sum of booleans is their "or".


def odd(length: float) -> int:
    return 2 * int(length / 2) + 1


def box_mean(values: np.ndarray, lines: float, depths: float) -> np.ndarray:
    """The mean over a box of (line, depth), which shrinks at the borders."""
    return patch_sum(values, lines, depths) * _box_reciprocal(values.shape[-2:], lines, depths)


@lru_cache(maxsize=32)
def _box_reciprocal(shape: tuple[int, int], lines: float, depths: float) -> Floats:
    across, along = (
        box_sum(np.ones(count, np.float32), length, axis=-1)
        for count, length in zip(shape, (lines, depths), strict=True)
    )
    return np.outer(1 / across, 1 / along)
