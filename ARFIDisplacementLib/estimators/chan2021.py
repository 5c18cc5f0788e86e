"""The network of Chan et al. (2021): raw I/Q of one line, splined to 25 MHz."""

import numpy as np

from ..core.arrays import EPSILON, Complexes, Floats
from ..core.sampling import Sampling
from ..core.settings import Settings
from . import network
from .frame_pairs import Estimate, Estimator
from .kernels import box_sum

CARRIER_HZ = 5e6
SOUND_SPEED_M_S = 1540.0
SAMPLES_PER_PERIOD = 5
# Four poolings halve the depth four times.
_SAMPLE_MULTIPLE = 16
_GAIN_WINDOW_PERIODS = 31


def prepare(sampling: Sampling, settings: Settings, threads: int | None) -> Estimator:
    model = network.load("chan2021", settings.model, threads)
    model.require(sampling, "carrier_hz")

    def estimator(reference: Complexes, tracked: Complexes) -> Estimate:
        count = reference.shape[-1]
        inputs = network_inputs(reference.reshape(-1, count), tracked.reshape(-1, count), sampling)
        # A few lines at a time keep the layers in the processor's cache.
        fine_um = np.concatenate([model(inputs[at : at + 8]) for at in range(0, len(inputs), 8)])
        position = np.arange(count) * SAMPLES_PER_PERIOD / sampling.samples_per_period
        below = position.astype(int)
        above = np.minimum(below + 1, fine_um.shape[-1] - 1)
        coarse_um = fine_um[:, below] + (position - below) * (fine_um[:, above] - fine_um[:, below])
        # The network reads phase, and reports it at the wavelength of its training.
        wavelength_ratio = (sampling.sound_speed_m_s / sampling.demodulation_frequency_hz) / (
            SOUND_SPEED_M_S / CARRIER_HZ
        )
        return Estimate((coarse_um * wavelength_ratio).reshape(reference.shape))

    return estimator


def network_inputs(reference: Complexes, tracked: Complexes, sampling: Sampling) -> Floats:
    """Lines shaped (line, sample) as (line, fine sample, frame, I/Q), at unit local gain."""
    window = _GAIN_WINDOW_PERIODS * sampling.samples_per_period
    power = box_sum(np.abs(reference) ** 2 + np.abs(tracked) ** 2, window, axis=-1)
    power /= box_sum(np.full(power.shape[-1], 2, np.float32), window, axis=-1)
    frames = np.stack([reference, tracked], axis=-1) / np.sqrt(power + EPSILON)[..., None]
    fine = upsample(frames, SAMPLES_PER_PERIOD / sampling.samples_per_period)
    fine = np.pad(fine, ((0, 0), (0, -fine.shape[1] % _SAMPLE_MULTIPLE), (0, 0)))
    return np.ascontiguousarray(fine, np.complex64)[..., None].view(np.float32)


def upsample(lines: np.ndarray, factor: float) -> np.ndarray:
    """Cubic-spline interpolation along axis 1, holding the last value to the end."""
    from scipy.interpolate import make_interp_spline

    count = lines.shape[1]
    spline = make_interp_spline(np.arange(count), lines, k=min(3, count - 1), axis=1)
    return spline(np.minimum(np.arange(int(np.ceil(count * factor))) / factor, count - 1))
