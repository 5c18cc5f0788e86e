"""Tissue whose echo is mixed with one that stands still, and so seems to move less than it does.

If a share p of the echo's power moves by a phase x, the sum moves by p x. The rest of the
change reshapes the speckle, with a relative energy of p (1 - p) x². The ratio of that energy
to the square of the measured phase is (1 - p) / p, which is the relative error.
"""

import numpy as np

from ...core.arrays import EPSILON, Floats, Mask
from .echo_change import EchoChanges
from .smoothing import polynomial_in_depth
from .windows import box_mean, dilate, weighted_mean

_SEEN_SHARE = 0.6  # A cell holds 2.5 speckles, and the fit of its phase and gain absorbs one.
_MAX_RATIO, _MAX_SHEAR_RATIO = 0.22, 0.5  # Estimates that are 18% and 33% low.
_MIN_RESHAPING = 0.025  # Of the square of the largest phase at that depth.
_MAX_SLIDING = 0.02  # The relative energy for a slide of a fifth of the beam's sigma.
_USUAL_MARGIN, _SLIDING_MARGIN = 2.0, 1.3
# Under drift a smaller share does as much harm, as the drift is removed from the clutter too.
_MAX_STILL_SHARE = 0.1
_MIN_DRIFT_RAD, _MIN_DRIFTING_SHARE = 0.35, 0.1
_BANDWIDTH_SQUARED = 0.025  # The variance of a broadband echo's frequency, over its square.
_PATCH_MM = 0.5, 0.0
_REGIONS_MM = (2.0, 1.8), (0.5, 7.0), (4.0, 4.0)  # Width by depth.
_EDGE_LIMIT, _NOISE_LIMIT = 0.55, 1.5
_MIN_SIGMAS, _MIN_SIGMAS_IF_DARK = 4.5, 3.0  # Clutter matters first where the tissue is dark.
_MAX_BORDER_LINES = 6


def cluttered_cells(changes: EchoChanges, weights: Floats) -> Mask:
    """The small cells in which too much of the echo does not follow the tissue.

    `weights` are those of the path's cells.
    """
    schedule = changes.path.schedule
    # One reference and a short ensemble cannot show whether the tissue also slides sideways.
    if not changes.strong_um or changes.cells.length < 2 or not schedule.has_two_frames_at_rest:
        return np.zeros_like(changes.has_echo)
    return (_misses_the_push(changes) | _misses_the_drift(changes, weights)) & changes.has_echo


def _misses_the_push(changes: EchoChanges) -> Mask:
    frames = changes.path.pushed_frames
    used = changes.is_whole(frames).astype(np.float32)
    if not used.any():
        return used > 0
    reshaped, noise = changes.reshaped_energy(frames)

    def usual(of: Floats) -> float:
        """Shear in the beam and sideways motion also reshape speckle, but on all lines alike."""
        by_line = (reshaped * used).sum(axis=1) / ((of * used).sum(axis=1) + EPSILON)
        return _USUAL_MARGIN * float(np.median(by_line[used.any(axis=1)]))

    patch, pushed_um2 = changes.cells.window(*_PATCH_MM), changes.smooth_push[0] ** 2
    recorded_um2 = weighted_mean(changes.recorded_um(frames), used, *patch)[0] ** 2
    energy_per_um2 = changes.rest_energy / changes.um_per_rad**2
    moved = _SEEN_SHARE * energy_per_um2 * np.maximum(recorded_um2, pushed_um2)
    floor = energy_per_um2 * np.minimum(pushed_um2.max(axis=0), changes.strong_um**2)
    for_motion = min(max(usual(moved), _MAX_RATIO), _MAX_SHEAR_RATIO) * moved
    for_sliding = min(usual(changes.rest_energy), _MAX_SLIDING) * changes.rest_energy
    allowed = np.maximum(np.maximum(for_motion, for_sliding), _MIN_RESHAPING * floor)
    return _regions_above(changes, reshaped, allowed, noise, used)


def _misses_the_drift(changes: EchoChanges, weights: Floats) -> Mask:
    """Drift can move the tissue much farther than the push does, which shows clutter better."""
    path, cells = changes.path, changes.cells
    last = [frame for frame in path.schedule.recovered if frame in path.tracked][-1:]
    drift_rad = np.abs(changes.recorded_um(last) / changes.um_per_rad)
    if np.mean(drift_rad > _MIN_DRIFT_RAD) < _MIN_DRIFTING_SHARE:
        return np.zeros_like(changes.has_echo)
    shift_um = polynomial_in_depth(path.cells, path.since_rest(last).um, weights, degree=2)
    reshaped, noise = changes.reshaped_energy(last, shift_um)
    shift_rad = cells.means(shift_um) / changes.um_per_rad
    used = (changes.is_whole(last) & (np.abs(shift_rad) > _MIN_DRIFT_RAD)).astype(np.float32)

    # The mean square of the change of an echo that was shifted although it stood still.
    change = 2 - 2 * np.cos(shift_rad) * np.exp(-_BANDWIDTH_SQUARED / 2 * shift_rad**2)
    for_clutter = _SEEN_SHARE * _MAX_STILL_SHARE * (1 - _MAX_STILL_SHARE) * change
    left_rad = box_mean(drift_rad - np.abs(shift_rad), *cells.window(*_PATCH_MM))
    # Each push has slid sideways by its own amount, which the line's median shows.
    ranked = np.sort(np.where(used, reshaped / changes.rest_energy, np.inf), axis=1)
    median = np.take_along_axis(ranked, np.count_nonzero(used, axis=1, keepdims=True) // 2, axis=1)
    for_tissue = np.clip(median, 0, 1) + _BANDWIDTH_SQUARED * left_rad**2
    allowed = (for_clutter + _SLIDING_MARGIN * for_tissue) * changes.rest_energy
    return _regions_above(changes, reshaped, allowed, noise, used)


def _regions_above(
    changes: EchoChanges, reshaped: Floats, allowed: Floats, noise: Floats, used: Floats
) -> Mask:
    """The regions whose reshaped energy exceeds what is allowed, by more than noise explains."""
    cells, patch = changes.cells, changes.cells.window(*_PATCH_MM)
    excess, allowed, noise = (
        box_mean(each * used, *patch) for each in (reshaped - allowed, allowed, noise)
    )
    # The edge of a lesion also mixes two motions. It is thin, so it cannot outweigh the clean
    # patches beside it once every patch's excess is limited.
    samples = (cells.length - 1) / cells.oversampling
    limit = _EDGE_LIMIT * allowed + _NOISE_LIMIT / (samples * patch[0]) ** 0.5 * noise
    relative = np.minimum(excess, limit) / (noise + allowed / _MIN_SIGMAS + EPSILON)
    min_sigmas = np.where(changes.is_dark, _MIN_SIGMAS_IF_DARK, _MIN_SIGMAS)
    is_above = np.zeros_like(changes.has_echo)
    for lines, depths in (cells.window(*size_mm) for size_mm in _REGIONS_MM):
        mean, count = weighted_mean(relative, used, lines, depths)
        found = (mean * np.sqrt(count * samples) > min_sigmas) & (used > 0)
        if found.any():
            border = min(lines // 2, _MAX_BORDER_LINES), depths // 2 if lines < depths else 1
            is_above |= dilate(found, *border)
    return is_above
