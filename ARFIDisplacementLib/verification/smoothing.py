"""Smoothing of maps shaped (..., line, sample), with sizes in mm."""

import numpy as np
from scipy import ndimage

from ..core.arrays import Floats
from ..core.sampling import Sampling

EPSILON = 1e-20
_SCALES_MM = (12.0, 6.0, 3.0, 1.5, 0.75)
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
    the detail is shrunk by its share of noise. Noise that stayed in would count against every
    method that smooths.
    """

    def twice(values: Floats, size_mm: float) -> Floats:
        return local_mean(local_mean(values, size_mm, sampling), size_mm, sampling)

    # Each scale smooths what the coarser ones left. A weighted mean of the map itself would have
    # ripples wherever a slope meets a bright echo.
    found, gain = np.zeros_like(weighted), np.ones_like(weights)
    for size_mm in _SCALES_MM:
        total = twice(weights, size_mm)
        detail = twice(weighted - found * weights, size_mm)
        detail /= np.maximum(total, 1e-3 * weights.mean() + EPSILON)
        if size_mm == _SCALES_MM[0]:
            found += detail
            continue
        power, noise = local_mean(detail**2 * total, _POWER_WINDOW_MM, sampling)
        noise_share = np.maximum(noise, 0) / np.maximum(power, EPSILON)
        own_gain = np.maximum(1 - _NOISE_MARGIN * noise_share, 0)
        # Tissue has less of finer detail, and noise has more.
        gain = np.minimum(gain, local_mean(own_gain, 2 * size_mm, sampling))
        found += gain * detail
    return found[0]
