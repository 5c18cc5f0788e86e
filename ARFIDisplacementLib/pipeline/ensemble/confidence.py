"""Whether a region has an echo that can be tracked."""

import numpy as np

from ...core.arrays import Complexes, Floats
from ...core.sampling import Sampling
from .windows import SILENCE, box_mean, level_lines, lines_across

MIN_CONFIDENCE = 0.45
"""What speckle reaches when it is about as strong as the noise."""

_WIDTH_MM, _MIN_LINES = 1.1, 5
_MIN_DEPTH_WAVELENGTHS = 5
_MIN_LINE_WAVELENGTHS = 30  # Lines times depth: enough that noise cannot agree by chance.
_SILENT_DB, _FAINT_DB = -22.0, -17.0


def confidence(reference: Complexes, tracked: Complexes, sampling: Sampling) -> Floats:
    """0 to 1: how well the phase changes agree over a region of many speckles.

    Every sample counts alike, so a speckle null costs little, and bright tissue does not
    vouch for the cyst beside it. A region far fainter than its surroundings gets 0 even if
    it is coherent: that is clutter, which stands still and would look stiff.
    """
    lines = lines_across(_WIDTH_MM, sampling, _MIN_LINES)
    wavelengths = max(_MIN_DEPTH_WAVELENGTHS, _MIN_LINE_WAVELENGTHS / min(lines, len(reference)))
    box = _odd(lines), _odd(wavelengths * sampling.wavelength_mm / sampling.sample_spacing_mm)

    product = tracked * reference.conj()
    power = np.abs(product) + SILENCE
    levelled, _ = level_lines(product * (1 / power))
    agreement = np.minimum(np.abs(box_mean(levelled, *box)), 1)

    floor = 1e-6 * power.mean()  # Keeps exact zeros from dragging their neighbours down.
    level_db = 10 * box_mean(np.log10(power + floor), *box)
    tissue_db = np.sort(level_db, axis=0)[3 * len(level_db) // 4]
    # A bright layer must not raise the bar for the tissue at its depth.
    tissue_db = np.minimum(tissue_db, np.percentile(tissue_db, 75))
    audible = (level_db - tissue_db - _SILENT_DB) / (_FAINT_DB - _SILENT_DB)
    return agreement * np.clip(audible, 0, 1)


def _odd(length: float) -> int:
    return 2 * int(length / 2) + 1
