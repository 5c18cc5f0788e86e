"""What every estimator takes and gives, and the checks on it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.errors import ArfiError
from ..core.sampling import Sampling

# Small enough to stay in the processor's cache, and to bound memory on any input.
_SAMPLES_PER_BLOCK = 100_000


class Estimate(NamedTuple):
    """Displacement, positive away from the probe, and its standard deviation if known."""

    displacement_um: Floats
    std_um: Floats | None = None


Estimator = Callable[[Complexes, Complexes], Estimate]


def on_any_pair(
    estimator: Estimator, sampling: Sampling, reference: Complexes, tracked: Complexes
) -> Estimate:
    """Run an estimator of (image, line, sample) blocks on I/Q as users have it.

    That is any leading axes, precision and gain. A sample that is not finite gives NaN.
    """
    reference, tracked = _checked(reference, tracked, sampling)
    shape = reference.shape
    lines, samples = (1, *shape)[-2:]
    reference, tracked = (frame.reshape(-1, lines, samples) for frame in (reference, tracked))
    step = max(1, _SAMPLES_PER_BLOCK // (lines * samples))
    outputs: list[Floats] = []
    for start in range(0, len(reference), step):
        block = slice(start, start + step)
        frames, missing = _at_unit_gain(reference[block], tracked[block])
        maps = [values for values in estimator(*frames) if values is not None]
        outputs = outputs or [np.empty(reference.shape, np.float32) for _ in maps]
        for output, values in zip(outputs, maps, strict=True):
            output[block] = values if missing is None else np.where(missing, np.nan, values)
    return Estimate(*(output.reshape(shape) for output in outputs))


def _checked(
    reference: Complexes, tracked: Complexes, sampling: Sampling
) -> tuple[Complexes, Complexes]:
    if not (np.iscomplexobj(reference) and np.iscomplexobj(tracked)):
        raise ArfiError("The frames are real, not complex. Pass baseband I/Q as i + 1j * q.")
    shapes = np.shape(reference), np.shape(tracked)
    if shapes[0][-2:] != shapes[1][-2:] or not all(
        a == b or 1 in (a, b) for a, b in zip(shapes[0][::-1], shapes[1][::-1], strict=False)
    ):
        raise ArfiError(
            f"The reference has shape {shapes[0]} and the tracked frame {shapes[1]}. "
            "Give both as (..., line, sample), with the same lines and samples."
        )
    reference, tracked = np.broadcast_arrays(reference, tracked)
    if reference.ndim == 0 or reference.size == 0 or reference.shape[-1] < 2:
        raise ArfiError(
            f"The frames have shape {reference.shape}. "
            "Give at least one line of two samples, with depth along the last axis."
        )
    if np.shape(sampling.demodulation_frequency_hz) not in ((), (1,), reference.shape[-1:]):
        raise ArfiError(
            f"There are {np.size(sampling.demodulation_frequency_hz)} demodulation frequencies "
            f"for {reference.shape[-1]} samples. Give one in all, or one for each sample."
        )
    return reference, tracked


def _at_unit_gain(
    reference: Complexes, tracked: Complexes
) -> tuple[list[Complexes], np.ndarray | None]:
    """Both frames in single precision with peaks near 1, and where samples were missing."""
    frames, missing = [reference, tracked], None
    peak = _peak(frames)
    if not np.isfinite(peak).all():
        missing = ~(np.isfinite(reference) & np.isfinite(tracked))
        frames = [np.where(missing, 0, frame) for frame in frames]
        peak = _peak(frames)
    # A power of two changes no digit, so the result does not depend on where the peak is.
    gain = np.ldexp(np.ones_like(peak), -np.frexp(peak)[1])
    return [np.ascontiguousarray(frame * gain, np.complex64) for frame in frames], missing


def _peak(frames: list[Complexes]) -> Floats:
    return np.maximum(*(np.abs(frame).max(axis=(1, 2), keepdims=True) for frame in frames))
