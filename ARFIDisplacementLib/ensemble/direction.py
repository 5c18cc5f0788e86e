"""A push moves tissue away from the probe. Data that says otherwise has conjugated I/Q."""

from collections.abc import Sequence

import numpy as np
from numpy.polynomial import polynomial

from ..arrays import Floats
from .cells import Cells
from .schedule import EARLIEST_RECOVERY_MS

_MIN_PUSH_UM = 0.1
_MIN_STANDARD_ERRORS = 6
_MIN_ONE_SIDEDNESS = 0.7
_MIN_UNSTEADY_SHARE = 0.1


def pushed_towards_probe(
    cells: Cells, time_ms: Floats, anchor: int, tracked: Sequence[int]
) -> bool:
    """True only for a push's signature with the wrong sign; drift, turning and noise are not."""
    frames = [anchor, *tracked]
    trust = cells.trust(frames)
    if not trust.any():
        return False
    path_um = cells.path_rad(frames)[1:] * cells.um_per_rad(anchor)
    since_ms = time_ms[list(tracked)] - time_ms[anchor]
    moved_um = path_um.mean(axis=0)
    unsteady_um = moved_um - path_um[-1] * since_ms.mean() / since_ms[-1]

    if len(tracked) == 1:
        return _is_negative(moved_um, trust) and _has_focus(moved_um, trust)
    if time_ms[tracked[-1]] < EARLIEST_RECOVERY_MS or len(tracked) < 4:
        beyond_drift_um = unsteady_um - _MIN_UNSTEADY_SHARE * moved_um / len(tracked) ** 0.5
        return _is_negative(moved_um, trust) and _is_negative(beyond_drift_um, trust)
    # Accelerating tissue is unsteady too, but its path leads smoothly back to the anchor.
    to_jump = np.linalg.pinv(polynomial.polyvander(since_ms, 2))[0]
    jump_um = np.tensordot(to_jump, path_um, axes=1)
    return _is_negative(unsteady_um, trust) and _is_negative(jump_um, trust)


def _is_negative(values_um: Floats, trust: Floats) -> bool:
    """By more than noise explains, and on nearly every line that moves."""
    share = trust / trust.sum()
    mean_um = (share * values_um).sum()
    standard_error_um = np.sqrt((share**2 * (values_um - mean_um) ** 2).sum())
    either_way_um = np.abs((share * values_um).sum(axis=1)).sum()
    return (share**2).sum() < 0.2 and -mean_um > max(
        _MIN_PUSH_UM, _MIN_STANDARD_ERRORS * standard_error_um, _MIN_ONE_SIDEDNESS * either_way_um
    )


def _has_focus(moved_um: Floats, trust: Floats) -> bool:
    """With one frame, only its curved profile in depth tells a push from a drift."""
    weight = trust.sum(axis=0)
    profile_um = (trust * moved_um).sum(axis=0) / (weight + 1e-30)
    design = polynomial.polyvander(np.arange(len(weight)), 1)
    root = np.sqrt(weight / weight.sum())
    straight_um = design @ np.linalg.lstsq(root[:, None] * design, root * profile_um)[0]
    bend_um = root * (profile_um - straight_um)
    # Products of neighbours keep the bend's power and lose that of the noise.
    return bool(bend_um[1:] @ bend_um[:-1] > (_MIN_UNSTEADY_SHARE * root**2 @ profile_um) ** 2)
