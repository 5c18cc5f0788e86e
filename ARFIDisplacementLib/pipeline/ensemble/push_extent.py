"""Where the push must have moved the tissue.

Tissue far from a single push, or from its focus, does not move. There the displacement fades
gradually, whereas an echo that stands still has moving tissue right beside it.
"""

import numpy as np

from ...core.arrays import Mask
from .echo_change import MOVING_SIGMAS, PATCH_MM, EchoChanges
from .windows import weighted_mean

_MOVING_SHARE = 0.15  # Of the plane's strong displacement.
_NEAR_MM, _FAR_MM = (2.4, 4.8), (9.0, 12.0)
_ABRUPT_SHARE = 0.6  # A Gaussian tail gives under 0.4, unless it is narrower than a focus is.
_MIN_FOCUS_MM = 4.0  # No push moves less depth than this.
_MOST_LINES, _SOME_LINES = 0.7, 0.2
_MAX_SINGLE_PUSH_MM = 8.0  # The width at half height, after 1 ms at 4 m/s.
_WAVE_SIGMAS, _MIN_WAVE_SHARE = 3.0, 0.2


def is_motion_expected(changes: EchoChanges, *, is_swept: bool) -> Mask:
    """Displacement reaches its full size nearby, or other lines move at this depth.

    If every line `is_swept` by a push of its own, a few such lines are enough.
    """
    from scipy.ndimage import maximum_filter

    cells, (pushed_um, error_um) = changes.cells, changes.smooth_push
    size = np.abs(pushed_um) * (np.abs(pushed_um) > MOVING_SIGMAS * error_um) / changes.strong_um
    nearby, farther = (maximum_filter(size, cells.window(*mm)) for mm in (_NEAR_MM, _FAR_MM))
    is_abrupt = nearby > np.maximum(_MOVING_SHARE, _ABRUPT_SHARE * farther)
    is_abrupt &= (size > _MOVING_SHARE).any(axis=0).sum() * cells.length_mm > _MIN_FOCUS_MM
    moving_lines = ((size > _MOVING_SHARE) & (pushed_um > 0)).sum(axis=0)
    enough = (_SOME_LINES if is_swept else _MOST_LINES) * changes.has_echo.sum(axis=0)
    return is_abrupt | (moving_lines > enough)


def is_single_push(changes: EchoChanges) -> bool:
    """Whether a narrow band moves first, and a shear wave then reaches the tissue beside it.

    The front of a wave is abrupt too, so beside it nothing can be concluded from an edge.
    """
    cells, (pushed_um, error_um) = changes.cells, changes.smooth_push
    is_pushed = pushed_um > MOVING_SIGMAS * error_um
    lines = (is_pushed & (pushed_um > changes.strong_um / 2)).sum(axis=0).max()
    if lines * (cells.sampling.line_spacing_mm or 0) > _MAX_SINGLE_PUSH_MM:
        return False
    is_reached = np.zeros_like(is_pushed)
    for measurement in list(changes.beyond_drift())[1:]:
        mean_um, weight = weighted_mean(*measurement, *cells.window(*PATCH_MM))
        is_reached |= (mean_um - np.maximum(pushed_um, 0)) * np.sqrt(weight) > _WAVE_SIGMAS
    return bool((is_reached & ~is_pushed).sum() > _MIN_WAVE_SHARE * is_pushed.sum())
