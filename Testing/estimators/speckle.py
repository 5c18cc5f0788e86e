"""Speckle from a model that shares no code with the library, with exact shifts."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

import ARFIDisplacementLib as arfi
from Testing.pipeline.ensemble.echoes import noise

INNER = np.s_[..., 8:-8]
RATES = {"sampling_frequency_hz": 5e6, "demodulation_frequency_hz": 5e6, "line_spacing_mm": 0.16}


def shifted(shift_um, *, lines=32, samples=160, snr_db=40, echo_share=1.0, seed=0, **rates):
    """A random spectrum around the echo's frequency, and the same one delayed."""
    rates, rng = RATES | rates, np.random.default_rng(seed)
    carrier_hz = rates["demodulation_frequency_hz"]
    offsets_hz = np.fft.fftfreq(samples, 1 / rates["sampling_frequency_hz"])
    band = np.exp(-0.5 * ((offsets_hz / carrier_hz + 1 - echo_share) / 0.17) ** 2)
    spectrum = band * gaussian_filter1d(noise(rng, (lines, samples)), 1.25, axis=0)
    delay = np.exp(-2j * np.pi * (carrier_hz + offsets_hz) * 2e-6 * shift_um / 1540)
    frames = np.fft.ifft([spectrum, spectrum * delay])
    return frames / frames.std() + noise(rng, frames.shape) * 10 ** (-snr_db / 20)


def estimate(frames, method, **options):
    return arfi.estimate(*frames, method, **RATES | options)


def banded(shift_um, step_um, band_samples, **options):
    """Bands in depth that move `step_um` more than those between them, and where they are.

    A network refines a wide estimate, which alone is right for a uniform shift but blurs these.
    """
    low, high = (shifted(shift_um + side * step_um / 2, **options) for side in (-1, 1))
    is_high = np.arange(low.shape[-1]) // band_samples % 2 == 1
    return np.where(is_high, high, low), is_high


def step_found_um(found_um, is_high):
    inner_um, is_high = found_um[INNER], is_high[INNER]
    return inner_um[..., is_high].mean() - inner_um[..., ~is_high].mean()
