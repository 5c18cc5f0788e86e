"""Smoothing of maps shaped (..., line, sample), with sizes in mm."""

from itertools import pairwise

import numpy as np
from scipy import ndimage

from ..core.arrays import Floats
from ..core.sampling import Sampling

EPSILON = 1e-20
_SCALES_MM = (6.0, 3.0, 1.5, 0.75)
_POWER_WINDOW_MM = 12.0
_NOISE_MARGIN = 1.6  # In such a window, noise alone seldom has this many times its mean power.


def local_mean(values: np.ndarray, size_mm: float, sampling: Sampling) -> np.ndarray:
    """The mean over a square. Near an edge, the map is mirrored."""
    spacings_mm = sampling.line_spacing_mm or np.inf, sampling.sample_spacing_mm
    sizes = [2 * int(size_mm / spacing_mm / 2) + 1 for spacing_mm in spacings_mm]
    return ndimage.uniform_filter(values, sizes, axes=(-2, -1))


def without_noise(weighted: Floats, weights: Floats, sampling: Sampling) -> Floats:
    """A map with as much detail as stands out of its noise.

    `weighted` holds the map, and then a noise like its own, both times `weights`. At each scale,
    the detail is given the power that remains when that of the noise is taken away. A Wiener
    filter would leave less, and so flatter methods that blur.
    """

    def smoothed(size_mm: float) -> tuple[Floats, Floats]:
        sums, total = weighted, weights
        for _ in range(2):
            sums, total = (local_mean(each, size_mm, sampling) for each in (sums, total))
        return sums / np.maximum(total, 1e-3 * weights.mean() + EPSILON), total

    levels = [smoothed(size_mm) for size_mm in _SCALES_MM]
    found, gain = levels[0][0][0], np.ones_like(weights)
    for size_mm, ((coarse, _), (fine, total)) in zip(_SCALES_MM[1:], pairwise(levels), strict=True):
        detail = fine - coarse
        power, noise = local_mean(detail**2 * total, _POWER_WINDOW_MM, sampling)
        noise_share = np.maximum(noise, 0) / np.maximum(power, EPSILON)
        own_gain = np.sqrt(np.maximum(1 - noise_share, 0)) * (_NOISE_MARGIN * noise_share < 1)
        # Tissue has less of finer detail, and noise has more.
        gain = np.minimum(gain, local_mean(own_gain, 2 * size_mm, sampling))
        found = found + gain * detail[0]
    return found
