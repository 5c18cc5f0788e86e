"""Samples that the scanner did not record, or recorded at the end of its range."""

import numpy as np

from ...core.arrays import Complexes, Mask
from ...core.sampling import Sampling
from .windows import box_mean, dilate, lines_across

_MIN_ZERO_RUN = 3  # A weak echo in whole counts has single zeros.
_INTERPOLATION_REACH = 2
_MIN_TIES = 3
_CLIPPED_WINDOW_MM = 0.8
# A clipped sample still has the phase change of its other component. On simulated speckle the
# estimate is within 4% below this share, and a quarter low when nearly all samples clip.
_MAX_CLIPPED_SHARE = 0.2


def missing_samples(iq: Complexes) -> Mask:
    """Runs of zeros along a line, and the samples whose interpolation would use them."""
    is_zero = (iq.view(np.float32) == 0).view(np.uint16) == 0x0101  # Four times as fast as iq == 0.
    if not is_zero.any():
        return is_zero
    is_in_run = ~dilate(~is_zero, 0, _MIN_ZERO_RUN // 2)
    return dilate(is_in_run, 0, _MIN_ZERO_RUN // 2 + _INTERPOLATION_REACH)


def clipped_samples(iq: Complexes, sampling: Sampling) -> Mask:
    """Where clipping hides a change of phase: I and Q both clip, or many samples nearby do.

    The limits of the range are the extreme values, if several samples have exactly those.
    """
    parts = iq.view(np.float32)
    at_limit = np.zeros(parts.shape, bool)
    for limit in parts.max(), parts.min():
        if limit and np.count_nonzero(ties := parts == limit) >= _MIN_TIES:
            at_limit |= ties
    in_i, in_q = at_limit[:, ::2], at_limit[:, 1::2]
    if not at_limit.any():
        return in_i
    lines = lines_across(_CLIPPED_WINDOW_MM, sampling, at_least=1)
    depths = _CLIPPED_WINDOW_MM / sampling.sample_spacing_mm
    share = box_mean((in_i | in_q).astype(np.float32), lines, depths)
    return (share > _MAX_CLIPPED_SHARE) | (in_i & in_q)
