"""Following tissue past a quarter wavelength, from one frame to the next."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..arrays import Floats
from ..estimators.loupas import angle
from .cells import Cells, box_mean, level_lines, lines_across

_WIDTH_MM, _MIN_LINES, _DEPTH_CELLS = 1.0, 3, 2
_ECHO_COHERENCE = 0.7
_NEAR_WRAPPING_RAD = np.pi / 2


def coarse_path_um(cells: Cells, frames: Sequence[int]) -> Iterator[tuple[Floats, Floats]]:
    """For each frame after the first: smooth displacement since the first, and its coherence."""
    lines = lines_across(_WIDTH_MM, cells.sampling, _MIN_LINES)
    um_per_rad = cells.um_per_rad(frames[0])
    total_rad = np.zeros((cells.lines, cells.count), np.float32)
    least_coherence = np.ones_like(total_rad)
    for step in pairwise(frames):
        levelled, line_rad = level_lines(cells.link(*step).correlation)
        smooth = box_mean(levelled, lines, _DEPTH_CELLS)
        total_rad += (angle(smooth) + line_rad + np.pi) % (2 * np.pi) - np.pi
        least_coherence = np.minimum(least_coherence, np.abs(smooth))
        yield total_rad * um_per_rad, least_coherence


def could_wrap(cells: Cells, displacement_um: Floats, coherence: Floats) -> bool:
    """Whether any tissue has come so near a quarter wavelength that noise could wrap it."""
    limit_um = 1e3 * cells.sampling.wavelength_mm * _NEAR_WRAPPING_RAD / (4 * np.pi)
    return bool((np.abs(displacement_um[coherence > _ECHO_COHERENCE]) > limit_um).any())
