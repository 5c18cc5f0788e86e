"""One image of the speed, fitted to the delays of all pushes and pairs of tracks at once."""

from collections.abc import Mapping

import numpy as np

from ...core.arrays import Floats
from .delays import SPEED_RANGE_M_S
from .pixels import PIXEL_MM, Equations, Pixels
from .pooling import TINY
from .total_variation import TotalVariation

MAX_RELATIVE_ERROR = 0.12
"""The expected error at which the quality is 0: half the contrast of cancer."""
# The sigmas of Gaussians: an edge, a small lesion and a large one.
_EDGE_MM, _REGION_MM, _BROAD_MM = 0.8, 1.5, 2.5
# Chosen on simulated lesions. Twice this strength begins to erase faint ones.
_STRENGTH_PER_NOISE, _EDGE_STEP = 1.4, 0.025
_PASSES = 2
# A wave feels the tissue above and below its path. This is the sigma of that blur in simulations.
_DIFFRACTION_MM = 1.2
# Where a place shows less than this share of the motion around it, a still echo hides the tissue.
_MIN_OWN_MOTION, _OWN_MM = 0.3, 0.5


def fit_speed(
    planes: Mapping[int, Equations], plane: int, pixels: Pixels, slowest_m_s: float
) -> tuple[Floats, Floats]:
    """The speed in m/s and its quality, as (cell, x). Both are NaN where no wave can be followed.

    Smoothing follows the noise, so it is slight where the waves are clear. Later passes spare the
    edges that the first found, and so give a lesion its contrast back (Candès et al. 2008). They
    also undo the blur in depth, by Van Cittert's iteration.
    """
    own, near = planes[plane], pixels.neighbours(plane).items()
    matrix = np.zeros_like(own.matrix)
    for other, share in near:
        matrix += share[:, None, None] * planes[other].matrix
    right = np.sum([share[:, None] * planes[other].right for other, share in near], axis=0)
    precision = matrix.sum(axis=-1).clip(0)  # That of a wide, uniform region, for each pixel.

    lowest, highest = 1 / SPEED_RANGE_M_S[1], 1 / SPEED_RANGE_M_S[0]
    scale = float(np.clip(np.sum(right) / (precision.sum() + TINY), lowest, highest))
    regional_right, regional = pixels.blurred(np.stack([right, precision]), _REGION_MM)
    start = ((regional_right + 1 / scale) / (regional + 1 / scale**2)).clip(lowest, highest)
    matrix *= scale**2
    strength = _STRENGTH_PER_NOISE * pixels.blurred(np.sqrt(precision * scale**2 + 1), _EDGE_MM)
    aspect = PIXEL_MM / pixels.cells.height_mm
    fit = TotalVariation(matrix, start / scale, float(strength.mean()), aspect)
    image = fit.solve(scale * right, strength)
    for _ in range(_PASSES):
        smooth = pixels.blurred(image, _EDGE_MM)
        down, across = (np.diff(smooth, axis=n, append=smooth.take([-1], n)) for n in (0, 1))
        steps = np.hypot(across, aspect * down) / smooth.clip(0.1)
        lost = image - pixels.blurred(image, _DIFFRACTION_MM, across_mm=0.01)
        restored = scale * right + (matrix @ lost[..., None])[..., 0]
        image = fit.solve(restored, strength / (1 + steps / _EDGE_STEP))
    # Flat patches would hide faint lesions, and their CNR would be huge. So the broad part of
    # what the fit left out is put back.
    left_out = scale * right - (matrix @ (image - lost)[..., None])[..., 0]
    left_out, total = pixels.blurred(np.stack([left_out, precision * scale**2]), _BROAD_MM)
    slowness = scale * (image + left_out / (total + 1))

    # A lesser precision close by counts, or strong waves around a place would vouch for it.
    least = np.minimum(regional, 2 * pixels.blurred(precision, _EDGE_MM)) + TINY
    region_pixels = 4 * np.pi * _REGION_MM**2 / (PIXEL_MM * pixels.cells.height_mm)
    quality = 1 - 1 / (np.sqrt(region_pixels * least) * slowness.clip(lowest)) / MAX_RELATIVE_ERROR
    motion, around = pixels.blurred(own.motion, _OWN_MM)
    is_known = (own.motion[1] > 0) & (motion > _MIN_OWN_MOTION * around)
    is_known &= (quality > 0) & (lowest < slowness) & (slowness < min(highest, 1 / slowest_m_s))
    return 1 / np.where(is_known, slowness, np.nan), np.where(is_known, quality, np.nan)
