"""Tissue whose echo is mixed with one that stands still, and so seems to move less than it does.

If a share p of the echo's power moves by a phase x, the sum moves by p x. The rest of the
change reshapes the speckle, with a relative energy of p (1 - p) x². The ratio of that energy
to the square of the measured phase is (1 - p) / p, which is the relative error.
"""

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Floats, Mask
from .echo_change import EchoChanges
from .windows import EPSILON, box_mean, dilate, weighted_mean

# A cell holds 2.5 speckles, and the fit of its phase and gain absorbs one. So a ratio reads 0.6
# of the true one, and these stand for estimates that are 18% and 33% low.
_MAX_RATIO, _MAX_SHEAR_RATIO = 0.13, 0.3
_MIN_RESHAPING = 0.025  # Of the square of the largest phase at that depth.
_MAX_SLIDING = 0.02  # The relative energy for a slide of a quarter of the beam's sigma.
_USUAL_MARGIN = 2.0
_MIN_DRIFTING_SHARE = 0.1
_PATCH_MM = 0.5, 0.0
_REGIONS_MM = (2.0, 1.8), (0.5, 7.0), (4.0, 4.0)  # Width by depth.
_EDGE_LIMIT, _NOISE_LIMIT = 0.55, 1.5
_MIN_SIGMAS = 4.5
_MAX_BORDER_LINES = 6


def cluttered_cells(changes: EchoChanges) -> Mask:
    """The small cells in which too much of the echo does not follow the tissue."""
    path, schedule = changes.path, changes.path.schedule
    # One reference and a short ensemble cannot show whether the tissue also slides sideways.
    if not changes.strong_um or changes.cells.length < 2 or not schedule.has_two_frames_at_rest:
        return np.zeros_like(changes.has_echo)
    is_cluttered = _is_reshaped(changes, path.pushed_frames)
    # Drift can move the tissue much farther than the push does, which shows clutter better.
    late = [frame for frame in schedule.recovered if frame in path.tracked]
    if late and (np.abs(path.late.um) > changes.strong_um).mean() > _MIN_DRIFTING_SHARE:
        is_cluttered |= _is_reshaped(changes, late)
    return is_cluttered & changes.has_echo


def _is_reshaped(changes: EchoChanges, frames: Sequence[int]) -> Mask:
    """The regions in which these frames have more reshaped energy than is allowed."""
    cells = changes.cells
    used, patch = changes.is_whole(frames).astype(np.float32), cells.window(*_PATCH_MM)
    is_reshaped = np.zeros_like(changes.has_echo)
    if not used.any():
        return is_reshaped
    energy, noise = changes.reshaped_energy(frames)
    allowed = _allowed_energy(changes, frames, energy - noise, used)
    excess, allowed, noise = (
        box_mean(each * used, *patch) for each in (energy - noise - allowed, allowed, noise)
    )
    # The edge of a lesion also mixes two motions. It is thin, so it cannot outweigh the clean
    # patches beside it once every patch's excess is limited.
    samples = (cells.length - 1) / cells.oversampling
    limit = _EDGE_LIMIT * allowed + _NOISE_LIMIT / (samples * patch[0]) ** 0.5 * noise
    relative = np.minimum(excess, limit) / (noise + allowed / _MIN_SIGMAS + EPSILON)
    for lines, depths in (cells.window(*size_mm) for size_mm in _REGIONS_MM):
        mean, count = weighted_mean(relative, used, lines, depths)
        found = (mean * np.sqrt(count * samples) > _MIN_SIGMAS) & (used > 0)
        if found.any():
            border = min(lines // 2, _MAX_BORDER_LINES), depths // 2 if lines < depths else 1
            is_reshaped |= dilate(found, *border)
    return is_reshaped


def _allowed_energy(
    changes: EchoChanges, frames: Sequence[int], reshaped: Floats, used: Floats
) -> Floats:
    """Shear inside the beam and sideways motion also reshape speckle, but on all lines alike."""

    def usual(of: Floats) -> float:
        by_line = (reshaped * used).sum(axis=1) / ((of * used).sum(axis=1) + EPSILON)
        return _USUAL_MARGIN * max(float(np.median(by_line[used.any(axis=1)])), 0)

    patch, pushed_um2 = changes.cells.window(*_PATCH_MM), changes.smooth_push[0] ** 2
    recorded_um2 = weighted_mean(changes.recorded_um(frames), used, *patch)[0] ** 2
    energy_per_um2 = changes.rest_energy / changes.um_per_rad**2
    moved = energy_per_um2 * np.maximum(recorded_um2, pushed_um2)
    floor = energy_per_um2 * np.minimum(pushed_um2.max(axis=0), changes.strong_um**2)
    ratio = min(max(usual(moved), _MAX_RATIO), _MAX_SHEAR_RATIO)
    allowed = np.maximum(ratio * moved, _MIN_RESHAPING * floor)
    if frames is changes.path.pushed_frames:
        return np.maximum(
            allowed, min(usual(changes.rest_energy), _MAX_SLIDING) * changes.rest_energy
        )
    # By the late frames each push has slid by its own amount, so the line's median serves.
    ranked = np.sort(np.where(used, reshaped / changes.rest_energy, np.inf), axis=1)
    median = np.take_along_axis(ranked, np.count_nonzero(used, axis=1, keepdims=True) // 2, axis=1)
    return allowed + _USUAL_MARGIN * np.clip(median, 0, 1) * changes.rest_energy
