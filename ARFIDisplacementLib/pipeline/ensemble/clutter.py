"""Tissue whose echo is mixed with one that stands still, and so seems to move less than it does.

If a share p of the echo's power moves by a phase x, the sum moves by p x. The rest of the
change reshapes the speckle, with a relative energy of p (1 - p) x². The ratio of that energy
to the square of the measured phase is (1 - p) / p, which is the relative error.
"""

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Mask
from .echo_change import EchoChanges
from .windows import EPSILON, box_mean, dilate, weighted_mean

_MAX_RATIO = 0.22  # An estimate 18% low.
_SEEN_SHARE = 0.6  # A cell holds 2.5 speckles, and the fit of its phase and gain absorbs one.
# Of the square of the largest phase at that depth. Shear inside the beam gives about 0.01.
_MIN_RESHAPING = 0.025
_PATCH_MM = 0.5, 0.0
_REGIONS_MM = (2.0, 1.8), (0.5, 7.0), (4.0, 4.0)  # Width by depth.
_EDGE_LIMIT, _NOISE_LIMIT = 0.55, 1.5
_MIN_DRIFTING_SHARE, _SLIDING_MARGIN = 0.1, 2.0
_MIN_SIGMAS = 4.5


def cluttered_cells(changes: EchoChanges) -> Mask:
    """The small cells in which too much of the echo does not follow the tissue."""
    path, schedule = changes.path, changes.path.schedule
    # One reference and a short ensemble cannot show whether the tissue also slides sideways.
    if not changes.strong_um or changes.cells.length < 2 or not schedule.has_two_frames_at_rest:
        return np.zeros_like(changes.has_echo)
    is_cluttered = _is_reshaped(changes, path.pushed_frames, is_late=False)
    # Drift can move the tissue much farther than the push does, which shows clutter better.
    late = [frame for frame in schedule.recovered if frame in path.tracked]
    if late and (np.abs(path.late.um) > changes.strong_um).mean() > _MIN_DRIFTING_SHARE:
        is_cluttered |= _is_reshaped(changes, late, is_late=True)
    return is_cluttered & changes.has_echo


def _is_reshaped(changes: EchoChanges, frames: Sequence[int], *, is_late: bool) -> Mask:
    cells = changes.cells
    used, patch = changes.is_whole(frames).astype(np.float32), cells.window(*_PATCH_MM)
    energy, noise = changes.reshaped_energy(frames)
    energy_per_um2 = changes.rest_energy / changes.um_per_rad**2

    pushed_um2 = changes.smooth_push[0] ** 2
    recorded_um2 = weighted_mean(changes.recorded_um(frames), used, *patch)[0] ** 2
    allowed = energy_per_um2 * np.maximum(
        _MAX_RATIO * _SEEN_SHARE * np.maximum(recorded_um2, pushed_um2),
        _MIN_RESHAPING * np.minimum(pushed_um2.max(axis=0), changes.strong_um**2),
    )
    if is_late and used.any():
        # Sliding sideways reshapes the speckle of a whole line alike.
        relative = np.where(used, (energy - noise) / changes.rest_energy, np.inf)
        middle = np.count_nonzero(used, axis=1, keepdims=True) // 2
        usual = np.take_along_axis(np.sort(relative, axis=1), middle, axis=1)
        allowed += _SLIDING_MARGIN * np.clip(usual, 0, 1) * changes.rest_energy

    samples = (cells.length - 1) / cells.oversampling
    excess, allowed, noise = (
        box_mean(each * used, *patch) for each in (energy - noise - allowed, allowed, noise)
    )
    # The edge of a lesion also mixes two motions. It is thin, so it cannot fill a region if no
    # patch counts for more than those beside it that are clean.
    excess = np.minimum(
        excess, _EDGE_LIMIT * allowed + _NOISE_LIMIT * noise / np.sqrt(samples * patch[0])
    )
    is_reshaped = np.zeros_like(changes.has_echo)
    for lines, depths in (cells.window(*size_mm) for size_mm in _REGIONS_MM):
        # Dividing by the noise gives every cell the same standard error.
        sigmas, count = weighted_mean(
            excess / (noise + allowed / _MIN_SIGMAS + EPSILON), used, lines, depths
        )
        found = (sigmas * np.sqrt(count * samples) > _MIN_SIGMAS) & (used > 0)
        if found.any():
            is_reshaped |= dilate(found, min(lines // 2, 6), depths // 2 if lines < depths else 1)
    return is_reshaped
