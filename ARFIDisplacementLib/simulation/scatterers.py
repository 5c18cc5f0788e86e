"""Point scatterers around an imaging plane."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from .beam import Beam, Scan

PAPER_DENSITY_PER_MM3 = 160.0
ELEVATION_REACH_SIGMAS = 2.75


class Points(NamedTuple):
    """Positions in a plane's own coordinates. The three arrays broadcast together."""

    lateral_mm: Floats
    elevation_mm: Floats
    depth_mm: Floats

    def at(self, index: np.ndarray) -> "Points":
        return Points(*(axis[index] for axis in self))


def bounds_mm(scan: Scan, beam: Beam) -> tuple[Floats, Floats]:
    """The corners of the box that the scan hears, as (lateral, elevation, depth)."""
    half_width_mm = scan.lateral_mm[-1] + beam.lateral_reach_mm
    half_height_mm = ELEVATION_REACH_SIGMAS * beam.elevation_sigma_mm
    low = -half_width_mm, -half_height_mm, scan.depth_mm[0] - beam.axial_reach_mm
    high = half_width_mm, half_height_mm, scan.depth_mm[-1] + beam.axial_reach_mm
    return np.array(low), np.array(high)


def scatter(rng: np.random.Generator, scan: Scan, beam: Beam, density_per_mm3: float) -> Points:
    """Fill the box that the scan hears, uniformly."""
    low, high = bounds_mm(scan, beam)
    count = int(density_per_mm3 * np.prod(high - low))
    unit = rng.random((3, count), np.float32)
    return Points(*(unit * (high - low)[:, None] + low[:, None]).astype(np.float32))


def line_points(scan: Scan) -> Points:
    """The samples themselves, (line, sample): where the truth is taken."""
    return Points(scan.lateral_mm[:, None], np.zeros((1, 1)), scan.depth_mm[None, :])
