"""Whether a region of a pair of frames has an echo that can be tracked."""

import numpy as np

from ...core.arrays import Complexes, Floats, Mask
from ...core.sampling import Sampling
from .windows import EPSILON, dilate, level_lines, lines_across, odd, weighted_mean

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
    """0 to 1: how well the phase changes agree over a region of many speckles.

    Every sample counts alike, so a speckle null costs little, and bright tissue does not
    raise the value in the cyst beside it. A region far fainter than the tissue at its depth
    gets 0 even if it is coherent. `ignored` samples get 0, and do not affect the others.
    """
    lines = lines_across(_WIDTH_MM, sampling, _MIN_LINES)
    wavelengths = max(_MIN_DEPTH_WAVELENGTHS, _MIN_LINE_WAVELENGTHS / min(lines, len(reference)))
    box = odd(lines), odd(wavelengths * sampling.wavelength_mm / sampling.sample_spacing_mm)

    product = tracked * reference.conj()
    power = np.abs(product) + EPSILON
    used = (product != 0 if ignored is None else (product != 0) & ~ignored).astype(np.float32)
    levelled, _ = level_lines(product * (used / power))
    agreement = np.minimum(np.abs(weighted_mean(levelled, used, *box)[0]), 1)

    floor = 1e-6 * power.mean()  # Keeps a null from outweighing the rest of its window.
    level_db = 10 * weighted_mean(np.log10(power + floor), used, *box)[0]
    is_used = used > 0 if ignored is None else ~ignored
    level_db[(agreement == 0) | ~is_used] = -1e3
    tissue_db = np.sort(level_db, axis=0)[3 * len(level_db) // 4]
    # A bright layer must not raise the threshold for the tissue at its depth.
    tissue_db = np.minimum(tissue_db, np.percentile(tissue_db, 75))
    echo_level_weight = (level_db - tissue_db - _NO_ECHO_DB) / (_FULL_ECHO_DB - _NO_ECHO_DB)
    is_faint = (echo_level_weight < MIN_CONFIDENCE) & is_used
    if is_faint.any():
        # At the edge of a faint region the window also holds tissue, so a smaller one decides.
        own_db = 10 * weighted_mean(np.log10(power + floor), used, box[0] / 2, box[1] / 2)[0]
        is_edge = dilate(is_faint, box[0], box[1]) & (own_db - tissue_db < _FAINT_EDGE_DB)
        echo_level_weight[is_edge] = 0
    return agreement * np.clip(echo_level_weight, 0, 1) * (level_db > -1e3)
