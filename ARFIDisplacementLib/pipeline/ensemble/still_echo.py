"""Echoes that never move: reverberation in an air gap, or clutter in a cyst or the bladder.

They are coherent and can be as bright as tissue, so they would be drawn as a hard lesion. But
the stiffest lesion still moves a little, and a mean over the whole region shows that. Tissue
far from a single push does not move either; there the displacement fades gradually, whereas a
still echo has moving tissue right beside it.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ...core.arrays import Floats, Mask
from .cells import Cells
from .echo_change import EchoChanges
from .windows import EPSILON, dilate, weighted_mean

Measurement = tuple[Floats, Floats]
"""Displacement in µm, and one over its variance, in each cell."""

# Width by depth: a patch, a single line, and a thin layer.
_WINDOWS_MM = (1.1, 1.8), (0.0, 6.0), (4.0, 0.0)
_CANDIDATE_SIGMAS, _MOVING_SIGMAS, _REGION_SIGMAS = 3.0, 4.5, 1.5
_LESION_MM, _CORE_SHARE = (6.0, 6.0), 0.3
_WAVE_SIGMAS, _MIN_WAVE_SHARE = 3.0, 0.2
# Shares of the plane's strong displacement. Prostate cancer has 0.3 or more.
_STILL_SHARE, _MOVING_SHARE, _STIFF_SHARE = 0.04, 0.15, 0.25
_NEAR_MM, _FAR_MM = (2.4, 4.8), (9.0, 12.0)
_ABRUPT_SHARE = 0.6  # A Gaussian tail gives under 0.4, unless it is narrower than a focus is.
_MIN_FOCUS_MM = 4.0  # No push moves less depth than this.
_MOST_LINES = 0.7
_MIN_EXPECTED_SHARE = 0.25


def still_cells(changes: EchoChanges) -> Mask:
    """The small cells whose echo stands still where the tissue must have moved."""
    cells, strong_um = changes.cells, changes.strong_um
    if not strong_um:
        return np.zeros_like(changes.has_echo)
    is_expected = _is_motion_expected(changes) & ~_moves_a_little(changes)
    found = [
        _still_regions(changes.recorded, cells.window(*size_mm), strong_um, is_expected)
        for size_mm in _WINDOWS_MM
    ]
    if changes.path.schedule.recovered:
        # A push that did not fire leaves its lines drifting with the rest of the tissue.
        whole_line = 1, 2 * cells.count
        found.append(_still_regions(changes.beyond_drift, whole_line, strong_um, is_expected))
    still = np.any(found, axis=0) & changes.has_echo
    # The front of a wave is abrupt too, so beside a single push nothing can be concluded.
    return still & ~np.bool_(still.any() and _has_shear_wave(changes))


def _moves_a_little(changes: EchoChanges) -> Mask:
    """Where the cores of the stiff regions nearby, taken together, are not still."""
    cells, (pushed_um, weights) = changes.cells, changes.recorded[0]()
    patch_um = weighted_mean(pushed_um, weights, *cells.window(*_WINDOWS_MM[0]))[0]
    moved_um = np.maximum(np.abs(patch_um), changes.smooth_push[0])
    is_core = ~dilate(moved_um > _CORE_SHARE * changes.strong_um, 1, 0)
    mean_um, weight = weighted_mean(pushed_um, weights * is_core, *cells.window(*_LESION_MM))
    margin_um = _REGION_SIGMAS / np.sqrt(weight + EPSILON)
    return mean_um > np.hypot(_STILL_SHARE * changes.strong_um, margin_um)


def _has_shear_wave(changes: EchoChanges) -> bool:
    """Whether much of the tissue moves only after the first frames, as beside a single push."""
    pushed_um, error_um = changes.smooth_push
    is_pushed = pushed_um > _MOVING_SIGMAS * error_um
    is_reached = np.zeros_like(is_pushed)
    for measure in changes.beyond_drift[1:]:
        mean_um, weight = weighted_mean(*measure(), *changes.cells.window(*_WINDOWS_MM[0]))
        is_reached |= (mean_um - np.maximum(pushed_um, 0)) * np.sqrt(weight) > _WAVE_SIGMAS
    return bool((is_reached & ~is_pushed).sum() > _MIN_WAVE_SHARE * is_pushed.sum())


def _still_regions(
    measurements: Sequence[Callable[[], Measurement]],
    window: tuple[int, int],
    strong_um: float,
    is_expected: Mask,
) -> Mask:
    """Regions of windows that move in no measurement, and as a whole not in the first."""
    from scipy import ndimage

    floor_um = _STILL_SHARE * strong_um
    pushed_um, weights = measurements[0]()
    candidates, sigmas = weights > 0, _CANDIDATE_SIGMAS
    for measure in measurements:
        mean_um, weight = weighted_mean(*measure(), *window)
        candidates &= (np.abs(mean_um) - floor_um) * np.sqrt(weight) < sigmas
        sigmas = _MOVING_SIGMAS
        if not (candidates & is_expected).any():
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
    is_still &= (moved_um + margin_um < _STIFF_SHARE * strong_um) & (total(is_expected) >= enough)
    is_still[0] = False
    # Windows at the border also hold tissue, and so does the beam beyond them.
    lines, depths = (size // 2 + 1 for size in window)
    return dilate(is_still[regions], lines if window[0] > 1 else 0, depths)


def _is_motion_expected(changes: EchoChanges) -> Mask:
    """Displacement reaches its full size nearby, or most lines move at this depth."""
    from scipy.ndimage import maximum_filter

    cells: Cells = changes.cells
    pushed_um, error_um = changes.smooth_push
    size = np.abs(pushed_um) * (np.abs(pushed_um) > _MOVING_SIGMAS * error_um) / changes.strong_um
    nearby, farther = (maximum_filter(size, cells.window(*mm)) for mm in (_NEAR_MM, _FAR_MM))
    is_abrupt = nearby > np.maximum(_MOVING_SHARE, _ABRUPT_SHARE * farther)
    is_abrupt &= (size > _MOVING_SHARE).any(axis=0).sum() * cells.length_mm > _MIN_FOCUS_MM
    moving_lines = ((size > _MOVING_SHARE) & (pushed_um > 0)).sum(axis=0)
    return is_abrupt | (moving_lines > _MOST_LINES * changes.has_echo.sum(axis=0))
