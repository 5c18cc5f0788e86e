"""What the default network sees in place of raw I/Q.

A wide Loupas estimate is taken out of the tracked frame first. What remains is divided by
its own local size. So the network works alike at every gain, shift and noise level, and
can only correct an estimate that is already calibrated.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.sampling import Sampling
from .kernels import Array, box_sum
from .loupas import angle, axial_lag_one, echo_rad_per_sample
from .shift import phasor, undo_shift

CHANNELS = 16
_WINDOW_SAMPLES, _WINDOW_LINES = 9, 5
_SILENCE = np.float32(1e-30)
_MIN_SCALE_RAD = 1e-3


@dataclass(frozen=True)
class Features:
    """Displacement is `coarse_um + scale_um * output`, for the network's output on `channels`."""

    channels: Floats  # (image, channel, line, sample)
    coarse_um: Floats
    scale_um: Floats


def extract(reference: Complexes, tracked: Complexes, sampling: Sampling) -> Features:
    """Features of I/Q shaped (image, line, sample), at one to two samples per carrier period."""
    sample_spacing_um = 1e3 * sampling.sample_spacing_mm
    echo_rad = echo_rad_per_sample(_smooth(axial_lag_one(reference, tracked)), sampling)
    um_per_rad = sample_spacing_um / echo_rad
    coarse_um = -angle(_smooth(tracked * reference.conj())) * um_per_rad
    aligned = undo_shift(tracked, coarse_um, sampling)

    echo, change = aligned + reference, aligned - reference
    amplitude = np.abs(echo)
    local_power = _smooth(amplitude**2) + _SILENCE
    scale_rad = 2 * np.sqrt(_smooth(np.abs(change) ** 2) / (local_power + _SILENCE))
    scale_rad = np.clip(scale_rad, _MIN_SCALE_RAD, np.pi)
    scale_um = scale_rad * um_per_rad
    images, lines, samples = echo.shape
    rms = np.sqrt(local_power / _window_total(lines, samples))
    direction = echo * (1 / (amplitude + _SILENCE))
    amplitude /= rms
    # The change in the echo's own frame: amplitude along the real axis, phase along the other.
    change *= direction.conj()
    change *= 2 / (rms * scale_rad)
    softened_inverse = amplitude / (amplitude**2 + 0.04)

    channels = np.zeros((images, CHANNELS, lines, samples), np.float32)
    channels[:, 0], channels[:, 1] = change.imag, change.real
    np.multiply(channels[:, :2], softened_inverse[:, None], out=channels[:, 2:4])
    channels[:, 4] = 2 * amplitude - 1.8
    channels[:, 5] = np.log(amplitude + 0.05) + 0.2
    axial_turn = direction[..., 1:] * direction[..., :-1].conj()
    axial_turn *= phasor(sampling.carrier_rad_per_sample - echo_rad)[..., 1:]
    channels[:, 6, :, 1:] = angle(axial_turn)
    channels[:, 7, 1:] = angle(direction[:, 1:] * direction[:, :-1].conj())
    channels[:, 8, :, 1:] = np.diff(coarse_um, axis=-1)
    channels[:, 9, 1:] = np.diff(coarse_um, axis=-2)
    channels[:, 8:10] *= (8 / scale_um)[:, None]
    np.multiply(channels[:, :2], amplitude[:, None], out=channels[:, 10:12])
    np.clip(channels[:, :12], -8, 8, out=channels[:, :12])
    channels[:, 12] = np.log(scale_rad) + 2
    channels[:, 13] = 0.5 + np.log(sampling.samples_per_period)
    channels[:, 14] = 2 * np.log(sampling.wavelength_mm / 0.308)
    if lines > 1 and sampling.line_spacing_mm:
        channels[:, 15] = np.log(sampling.line_spacing_mm / 0.16)
    return Features(channels, coarse_um, scale_um)


@lru_cache(maxsize=4)
def _window_total(lines: int, samples: int) -> Floats:
    return _smooth(np.ones((lines, samples), np.float32))


def _smooth(array: Array) -> Array:
    """Sum over a triangular window."""
    for _ in range(2):
        array = box_sum(box_sum(array, _WINDOW_SAMPLES, axis=-1), _WINDOW_LINES, axis=-2)
    return array
