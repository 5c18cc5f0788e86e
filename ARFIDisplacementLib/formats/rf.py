"""From real RF samples to their analytic signal, within the band of the echo."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from ..core.arrays import Complexes, Floats
from ..core.errors import ArfiError
from ..core.sampling import Sampling

_SAMPLES_PER_PERIOD = 2
# Fractions of the centre frequency. No transducer's band is wider than 140%, and attenuation
# does not halve the frequency of the strongest echo.
_WIDEST_BAND, _PEAK_RANGE, _SMOOTHING, _TAPER = (0.3, 1.7), (0.55, 1.45), 0.1, 0.1
# Ratios of power: a valley of 10 dB, followed by a rise of 3 dB, separates two signals.
_VALLEY, _RISE, _ELSEWHERE = 0.1, 2, 30


class Band:
    """The echo's band, found in one frame of (line, sample), and a filter that keeps only it.

    Harmonics, interference and slow offsets would pull the measured echo frequency, by which
    every estimator turns phase into displacement. RF is sampled far more finely than its
    baseband needs, so only every `step`-th sample is kept.
    """

    def __init__(self, frame: Floats, sampling: Sampling) -> None:
        cycles = np.ravel(sampling.carrier_rad_per_sample) / (2 * np.pi)
        if 1 / cycles.max() < _SAMPLES_PER_PERIOD + 1e-3:
            raise ArfiError(
                "RF needs more than two samples per period: check rf, depth_mm and "
                "demodulation_frequency_hz."
            )
        self.step = int(1 / cycles.max() / _SAMPLES_PER_PERIOD + 1e-3)
        self._samples = math.ceil(frame.shape[-1] / self.step)
        # The padding keeps the two ends of a line apart.
        self._length = fft.next_fast_len(self._samples + 32, real=True)
        frequency = fft.rfftfreq(self._length * self.step)  # in cycles per sample
        power = _spectrum(frame, self._length * self.step, sampling.samples_per_period)
        low, high = _edges(power, frequency, cycles, sampling)
        inside = np.minimum(frequency - low, high - frequency) / (_TAPER * cycles.mean()) + 0.5
        window = np.sin(np.pi / 2 * inside.clip(0, 1)) ** 2
        self._gain = (window * 2 / self.step).astype(np.float32)[: self._length]

    def analytic(self, rf: NDArray[Any]) -> Complexes:
        """At every `step`-th sample. It is NaN within a period of a sample that is not finite."""
        rf = rf.astype(np.float32, copy=False)
        unknown = None if np.isfinite(rf.sum()) else ~np.isfinite(rf)
        rf = rf if unknown is None else np.where(unknown, 0, rf)
        spectrum = fft.rfft(rf - rf.mean(-1, keepdims=True), self._length * self.step)
        signal = fft.ifft(spectrum[..., : len(self._gain)] * self._gain, self._length)
        signal = np.ascontiguousarray(signal[..., : self._samples])
        if unknown is not None:
            near = ndimage.maximum_filter1d(unknown, 2 * _SAMPLES_PER_PERIOD * self.step + 1)
            signal[near[..., :: self.step]] = np.nan
        return signal


def _spectrum(frame: Floats, length: int, samples_per_period: float) -> Floats:
    """Smoothed power. Every depth counts alike, or the bright near field would decide."""
    centred = frame - frame.mean(-1, keepdims=True)
    level = ndimage.uniform_filter1d((centred**2).mean(0), round(10 * samples_per_period))
    levelled = centred / np.sqrt(np.maximum(level, 1e-6 * level.max()) + np.finfo(float).tiny)
    power = (np.abs(fft.rfft(levelled, length)) ** 2).mean(0)
    bins = 2 * round(_SMOOTHING * length / samples_per_period / 2) + 1
    return ndimage.uniform_filter1d(ndimage.median_filter(power, bins), bins)


def _edges(power: Floats, frequency: Floats, cycles: Floats, sampling: Sampling) -> list[float]:
    """From the echo's peak outwards, to the first deep valley or else to the widest band."""
    extremes = np.array([cycles.min(), cycles.max()])
    first, last = np.searchsorted(frequency, extremes * _PEAK_RANGE)
    peak = first + int(power[first : last + 1].argmax())
    if power.max() > _ELSEWHERE * power[peak]:
        strongest_hz = frequency[power.argmax()] * sampling.sampling_frequency_hz
        raise ArfiError(
            f"the RF is strongest at {strongest_hz / 1e6:.3g} MHz, but demodulation_frequency_hz "
            f"is {sampling.carrier_hz / 1e6:.3g} MHz. Check that, depth_mm and axes."
        )
    edges = []
    for direction, limit in zip((-1, 1), extremes * _WIDEST_BAND, strict=True):
        outwards = power[peak::direction]
        least = np.minimum.accumulate(outwards)
        rises = np.flatnonzero((least < _VALLEY * power[peak]) & (outwards > _RISE * least))
        valley = frequency[peak::direction][outwards[: rises[0]].argmin()] if len(rises) else limit
        edges.append(direction * min(direction * valley, direction * limit))
    return edges
