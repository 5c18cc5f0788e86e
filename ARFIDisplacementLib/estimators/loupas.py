"""Loupas' 2-D autocorrelator (IEEE Trans. UFFC 42(4), 1995).

    u = -c angle(R) / (4 pi f)

R is `tracked * conj(reference)` summed over the kernel. f is the echo's local frequency:
the demodulation frequency plus that of both frames' axial lag-one autocorrelation.
"""

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.sampling import Sampling
from ..core.settings import Settings
from .frame_pairs import Estimate, Estimator
from .kernels import kernel_sum

# At a speckle null the local frequency can reach zero. No real echo strays this far.
MAX_FREQUENCY_OFFSET = 0.5


def prepare(sampling: Sampling, settings: Settings, threads: int | None) -> Estimator:
    kernel = {name: getattr(settings, name) for name in ("kernel_wavelengths", "kernel_lines")}
    return lambda reference, tracked: Estimate(loupas(reference, tracked, sampling, **kernel))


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
    phase_rad = angle(kernel_sum(tracked * reference.conj(), *kernel))
    lag_one = kernel_sum(axial_lag_one(reference, tracked), *kernel)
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
    cross = np.abs(kernel_sum(tracked * reference.conj(), *kernel))
    norm = np.sqrt(kernel_sum(np.abs(reference) ** 2, *kernel))
    norm *= np.sqrt(kernel_sum(np.abs(tracked) ** 2, *kernel))
    return np.minimum(cross / np.maximum(norm, np.finfo(np.float32).tiny), 1)


def axial_lag_one(reference: Complexes, tracked: Complexes) -> Complexes:
    """Each sample's products with its neighbours above and below, over both frames."""
    # The lines lie end to end, which NumPy multiplies fastest. Products across two are dropped.
    first, second = reference.reshape(-1), tracked.reshape(-1)
    between = np.zeros(first.size + 1, first.dtype)
    np.multiply(first[1:], first[:-1].conj(), out=between[1:-1])
    between[1:-1] += second[1:] * second[:-1].conj()
    between[:: reference.shape[-1]] = 0
    return (between[1:] + between[:-1]).reshape(reference.shape)


def echo_rad_per_sample(lag_one: Complexes, sampling: Sampling) -> Floats:
    """The echo's local frequency, as the phase that it turns through in one sample."""
    carrier = sampling.carrier_rad_per_sample
    bound = MAX_FREQUENCY_OFFSET * carrier
    return carrier + np.clip(angle(lag_one), -bound, bound)


def angle(values: Complexes) -> Floats:
    """`np.angle`, through `arctan`. Without AVX-512, that is twice as fast as `arctan2`."""
    real = values.real + np.finfo(np.float32).tiny  # So that 0 has the angle 0.
    with np.errstate(over="ignore"):
        phase_rad = np.asarray(np.arctan(values.imag / real))
    return np.subtract(phase_rad, np.copysign(np.pi, phase_rad), out=phase_rad, where=real < 0)
