"""Following tissue past a quarter wavelength, from one frame to the next.

A step's phase is known only to within a turn. It is read as the value nearest to what the
background motion alone would give, so that long steps over fast drift do not wrap.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from ...core.arrays import Floats
from ...estimators.loupas import angle
from .cells import Cells
from .schedule import EARLIEST_RECOVERY_MS
from .windows import box_mean, level_lines, lines_across

_WIDTH_MM, _MIN_LINES, _DEPTH_CELLS = 1.0, 3, 2
_ECHO_COHERENCE = 0.5
_NEAR_WRAPPING_RAD = np.pi / 2
_TOO_BRIEF_MS = 0.05  # A speed that is measured over less time is mostly noise.


def path_um(cells: Cells, time_ms: Floats, frames: Sequence[int], anchor: int) -> Floats:
    """Each cell's displacement since `anchor`, one of the ascending `frames`."""
    drift_rad_per_ms = _drift_rad_per_ms(cells, time_ms, frames)
    steps_rad = [np.zeros((cells.lines, cells.count), np.float32)]
    for earlier, later in pairwise(frames):
        expected_rad = drift_rad_per_ms * float(time_ms[later] - time_ms[earlier])
        steps_rad.append(_nearest_turn(cells.link(earlier, later).phase_rad, expected_rad))
    path_rad = np.cumsum(steps_rad, axis=0)
    return (path_rad - path_rad[frames.index(anchor)]) * cells.um_per_rad(anchor)


def smooth_path_um(
    cells: Cells, frames: Sequence[int], background_um: Iterable[Floats]
) -> Iterator[tuple[Floats, Floats]]:
    """For each frame after the first: displacement beyond its background, and its coherence."""
    lines = lines_across(_WIDTH_MM, cells.sampling, _MIN_LINES)
    um_per_rad = cells.um_per_rad(frames[0])
    beyond_rad = before_rad = np.zeros((cells.lines, cells.count), np.float32)
    least_coherence = np.ones_like(beyond_rad)
    for step, drift_um in zip(pairwise(frames), background_um, strict=True):
        levelled, line_rad = level_lines(cells.link(*step).correlation)
        smooth = box_mean(levelled, lines, _DEPTH_CELLS)
        drift_rad = drift_um / um_per_rad
        beyond_rad = beyond_rad + _nearest_turn(angle(smooth) + line_rad - drift_rad + before_rad)
        before_rad = drift_rad
        least_coherence = np.minimum(least_coherence, np.abs(smooth))
        yield beyond_rad * um_per_rad, least_coherence


def could_wrap(cells: Cells, displacement_um: Floats, coherence: Floats) -> bool:
    """Whether any tissue has come so near a quarter wavelength that noise could wrap it."""
    limit_um = 1e3 * cells.sampling.wavelength_mm * _NEAR_WRAPPING_RAD / (4 * np.pi)
    return bool((np.abs(displacement_um[coherence > _ECHO_COHERENCE]) > limit_um).any())


def _drift_rad_per_ms(cells: Cells, time_ms: Floats, frames: Sequence[int]) -> Floats:
    """Each line's speed before the push and after recovery. Short steps unwrap longer ones."""
    calm = sorted(
        (float(time_ms[later] - time_ms[earlier]), earlier, later)
        for earlier, later in pairwise(frames)
        if time_ms[later] < 0 or time_ms[earlier] >= EARLIEST_RECOVERY_MS
    )
    total_rad: Floats = np.zeros((cells.lines, 1), np.float32)
    rad_per_ms = total_rad
    total_ms = 0.0
    for step_ms, earlier, later in calm:
        line_rad = angle(cells.link(earlier, later).correlation.sum(axis=1, keepdims=True))
        total_rad = total_rad + _nearest_turn(line_rad, rad_per_ms * step_ms)
        total_ms += step_ms
        rad_per_ms = total_rad * (total_ms / (total_ms**2 + _TOO_BRIEF_MS**2))
    return rad_per_ms


def _nearest_turn(phase_rad: Floats, expected_rad: Floats | float = 0.0) -> Floats:
    return phase_rad - 2 * np.pi * np.rint((phase_rad - expected_rad) / (2 * np.pi))
