"""Oversampled I/Q as interleaved copies at the network's rate, and back.

Running every copy, not only one, keeps a sample's estimate the same wherever the line starts.
"""

from dataclasses import replace

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.sampling import Sampling
from .kernels import box_sum, zero_padded

_MIN_SAMPLES_PER_PERIOD = 0.95
_FILTER_REACH = 3


def decimation(sampling: Sampling) -> int:
    """The number of copies that leaves each with one to two samples per carrier period."""
    return max(1, int(sampling.samples_per_period / _MIN_SAMPLES_PER_PERIOD))


def split(
    reference: Complexes, tracked: Complexes, sampling: Sampling
) -> list[tuple[Complexes, Complexes, Sampling]]:
    """The copies of a frame pair; copy n starts at sample n."""
    step = decimation(sampling)
    if step == 1:
        return [(reference, tracked, sampling)]
    reference, tracked = low_pass(reference, step), low_pass(tracked, step)
    return [
        (np.ascontiguousarray(reference[..., at]), np.ascontiguousarray(tracked[..., at]), slower)
        for at, slower in copies(sampling, reference.shape[-1])
    ]


def copies(sampling: Sampling, samples: int) -> list[tuple[slice, Sampling]]:
    """The samples of each copy of a line, and their sampling."""
    step = decimation(sampling)
    frequency_hz = np.broadcast_to(sampling.demodulation_frequency_hz, samples)
    slower = replace(sampling, sampling_frequency_hz=sampling.sampling_frequency_hz / step)
    slices = [slice(start, None, step) for start in range(min(step, samples))]
    return [(at, replace(slower, demodulation_frequency_hz=frequency_hz[at])) for at in slices]


def merge(estimates: list[Floats]) -> Floats:
    """Interleave the copies' estimates, and average out their disagreement."""
    step = len(estimates)
    if step == 1:
        return estimates[0]
    count = sum(copy.shape[-1] for copy in estimates)
    merged = np.empty((*estimates[0].shape[:-1], count), np.float32)
    for start, copy in enumerate(estimates):
        merged[..., start::step] = copy
    return box_sum(merged, step, axis=-1) / box_sum(np.ones(count, np.float32), step, axis=-1)


def low_pass(iq: Complexes, step: int) -> Complexes:
    """Without the frequencies that every `step`-th sample cannot hold."""
    if step == 1:
        return iq
    reach = _FILTER_REACH * step
    taps = np.sinc(np.arange(-reach, reach + 1) / step) * np.kaiser(2 * reach + 1, 3)
    padded, count = zero_padded(iq, reach), iq.shape[-1]
    filtered = np.zeros_like(iq)
    for start, tap in enumerate((taps / taps.sum()).tolist()):
        filtered += tap * padded[..., start : start + count]
    return filtered
