"""Whether a region of a pair of frames has an echo that can be tracked."""

import numpy as np

from ...core.arrays import EPSILON, Complexes, Floats, Mask
from ...core.sampling import Sampling
from ...estimators.kernels import patch_sum
from .windows import dilate, level_lines, lines_across, odd, weighted_mean

MIN_CONFIDENCE = 0.45
"""What speckle reaches when it is about as strong as the noise."""

_WIDTH_MM, _MIN_LINES = 1.1, 5
_MIN_DEPTH_WAVELENGTHS = 5
_MIN_LINE_WAVELENGTHS = 30  # Lines times depth: enough that noise cannot agree by chance.
# Side lobes fill a cyst to about this level, with the motion of the tissue beside it.
_NO_ECHO_DB, _FULL_ECHO_DB = -22.0, -17.0
_FAINT_EDGE_DB = -12.0


def confidence(
    reference: Complexes, tracked: Complexes, sampling: Sampling, ignored: Mask | None = None
) -> Floats:
    """0 to 1: the `agreement` of a pair, lowered where its echo is faint.

    `ignored` samples get 0, and do not affect the others.
    """
    pair = reference, tracked, sampling, ignored
    return agreement(*pair) * echo_level_weight(*pair)


def agreement(
    reference: Complexes, tracked: Complexes, sampling: Sampling, ignored: Mask | None
) -> Floats:
    """0 to 1: how well the phase changes agree over a region of many speckles.

    Every sample counts alike, so a speckle null costs little, and bright tissue does not
    raise the value in the cyst beside it.
    """
    product = tracked * reference.conj()
    power = np.abs(product)
    used = _used(power, ignored)
    levelled, _ = level_lines(product * (used / (power + EPSILON)))
    total, count = (patch_sum(each, *_box(len(used), sampling)) for each in (levelled, used))
    found = np.minimum(np.abs(total) / (count + EPSILON), 1)
    return found * (used if ignored is None else ~ignored)


def echo_level_weight(
    reference: Complexes, tracked: Complexes, sampling: Sampling, ignored: Mask | None
) -> Floats:
    """0 to 1. It is 0 in a region far fainter than the tissue at its depth, even if coherent."""
    power, box = np.abs(tracked * reference), _box(len(reference), sampling)
    used = _used(power, ignored)
    is_used = used > 0 if ignored is None else ~ignored
    # The floor keeps a null from outweighing the rest of its window.
    sample_db = 10 * np.log10(power + (1e-6 * power.mean() + EPSILON))
    level_db, count = weighted_mean(sample_db, used, *box)
    level_db[(count == 0) | ~is_used] = -1e3
    tissue_db = np.sort(level_db, axis=0)[3 * len(level_db) // 4]
    # A bright layer must not raise the threshold for the tissue at its depth.
    tissue_db = np.minimum(tissue_db, np.percentile(tissue_db, 75))
    weight = (level_db - tissue_db - _NO_ECHO_DB) / (_FULL_ECHO_DB - _NO_ECHO_DB)
    is_faint = (weight < MIN_CONFIDENCE) & is_used
    if is_faint.any():
        # At the edge of a faint region the window also holds tissue, so a smaller one decides.
        own_db = weighted_mean(sample_db, used, box[0] / 2, box[1] / 2)[0]
        weight[dilate(is_faint, *box) & (own_db - tissue_db < _FAINT_EDGE_DB)] = 0
    return np.clip(weight, 0, 1) * (level_db > -1e3)


def _box(line_count: int, sampling: Sampling) -> tuple[int, int]:
    lines = lines_across(_WIDTH_MM, sampling, _MIN_LINES)
    wavelengths = max(_MIN_DEPTH_WAVELENGTHS, _MIN_LINE_WAVELENGTHS / min(lines, line_count))
    return odd(lines), odd(wavelengths * sampling.wavelength_mm / sampling.sample_spacing_mm)


def _used(power: Floats, ignored: Mask | None) -> Floats:
    return (power != 0 if ignored is None else (power != 0) & ~ignored).astype(np.float32)
