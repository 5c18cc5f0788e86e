"""Following tissue past a quarter wavelength, from one frame to the next.

A step's phase is known only to within a turn. It is read as the value nearest to what the
background motion alone would give, so that long steps over fast drift do not wrap.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from ...core.arrays import Floats, Mask
from ...estimators.loupas import angle
from .cells import Cells
from .schedule import EARLIEST_RECOVERY_MS
from .windows import box_mean, level_lines, lines_across

_WIDTH_MM, _MIN_LINES, _DEPTH_CELLS = 1.0, 3, 2
_ECHO_COHERENCE = 0.5
_NEAR_WRAPPING_RAD = np.pi / 2
_TOO_BRIEF_MS = 0.05  # A speed that is measured over less time is mostly noise.


def path_rad(cells: Cells, time_ms: Floats, unusable: Mapping[int, Mask]) -> Floats:
    """The unwrapped phase of each cell in the frames of `unusable`, as (frame, line, cell).

    It is NaN where a frame is unusable, and the next step then starts from the frame before.
    """
    frames = sorted(unusable)
    drift_rad_per_ms = _drift_rad_per_ms(cells, time_ms, unusable)
    phase_rad = np.full((len(frames), cells.lines, cells.count), np.nan, np.float32)
    last_usable = np.full(phase_rad.shape[1:], -1)
    for at, frame in enumerate(frames):
        is_usable = ~unusable[frame]
        for before in np.flatnonzero(np.bincount(last_usable[is_usable] + 1)) - 1:
            reached_rad: Floats | float = 0.0
            if before >= 0:
                expected_rad = drift_rad_per_ms * float(time_ms[frame] - time_ms[frames[before]])
                step_rad = cells.link(frames[before], frame).phase_rad
                reached_rad = phase_rad[before] + nearest_turn(step_rad, expected_rad)
            np.copyto(phase_rad[at], reached_rad, where=is_usable & (last_usable == before))
        last_usable[is_usable] = at
    return phase_rad


def smooth_path_um(
    cells: Cells, frames: Sequence[int], background_um: Iterable[Floats], unusable: Iterable[Mask]
) -> Iterator[tuple[Floats, Floats]]:
    """For each frame after the first: displacement beyond its background, and its coherence.

    `unusable` has the cells to skip, for every frame.
    """
    lines = lines_across(_WIDTH_MM, cells.sampling, _MIN_LINES)
    um_per_rad = cells.um_per_rad(frames[0])
    beyond_rad = before_rad = np.zeros((cells.lines, cells.count), np.float32)
    least_coherence = np.ones_like(beyond_rad)
    steps = zip(pairwise(frames), background_um, pairwise(unusable), strict=True)
    for step, drift_um, skipped in steps:
        is_usable = ~(skipped[0] | skipped[1])
        drift_rad = drift_um / um_per_rad
        levelled, line_rad = level_lines(cells.link(*step).correlation * is_usable)
        smooth = box_mean(levelled, lines, _DEPTH_CELLS)
        step_rad = nearest_turn(angle(smooth) + line_rad - drift_rad + before_rad)
        beyond_rad = beyond_rad + step_rad * is_usable.any(axis=1, keepdims=True)
        before_rad = drift_rad
        least_coherence = np.minimum(least_coherence, np.abs(smooth))
        yield beyond_rad * um_per_rad, least_coherence


def could_wrap(cells: Cells, displacement_um: Floats, coherence: Floats) -> bool:
    """Whether any tissue has come so near a quarter wavelength that noise could wrap it."""
    limit_um = 1e3 * cells.sampling.wavelength_mm * _NEAR_WRAPPING_RAD / (4 * np.pi)
    return bool((np.abs(displacement_um[coherence > _ECHO_COHERENCE]) > limit_um).any())


def nearest_turn(phase_rad: Floats, expected_rad: Floats | float = 0.0) -> Floats:
    """The phase, moved by whole turns to lie nearest to the expected one."""
    return phase_rad - 2 * np.pi * np.rint((phase_rad - expected_rad) / (2 * np.pi))


def _drift_rad_per_ms(cells: Cells, time_ms: Floats, unusable: Mapping[int, Mask]) -> Floats:
    """Each line's speed before the push and after recovery. Short steps unwrap longer ones."""
    at_rest = sorted(
        (float(time_ms[later] - time_ms[earlier]), earlier, later)
        for earlier, later in pairwise(sorted(unusable))
        if time_ms[later] < 0 or time_ms[earlier] >= EARLIEST_RECOVERY_MS
    )
    total_rad: Floats = np.zeros((cells.lines, 1), np.float32)
    rad_per_ms = total_ms = total_rad
    for step_ms, earlier, later in at_rest:
        is_usable = ~(unusable[earlier] | unusable[later])
        correlation = (cells.link(earlier, later).correlation * is_usable).sum(1, keepdims=True)
        is_known = correlation != 0
        total_rad = total_rad + nearest_turn(angle(correlation), rad_per_ms * step_ms) * is_known
        total_ms = total_ms + np.float32(step_ms) * is_known
        rad_per_ms = total_rad * (total_ms / (total_ms**2 + _TOO_BRIEF_MS**2))
    return rad_per_ms
