"""Echoes that never move: reverberation in an air gap, or clutter in a cyst or the bladder.

They are coherent and can be as bright as tissue, so they would be drawn as a hard lesion. But
the stiffest lesion still moves a little, and a mean over the whole region shows that.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain

import numpy as np

from ...core.arrays import EPSILON, Mask
from .echo_change import EchoChanges, Measurement
from .push_extent import is_motion_expected, is_single_push
from .windows import dilate, weighted_mean

# Width by depth: a patch, a single line, and a thin layer.
_WINDOWS_MM = (1.1, 1.8), (0.0, 6.0), (4.0, 0.0)
_CANDIDATE_SIGMAS, _LATER_SIGMAS, _REGION_SIGMAS = 3.0, 4.5, 1.5
_LESION_MM = 6.0, 6.0
# Shares of the plane's strong displacement. Cancer of 6 m/s in a gland of 4.8 m/s has about 0.6.
_STILL_SHARE, _STIFF_SHARE, _CORE_SHARE = 0.04, 0.25, 0.3
_MIN_EXPECTED_SHARE = 0.25


def still_cells(changes: EchoChanges, pushes: int | None) -> Mask:
    """The small cells whose echo stands still where the tissue must have moved.

    `pushes` is how many the plane has, if the file says so.
    """
    cells, strong_um = changes.cells, changes.strong_um
    if not strong_um or pushes == 1:
        return np.zeros_like(changes.has_echo)

    @cache
    def is_expected() -> Mask:
        return is_motion_expected(changes, is_swept=bool(pushes)) & ~_moves_a_little(changes)

    found = [
        _still_regions(changes.recorded(), cells.window(*size_mm), strong_um, is_expected)
        for size_mm in _WINDOWS_MM
    ]
    if changes.path.schedule.recovered:
        # A push that did not fire leaves its lines drifting with the rest of the tissue.
        whole_line = 1, 2 * cells.count
        found.append(_still_regions(changes.beyond_drift(), whole_line, strong_um, is_expected))
    still = np.any(found, axis=0) & changes.has_echo
    if still.any() and not pushes and is_single_push(changes):
        return np.zeros_like(still)
    return still


def _moves_a_little(changes: EchoChanges) -> Mask:
    """Where the cores of the stiff regions nearby, taken together, are not still."""
    cells, (pushed_um, weights) = changes.cells, next(changes.recorded())
    patch_um = weighted_mean(pushed_um, weights, *cells.window(*_WINDOWS_MM[0]))[0]
    moved_um = np.maximum(np.abs(patch_um), changes.smooth_push[0])
    is_core = ~dilate(moved_um > _CORE_SHARE * changes.strong_um, 1, 0)
    mean_um, weight = weighted_mean(pushed_um, weights * is_core, *cells.window(*_LESION_MM))
    margin_um = _REGION_SIGMAS / np.sqrt(weight + EPSILON)
    return mean_um > np.hypot(_STILL_SHARE * changes.strong_um, margin_um)


def _still_regions(
    measurements: Iterator[Measurement],
    window: tuple[int, int],
    strong_um: float,
    is_expected: Callable[[], Mask],
) -> Mask:
    """Regions of windows that move in no measurement, and as a whole not in the first."""
    from scipy import ndimage

    floor_um = _STILL_SHARE * strong_um
    pushed_um, weights = first = next(measurements)
    candidates, sigmas = weights > 0, _CANDIDATE_SIGMAS
    for measurement in chain([first], measurements):
        mean_um, weight = weighted_mean(*measurement, *window)
        candidates &= (np.abs(mean_um) - floor_um) * np.sqrt(weight) < sigmas
        sigmas = _LATER_SIGMAS
        if not candidates.any() or not (candidates & is_expected()).any():
            return np.zeros_like(candidates)

    regions, count = ndimage.label(candidates, np.ones((3, 3)))

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(regions.ravel(), values.ravel(), count + 1)

    # The border of a region moves in part, so its core is judged, if it has one.
    is_core = ~dilate(~candidates, min(window[0] // 2, 2), 1)
    has_core = total(is_core) > total(candidates) / 5
    weights = weights * (is_core | ~has_core[regions])
    moved_um = np.abs(total(weights * pushed_um)) / (total(weights) + EPSILON)
    margin_um = _REGION_SIGMAS / np.sqrt(total(weights) + EPSILON)
    enough = np.minimum(_MIN_EXPECTED_SHARE * total(candidates), 3 * window[0] * window[1])
    is_still = moved_um < np.hypot(floor_um, margin_um)
    is_still &= (moved_um + margin_um < _STIFF_SHARE * strong_um) & (total(is_expected()) >= enough)
    is_still[0] = False
    # Windows at the border also hold tissue, and so does the beam beyond them.
    lines, depths = (size // 2 + 1 for size in window)
    return dilate(is_still[regions], lines if window[0] > 1 else 0, depths)
