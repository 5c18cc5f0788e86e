"""Loupas' 2-D autocorrelator (IEEE Trans. UFFC 42(4), 1995).

    u = -c angle(R) / (4 pi f)

R is `tracked * conj(reference)` summed over the kernel. f is the echo's local frequency:
the demodulation frequency plus that of both frames' axial lag-one autocorrelation.
"""

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.sampling import Sampling
from .kernels import Array, box_sum

# At a speckle null the local frequency can reach zero. No real echo strays this far.
MAX_FREQUENCY_OFFSET = 0.5


def loupas(
    reference: Complexes,
    tracked: Complexes,
    sampling: Sampling,
    *,
    kernel_wavelengths: float = 1.5,
    kernel_lines: float = 1,
) -> Floats:
    """Displacement in µm, positive away from the probe, of I/Q shaped (..., line, sample)."""
    kernel = sampling, kernel_wavelengths, kernel_lines
    phase_rad = angle(_kernel_sum(tracked * reference.conj(), *kernel))
    lag_one = _kernel_sum(axial_lag_one(reference, tracked), *kernel)
    shift_samples = -phase_rad / echo_rad_per_sample(lag_one, sampling)
    return shift_samples * (1e3 * sampling.sample_spacing_mm)


def correlation(
    reference: Complexes,
    tracked: Complexes,
    sampling: Sampling,
    *,
    kernel_wavelengths: float = 1.5,
    kernel_lines: float = 1,
) -> Floats:
    """Magnitude of the normalised correlation over the kernel: 0 to 1, and 0 without echo."""
    kernel = sampling, kernel_wavelengths, kernel_lines
    cross = np.abs(_kernel_sum(tracked * reference.conj(), *kernel))
    norm = np.sqrt(_kernel_sum(np.abs(reference) ** 2, *kernel))
    norm *= np.sqrt(_kernel_sum(np.abs(tracked) ** 2, *kernel))
    return np.minimum(cross / np.maximum(norm, np.finfo(np.float32).tiny), 1)


def axial_lag_one(reference: Complexes, tracked: Complexes) -> Complexes:
    """Each sample's products with its neighbours above and below, over both frames."""
    between = reference[..., 1:] * reference[..., :-1].conj()
    between += tracked[..., 1:] * tracked[..., :-1].conj()
    centred = np.zeros_like(reference)
    centred[..., :-1] = between
    centred[..., 1:] += between
    return centred


def echo_rad_per_sample(lag_one: Complexes, sampling: Sampling) -> Floats:
    """The echo's local frequency, as the phase that it turns through in one sample."""
    carrier = sampling.carrier_rad_per_sample
    bound = MAX_FREQUENCY_OFFSET * carrier
    return carrier + np.clip(angle(lag_one), -bound, bound)


def angle(values: Complexes) -> Floats:
    """`np.angle` on contiguous copies, which NumPy vectorises."""
    return np.arctan2(values.imag.copy(), values.real.copy())


def _kernel_sum(array: Array, sampling: Sampling, wavelengths: float, lines: float) -> Array:
    samples = wavelengths * sampling.wavelength_mm / sampling.sample_spacing_mm
    return box_sum(box_sum(array, samples, axis=-1), lines, axis=-2)
