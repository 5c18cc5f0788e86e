"""Narrow shadows, as under a bubble or a fold of the probe's cover.

What is left of the echo there is partly reverberation, so the tissue seems stiff. A lesion can
be as dark and as stiff, but it does not follow a line for a centimetre.
"""

import numpy as np

from ...core.arrays import EPSILON, Floats, Mask
from .echo_change import EchoChanges
from .windows import box_mean, dilate, weighted_mean

_MAX_WIDTH_MM = 4.0
_PATCH_MM, _STRIP_MM, _LENGTH_MM = (0.5, 3.0), (0.5, 7.0), (0.0, 12.0)
_DARK_DB, _MIN_DARK_SHARE = 4.0, 0.8
_MAX_LOSS, _MIN_SIGMAS = 0.15, 1.5


def shadowed_cells(changes: EchoChanges) -> Mask:
    """The small cells in a dark strip that moves less than the tissue on both sides of it."""
    cells = changes.cells
    width = cells.window(_MAX_WIDTH_MM, 0)[0]
    level_db = 10 * np.log10(box_mean(changes.rest_energy, *cells.window(*_PATCH_MM)) + EPSILON)
    is_dark = _beside(level_db, width) - level_db > _DARK_DB
    length = cells.window(*_LENGTH_MM)
    is_strip = box_mean(is_dark.astype(np.float32), *length) > _MIN_DARK_SHARE
    if not is_strip.any() or cells.count < length[1]:
        return np.zeros_like(is_dark)
    is_strip = dilate(is_strip, 0, length[1] // 2) & is_dark

    strip, measurement = cells.window(*_STRIP_MM), next(changes.beyond_drift())
    own_um, weight = weighted_mean(*measurement, *strip)
    beside_um = weighted_mean(measurement[0], measurement[1] * ~is_strip, width, strip[1])[0]
    loss_um = beside_um - own_um
    is_low = (loss_um > _MAX_LOSS * np.abs(beside_um)) & (loss_um * np.sqrt(weight) > _MIN_SIGMAS)
    return dilate(is_strip & is_low, 1, strip[1] // 2) & changes.has_echo


def _beside(level_db: Floats, width: int) -> Floats:
    """The level with every dip filled in that is narrower than `width` lines."""
    from scipy.ndimage import grey_closing

    return grey_closing(level_db, (width, 1), mode="mirror")
