"""A push moves tissue away from the probe. Data that says otherwise has conjugated I/Q."""

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Floats
from .cells import Cells
from .schedule import EARLIEST_RECOVERY_MS
from .unwrapping import path_um

_MIN_PUSH_UM = 0.1
_MIN_STANDARD_ERRORS = 6
_MIN_ONE_SIDEDNESS = 0.7
_MIN_CELLS = 5


def pushed_towards_probe(
    cells: Cells, time_ms: Floats, references: Sequence[int], tracked: Sequence[int]
) -> bool:
    """Whether the picture would be negative throughout, with no sign of a true push in it."""
    anchor, frames = references[-1], [*references, *tracked]
    trust = cells.trust(frames)
    if not trust.any():
        return False
    moved_um = path_um(cells, time_ms, frames, anchor)[len(references) :]
    since_ms = time_ms[list(tracked)] - time_ms[anchor]
    # Drift is steady. A push runs ahead of the straight line from the anchor to the last frame.
    ahead_um = moved_um.mean(axis=0) - moved_um[-1] * since_ms.mean() / since_ms[-1]
    if len(tracked) > 1 and time_ms[tracked[-1]] >= EARLIEST_RECOVERY_MS:
        return _is_negative(ahead_um, trust)
    return _is_negative(moved_um.mean(axis=0), trust) and not _is_negative(-ahead_um, trust)


def _is_negative(values_um: Floats, trust: Floats) -> bool:
    """By more than noise explains, and on nearly every line that moves."""
    share = trust / trust.sum()
    mean_um = (share * values_um).sum()
    standard_error_um = np.sqrt((share**2 * (values_um - mean_um) ** 2).sum())
    either_way_um = np.abs((share * values_um).sum(axis=1)).sum()
    return 1 / (share**2).sum() > _MIN_CELLS and -mean_um > max(
        _MIN_PUSH_UM, _MIN_STANDARD_ERRORS * standard_error_um, _MIN_ONE_SIDEDNESS * either_way_um
    )
