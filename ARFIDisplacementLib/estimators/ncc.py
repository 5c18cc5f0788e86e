"""Normalised cross-correlation, with a cosine fitted to its peak.

    rho(lag) = sum(reference * shifted) / sqrt(sum(reference**2) * sum(shifted**2))

The sums run over the kernel of the RF, and `shifted` is the tracked line moved back by the lag
(Pinton, Dahl and Trahey, IEEE Trans. UFFC 53(6), 2006). From I/Q, the same sums are the real parts
of complex ones. The cosine is that of de Jong et al. (Ultrasonic Imaging 12(2), 1990).
"""

import math
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.arrays import EPSILON, Complexes, Floats, Integers
from ..core.sampling import Sampling
from ..core.settings import Settings
from .frame_pairs import Estimate, Estimator
from .kernels import kernel_sum, zero_padded
from .shift import phasor, undo_shift

# The search covers one period of the echo, a quarter wavelength either way. A wider one would
# find the neighbouring peaks. The outermost lags only serve the fit.
_LAG_STEP_WAVELENGTHS = 1 / 12
_LAGS = np.arange(-4, 5)
_SLOPE_WEIGHT = 1 / (2 * math.sin(4 * math.pi * _LAG_STEP_WAVELENGTHS)) ** 2
_INTERPOLATION_REACH_SAMPLES = 3


def prepare(sampling: Sampling, settings: Settings, threads: int | None) -> Estimator:
    kernel = sampling, settings.kernel_wavelengths, settings.kernel_lines
    step_um = 1e3 * _LAG_STEP_WAVELENGTHS * sampling.wavelength_mm
    taps = _interpolation_taps(_LAGS * step_um, sampling)
    lag_samples = _LAGS[:, None, None] * step_um / (1e3 * sampling.sample_spacing_mm)
    carriers = phasor(lag_samples * sampling.carrier_rad_per_sample)

    def correlations(reference: Complexes, tracked: Complexes) -> Floats:
        """By lag. They leave out the reference's own norm, which is the same at every lag."""
        rho = np.empty((len(_LAGS), *reference.shape), np.float32)
        for envelope, carrier, out in zip(_filtered(tracked, taps), carriers, rho, strict=True):
            power = kernel_sum(np.abs(envelope) ** 2, *kernel)
            products = kernel_sum((envelope * carrier * reference.conj()).real, *kernel)
            np.divide(products, np.sqrt(power + EPSILON), out=out)
        return rho

    def estimator(reference: Complexes, tracked: Complexes) -> Estimate:
        rho = correlations(reference, tracked).reshape(len(_LAGS), -1)
        best = _highest_peak(rho)
        at_best = best * reference.size + np.arange(reference.size)
        around = (rho.take(at_best + side * reference.size) for side in (-1, 0, 1))
        lag = _LAGS.astype(np.float32)[best] + _cosine_peak(*around)
        return Estimate(lag.reshape(reference.shape) * step_um)

    return estimator


def _interpolation_taps(shifts_um: Floats, sampling: Sampling) -> Floats:
    """For each shift, the filter by which `undo_shift` moves the envelope."""
    reach = math.ceil(shifts_um.max() / (1e3 * sampling.sample_spacing_mm))
    reach += _INTERPOLATION_REACH_SAMPLES
    impulse = zero_padded(np.ones(1, np.complex64), reach)
    envelope_only = replace(sampling, demodulation_frequency_hz=0)
    return undo_shift(impulse, shifts_um[:, None], envelope_only).real[:, ::-1].copy()


def _filtered(iq: Complexes, taps: Floats) -> Complexes:
    """Through each filter, as (filter, image, line, sample). Each line is one small product."""
    windows = sliding_window_view(zero_padded(iq, taps.shape[1] // 2), iq.shape[-1], axis=-1)
    filtered = np.empty((len(taps), *iq.shape), np.complex64)
    by_line = np.moveaxis(filtered, 0, -2)
    np.matmul(taps, windows.copy().view(np.float32), out=by_line.view(np.float32))
    return filtered


def _highest_peak(rho: Floats) -> Integers:
    """Its index. The true peak lies between lags, so the height of its cosine is what counts."""
    best, highest = np.ones(rho.shape[1], np.uint8), np.zeros(rho.shape[1], np.float32)
    for index in range(1, len(rho) - 1):
        before, at, after = rho[index - 1 : index + 2]
        height = (at**2 + (after - before) ** 2 * _SLOPE_WEIGHT) * (at >= np.maximum(before, after))
        np.maximum(best, (height > highest) * np.uint8(index), out=best)
        np.maximum(highest, height, out=highest)
    return best.astype(np.intp)


def _cosine_peak(before: Floats, peak: Floats, after: Floats) -> Floats:
    """Where the cosine through three equally spaced values is highest, in steps from the middle."""
    peak = np.maximum(peak, EPSILON)
    rad_per_step = np.arccos(np.clip((before + after) / (2 * peak), -0.999, 0.999))
    return np.clip(
        np.arctan2(after - before, 2 * peak * np.sin(rad_per_step)) / rad_per_step, -1, 1
    )
