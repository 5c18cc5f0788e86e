"""What the default network sees in place of raw I/Q.

A wide Loupas estimate is taken out of the tracked frame first. What remains is divided by
its own local size. So the network works alike at every gain, shift and noise level, and
can only correct an estimate that is already calibrated.
"""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

import numpy as np

from ..core.arrays import EPSILON, Complexes, Floats
from ..core.sampling import Sampling
from .kernels import patch_sum
from .loupas import angle, axial_lag_one, echo_rad_per_sample
from .shift import phasor, undo_shift

_WINDOW_SAMPLES, _WINDOW_LINES = 9, 5
_MIN_SCALE_RAD = 1e-3


class Channel(IntEnum):
    """The network's inputs. A "change" is from the reference to the aligned tracked frame."""

    PHASE_CHANGE_TIMES_AMPLITUDE = 0
    AMPLITUDE_CHANGE = 1
    PHASE_CHANGE = 2
    RELATIVE_AMPLITUDE_CHANGE = 3
    AMPLITUDE = 4
    LOG_AMPLITUDE = 5
    AXIAL_PHASE_STEP = 6
    LATERAL_PHASE_STEP = 7
    AXIAL_COARSE_GRADIENT = 8
    LATERAL_COARSE_GRADIENT = 9
    PHASE_CHANGE_TIMES_POWER = 10
    AMPLITUDE_CHANGE_TIMES_AMPLITUDE = 11
    LOG_SIZE_OF_CHANGE = 12
    LOG_SAMPLES_PER_PERIOD = 13
    LOG_WAVELENGTH = 14
    LOG_LINE_SPACING = 15


@dataclass(frozen=True)
class Features:
    """Displacement is `coarse_um + scale_um * output`, for the network's output on `channels`."""

    channels: Floats  # (image, channel, line, sample)
    coarse_um: Floats
    scale_um: Floats

    def estimate(self, outputs: Floats) -> tuple[Floats, Floats]:
        """Displacement and its standard deviation, from (image, 2, line, sample), or larger."""
        outputs = outputs[..., : self.coarse_um.shape[1], : self.coarse_um.shape[2]]
        std_um = self.scale_um * np.exp(np.clip(outputs[:, 1], -8, 4))
        return self.coarse_um + self.scale_um * outputs[:, 0], std_um


def extract(reference: Complexes, tracked: Complexes, sampling: Sampling) -> Features:
    """Features of I/Q shaped (image, line, sample), at one to two samples per carrier period."""
    aligned, coarse_um, echo_rad = align(reference, tracked, sampling)
    return describe(aligned + reference, aligned - reference, coarse_um, echo_rad, sampling)


def align(
    reference: Complexes, tracked: Complexes, sampling: Sampling
) -> tuple[Complexes, Floats, Floats]:
    """The tracked frame without a wide estimate; that estimate; the echo's radians per sample."""
    echo_rad = echo_rad_per_sample(window_sum(axial_lag_one(reference, tracked)), sampling)
    um_per_rad = 1e3 * sampling.sample_spacing_mm / echo_rad
    coarse_um = -angle(window_sum(tracked * reference.conj())) * um_per_rad
    return undo_shift(tracked, coarse_um, sampling), coarse_um, echo_rad


def describe(
    echo: Complexes,
    change: Complexes,
    coarse_um: Floats,
    echo_rad: Floats,
    sampling: Sampling,
    spare_channels: int = 0,
) -> Features:
    """Features of the sum and the difference of two frames that `coarse_um` has aligned."""
    um_per_rad = 1e3 * sampling.sample_spacing_mm / echo_rad
    amplitude = np.abs(echo)
    local_power = window_sum(amplitude**2) + EPSILON
    scale_rad = 2 * np.sqrt(window_sum(np.abs(change) ** 2) / (local_power + EPSILON))
    scale_rad = np.clip(scale_rad, _MIN_SCALE_RAD, np.pi)
    scale_um = scale_rad * um_per_rad
    images, lines, samples = change.shape
    rms = np.sqrt(local_power / window_total(lines, samples))
    direction = echo * (1 / (amplitude + EPSILON))
    amplitude /= rms
    # The change in the echo's own frame: amplitude along the real axis, phase along the other.
    change = change * direction.conj()
    change *= 2 / (rms * scale_rad)
    softened_inverse = amplitude / (amplitude**2 + 0.04)

    axial_step = direction[..., 1:] * direction[..., :-1].conj()
    axial_step *= phasor(sampling.carrier_rad_per_sample - echo_rad)[..., 1:]
    lateral_step = direction[:, 1:] * direction[:, :-1].conj()
    gradient_gain = 8 / scale_um

    # The constants bring each channel near zero mean and unit variance.
    channels = np.zeros((images, len(Channel) + spare_channels, lines, samples), np.float32)
    of = channels.swapaxes(0, 1)[: len(Channel)]
    of[Channel.PHASE_CHANGE_TIMES_AMPLITUDE] = change.imag
    of[Channel.AMPLITUDE_CHANGE] = change.real
    of[Channel.PHASE_CHANGE] = change.imag * softened_inverse
    of[Channel.RELATIVE_AMPLITUDE_CHANGE] = change.real * softened_inverse
    of[Channel.AMPLITUDE] = 2 * amplitude - 1.8
    of[Channel.LOG_AMPLITUDE] = np.log(amplitude + 0.05) + 0.2
    of[Channel.AXIAL_PHASE_STEP][..., 1:] = angle(axial_step)
    of[Channel.LATERAL_PHASE_STEP][:, 1:] = angle(lateral_step)
    of[Channel.AXIAL_COARSE_GRADIENT][..., 1:] = np.diff(coarse_um) * gradient_gain[..., 1:]
    of[Channel.LATERAL_COARSE_GRADIENT][:, 1:] = np.diff(coarse_um, axis=1) * gradient_gain[:, 1:]
    of[Channel.PHASE_CHANGE_TIMES_POWER] = change.imag * amplitude
    of[Channel.AMPLITUDE_CHANGE_TIMES_AMPLITUDE] = change.real * amplitude
    np.clip(of, -8, 8, out=of)
    of[Channel.LOG_SIZE_OF_CHANGE] = np.log(scale_rad) + 2
    of[Channel.LOG_SAMPLES_PER_PERIOD] = 0.5 + np.log(sampling.samples_per_period)
    of[Channel.LOG_WAVELENGTH] = 2 * np.log(sampling.wavelength_mm / 0.308)
    if lines > 1 and sampling.line_spacing_mm:
        of[Channel.LOG_LINE_SPACING] = np.log(sampling.line_spacing_mm / 0.16)
    return Features(channels, coarse_um, scale_um)


@lru_cache(maxsize=8)
def window_total(lines: int, samples: int, step: int = 1) -> Floats:
    return window_sum(np.ones((lines, samples), np.float32), step)


def window_sum[Array: np.ndarray](array: Array, step: int = 1) -> Array:
    """Sum over a triangular window, of values that are `step` samples apart in depth."""
    for _ in range(2):
        array = patch_sum(array, _WINDOW_LINES, math.ceil(_WINDOW_SAMPLES / step))
    return array
