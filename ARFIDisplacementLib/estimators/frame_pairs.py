"""What every estimator takes and gives, and the checks on it."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.errors import ArfiError
from ..core.sampling import Sampling

# Small enough to stay in the processor's cache, and to bound memory on any input.
_SAMPLES_PER_BLOCK = 100_000
# The allocator reuses arrays of this size. Larger ones are paged in anew on every call, which takes
# several times as long as the arithmetic of a kernel method.
_SAMPLES_PER_BAND = 10_000
_SAFE_PEAK = 1e-2, 1e6  # Fourth powers of these still fit single precision.


class Estimate(NamedTuple):
    """Displacement, positive away from the probe, and its standard deviation if known."""

    displacement_um: Floats
    std_um: Floats | None = None


Estimator = Callable[[Complexes, Complexes], Estimate]


def on_any_pair(
    estimator: Estimator,
    sampling: Sampling,
    reach_lines: int | None,
    reference: Complexes,
    tracked: Complexes,
) -> Estimate:
    """Run an estimator of (image, line, sample) blocks on I/Q as users have it.

    That is any leading axes, precision and gain. A sample that is not finite gives NaN.
    `reach_lines` is how many lines on either side an estimate depends on, if that is known.
    """
    reference, tracked = _checked(reference, tracked, sampling)
    shape = reference.shape
    lines, samples = (1, *shape)[-2:]
    reference, tracked = (frame.reshape(-1, lines, samples) for frame in (reference, tracked))
    outputs: list[Floats] = []
    for block, kept in _blocks(reference.shape, reach_lines):
        frames, missing = _at_safe_gain(reference[block], tracked[block])
        maps = [values for values in estimator(*frames) if values is not None]
        outputs = outputs or [np.empty(reference.shape, np.float32) for _ in maps]
        for output, values in zip(outputs, maps, strict=True):
            values = values if missing is None else np.where(missing, np.nan, values)
            output[block][:, kept] = values[:, kept]
    return Estimate(*(output.reshape(shape) for output in outputs))


def _blocks(
    shape: tuple[int, ...], reach_lines: int | None
) -> Iterator[tuple[tuple[slice, slice], slice]]:
    """The images and lines of each block, and which of its lines are not there as a margin."""
    images, lines, samples = shape
    size = _SAMPLES_PER_BLOCK if reach_lines is None else _SAMPLES_PER_BAND
    margin = reach_lines or 0
    height = lines if reach_lines is None else max(size // samples, 8 * margin, 1)
    step = max(1, size // (lines * samples))
    for image, line in product(range(0, images, step), range(0, lines, height)):
        first = max(line - margin, 0)
        block = slice(image, image + step), slice(first, line + height + margin)
        yield block, slice(line - first, line - first + height)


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


def _at_safe_gain(
    reference: Complexes, tracked: Complexes
) -> tuple[list[Complexes], np.ndarray | None]:
    """Both frames in single precision at a safe gain, and where samples were missing."""
    frames, missing = [np.ascontiguousarray(frame) for frame in (reference, tracked)], None
    peak = _peak(frames)
    if not np.isfinite(peak).all():
        missing = ~(np.isfinite(reference) & np.isfinite(tracked))
        frames = [np.where(missing, 0, frame) for frame in frames]
        peak = _peak(frames)
    if not _SAFE_PEAK[0] < peak.min() <= peak.max() < _SAFE_PEAK[1]:
        # A power of two changes no digit, so the result does not depend on where the peak is.
        gain = np.ldexp(np.ones_like(peak), -np.frexp(peak)[1])
        frames = [frame * gain for frame in frames]
    return [np.ascontiguousarray(frame, np.complex64) for frame in frames], missing


def _peak(frames: list[Complexes]) -> Floats:
    """Of I and Q in each image."""
    parts = (
        np.abs(frame.ravel().view(frame.real.dtype)).reshape(len(frame), -1) for frame in frames
    )
    return np.maximum(*(each.max(axis=1) for each in parts))[:, None, None]
