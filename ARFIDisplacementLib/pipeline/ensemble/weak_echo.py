"""Cells whose echo is lost in noise. Using all early frames resolves a single dead line.

The coherence between two frames is SNR / (1 + SNR), or about 0.3 in a cell of noise alone.
"""

import numpy as np

from ...core.arrays import Floats, Mask
from .cells import Cells
from .windows import box_mean, dilate, lines_across, weighted_mean

NOISE_COHERENCE = 0.55
"""The mean over a patch whose echo is about as strong as the noise."""

_NOISE_STRIP, _NOISE_CELL = 0.4, 0.6
_PATCH_WIDTH_MM, _MIN_PATCH_LINES = 1.1, 5
_PENETRATION_MM = 2.0, 3.6
# An SNR, and how far below that of the plane: a scan that is noisy throughout is kept.
_PENETRATION_DB, _PENETRATION_BELOW_USUAL_DB = 7.0, 8.0


def weak_cells(cells: Cells, coherence: Floats, strip_coherence: Floats) -> Mask:
    """From the usual coherence between clean frames, in each cell and along 12 wavelengths."""
    lines = lines_across(_PATCH_WIDTH_MM, cells.sampling, _MIN_PATCH_LINES)
    is_weak = (strip_coherence < _NOISE_STRIP) | (box_mean(coherence, lines, 1) < NOISE_COHERENCE)
    is_noise = coherence < _NOISE_CELL
    is_weak = dilate(is_weak & is_noise, 1, 1) & (is_weak | is_noise)
    return is_weak | _is_beyond_penetration(cells, coherence, is_weak)


def _is_beyond_penetration(cells: Cells, coherence: Floats, is_weak: Mask) -> Mask:
    """Below the last good echo of a line, the fit of background motion has no support."""
    if is_weak.all():
        return is_weak
    usual = float(np.median(coherence[~is_weak]))
    usual_snr = usual / max(1 - usual, 1e-6)
    snr = min(10 ** (_PENETRATION_DB / 10), usual_snr * 10 ** (-_PENETRATION_BELOW_USUAL_DB / 10))
    weights = (~is_weak).astype(np.float32)
    is_good = weighted_mean(coherence, weights, *cells.window(*_PENETRATION_MM))[0] > snr / (
        1 + snr
    )
    return ~np.logical_or.accumulate(is_good[:, ::-1], axis=1)[:, ::-1]
