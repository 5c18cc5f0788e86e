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
    reference, tracked = _low_pass(reference, step), _low_pass(tracked, step)
    frequency_hz = np.broadcast_to(sampling.demodulation_frequency_hz, reference.shape[-1:])
    slower = replace(sampling, sampling_frequency_hz=sampling.sampling_frequency_hz / step)
    return [
        (
            np.ascontiguousarray(reference[..., start::step]),
            np.ascontiguousarray(tracked[..., start::step]),
            replace(slower, demodulation_frequency_hz=frequency_hz[start::step]),
        )
        for start in range(min(step, reference.shape[-1]))
    ]


def merge(copies: list[Floats]) -> Floats:
    """Interleave the copies' estimates, and average out their disagreement."""
    step = len(copies)
    if step == 1:
        return copies[0]
    count = sum(copy.shape[-1] for copy in copies)
    merged = np.empty((*copies[0].shape[:-1], count), np.float32)
    for start, copy in enumerate(copies):
        merged[..., start::step] = copy
    return box_sum(merged, step, axis=-1) / box_sum(np.ones(count, np.float32), step, axis=-1)


def _low_pass(iq: Complexes, step: int) -> Complexes:
    reach = _FILTER_REACH * step
    taps = np.sinc(np.arange(-reach, reach + 1) / step) * np.kaiser(2 * reach + 1, 3)
    padded, count = zero_padded(iq, reach), iq.shape[-1]
    filtered = np.zeros_like(iq)
    for start, tap in enumerate((taps / taps.sum()).tolist()):
        filtered += tap * padded[..., start : start + count]
    return filtered
