"""Normalised cross-correlation, with a cosine fitted to its peak.

    rho(lag) = sum(reference * shifted) / sqrt(sum(reference**2) * sum(shifted**2))

The sums run over the kernel of the RF, and `shifted` is the tracked line moved back by the lag
(Pinton, Dahl and Trahey, IEEE Trans. UFFC 53(6), 2006). From I/Q, the same sums are the real parts
of complex ones. The cosine is that of de Jong et al. (Ultrasonic Imaging 12(2), 1990).
"""

import math

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.sampling import Sampling
from ..core.settings import Settings
from .frame_pairs import Estimate, Estimator
from .kernels import kernel_sum
from .shift import undo_shift

# The search covers one period of the echo, a quarter wavelength either way. A wider one would
# find the neighbouring peaks. The outermost lags only serve the fit.
_LAG_STEP_WAVELENGTHS = 1 / 12
_LAGS = np.arange(-4, 5)
_SLOPE_WEIGHT = 1 / (2 * math.sin(4 * math.pi * _LAG_STEP_WAVELENGTHS)) ** 2
_EPSILON = np.float32(1e-30)


def prepare(sampling: Sampling, settings: Settings, threads: int | None) -> Estimator:
    kernel = sampling, settings.kernel_wavelengths, settings.kernel_lines
    step_um = 1e3 * _LAG_STEP_WAVELENGTHS * sampling.wavelength_mm

    def correlation(reference: Complexes, shifted: Complexes) -> Floats:
        """Without the reference's own norm, which is the same at every lag."""
        products = reference.real * shifted.real + reference.imag * shifted.imag
        power = kernel_sum(shifted.real**2 + shifted.imag**2, *kernel)
        return kernel_sum(products, *kernel) / np.sqrt(power + _EPSILON)

    def estimator(reference: Complexes, tracked: Complexes) -> Estimate:
        shifted = (undo_shift(tracked, lag * step_um, sampling) for lag in _LAGS)
        rho = np.array([correlation(reference, each) for each in shifted])
        before, at, after = rho[:-2], rho[1:-1], rho[2:]
        # The height of the cosine itself, as the lags may fall on either side of the true peak.
        height = at**2 + (after - before) ** 2 * _SLOPE_WEIGHT
        best = 1 + (height * (at >= np.maximum(before, after))).argmax(axis=0, keepdims=True)
        around = (np.take_along_axis(rho, best + side, axis=0)[0] for side in (-1, 0, 1))
        return Estimate((_LAGS[best[0]] + _cosine_peak(*around)) * step_um)

    return estimator


def _cosine_peak(before: Floats, peak: Floats, after: Floats) -> Floats:
    """Where the cosine through three equally spaced values is highest, in steps from the middle."""
    peak = np.maximum(peak, _EPSILON)
    rad_per_step = np.arccos(np.clip((before + after) / (2 * peak), -0.999, 0.999))
    return np.clip(
        np.arctan2(after - before, 2 * peak * np.sin(rad_per_step)) / rad_per_step, -1, 1
    )
