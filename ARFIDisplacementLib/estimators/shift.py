"""Move echoes back along their lines, envelope and carrier together."""

from functools import cache

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.sampling import Sampling
from .kernels import zero_padded

_REACH_SAMPLES = 3


def undo_shift(iq: Complexes, displacement_um: Floats | float, sampling: Sampling) -> Complexes:
    """The I/Q, shaped (..., sample), as it would be without this displacement."""
    shift_samples = np.asarray(displacement_um, np.float32) / (1e3 * sampling.sample_spacing_mm)
    iq = np.broadcast_to(iq, np.broadcast_shapes(iq.shape, shift_samples.shape))
    whole = np.rint(shift_samples)
    fraction = (shift_samples - whole).astype(np.complex64)
    terms = _polynomial_terms(iq)
    if whole.any():
        count = iq.shape[-1]
        source = np.clip(np.arange(count) + whole.astype(np.intp), 0, count - 1)
        source = source + np.arange(0, iq.size, count).reshape(*iq.shape[:-1], 1)
        terms = [term.take(source) for term in terms]
    envelope = terms.pop()
    for term in reversed(terms):
        envelope *= fraction
        envelope += term
    envelope *= phasor(shift_samples * sampling.carrier_rad_per_sample)
    return envelope


def change_per_um(iq: Complexes, sampling: Sampling) -> Complexes:
    """How the I/Q, shaped (..., sample), changes as the tissue moves away from the probe."""
    count, reach = iq.shape[-1], _REACH_SAMPLES
    padded = zero_padded(iq, reach)
    slope = iq * np.asarray(1j * sampling.carrier_rad_per_sample, np.complex64)
    for lag, tap in enumerate(_taps()[0].tolist(), 1):
        slope += tap * (
            padded[..., reach + lag :][..., :count] - padded[..., reach - lag :][..., :count]
        )
    return slope * (-1e-3 / sampling.sample_spacing_mm)


def phasor(phase_rad: Floats) -> Complexes:
    """`exp(1j * phase)` through the real sine and cosine, which NumPy vectorises."""
    phase_rad = np.asarray(phase_rad, np.float32)
    result = np.empty(phase_rad.shape, np.complex64)
    result.real, result.imag = np.cos(phase_rad), np.sin(phase_rad)
    return result


def _polynomial_terms(iq: Complexes) -> list[Complexes]:
    """Coefficients of the cubic in the fractional shift that interpolates around each sample."""
    count, reach = iq.shape[-1], _REACH_SAMPLES
    padded = zero_padded(iq.astype(np.complex64, order="C", copy=False), reach)
    odd = np.empty((reach, *iq.shape), np.complex64)
    even = np.empty((reach + 1, *iq.shape), np.complex64)
    even[0] = iq
    for lag in range(1, reach + 1):
        below = padded[..., reach + lag : reach + lag + count]
        above = padded[..., reach - lag : reach - lag + count]
        np.subtract(below, above, out=odd[lag - 1])
        np.add(below, above, out=even[lag])
    linear, quadratic, cubic = (
        np.einsum("t,t...->...", taps, pairs.view(np.float32)).view(np.complex64)
        for taps, pairs in zip(_taps(), (odd, even, odd), strict=True)
    )
    return [even[0], linear, quadratic, cubic]


@cache
def _taps() -> tuple[Floats, Floats, Floats]:
    """Least-squares filters for the three terms, weighted by a broad echo spectrum."""
    grid = np.meshgrid(np.linspace(0, 0.85 * np.pi, 64), np.linspace(0.02, 0.5, 16))
    frequency, fraction = (axis.reshape(-1, 1) for axis in grid)
    weight = np.exp(-((frequency / 1.5) ** 2))
    lags = np.arange(_REACH_SAMPLES + 1)
    sines = 2 * np.sin(frequency * lags[1:])
    cosines = np.where(lags == 0, 1, 2 * np.cos(frequency * lags))

    def fit(design: Floats, target: Floats) -> Floats:
        return np.linalg.lstsq(weight * design, weight * target)[0][:, 0].astype(np.float32)

    odd = fit(np.hstack([fraction * sines, fraction**3 * sines]), np.sin(frequency * fraction))
    even = fit(fraction**2 * cosines, np.cos(frequency * fraction) - 1)
    return odd[:_REACH_SAMPLES], even, odd[_REACH_SAMPLES:]
