"""Single frame pairs with known displacement."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.sampling import Sampling
from .beam import Beam, Scan
from .ellipsoids import ellipsoid_field
from .imaging import Imager, complex_noise, rms
from .scatterers import PAPER_DENSITY_PER_MM3, Points, bounds_mm, line_points, scatter

Field = Callable[[Points, np.ndarray], Floats]
"""Axial displacement in µm at some points, after the push with the given index."""

PAPER_BEAM = Beam()
PAPER_SNR_DB = (22.0, 45.0)


@dataclass(frozen=True, eq=False)
class SimulatedPair:
    """Two frames, (line, sample), and the true displacement on each line's axis."""

    reference: Complexes
    tracked: Complexes
    truth_um: Floats
    sampling: Sampling


def true_um(field: Field, scan: Scan) -> Floats:
    values_um = field(line_points(scan), scan.push_of_line[:, None])
    return np.broadcast_to(values_um, (scan.lines, scan.samples)).astype(np.float32)


def image_pair(
    rng: np.random.Generator, field: Field, scan: Scan, beam: Beam, snr_db: float
) -> SimulatedPair:
    """Uniform speckle before and after a displacement, with white noise in each frame."""
    points = scatter(rng, scan, beam, PAPER_DENSITY_PER_MM3)
    imager = Imager(scan, beam, points, rng.standard_normal(len(points.depth_mm), np.float32))
    frames = np.stack([imager.echo(), imager.echo(field(imager.points, imager.push))])
    frames /= rms(frames)
    frames += complex_noise(rng, frames.shape, 10 ** (-snr_db / 20))
    return SimulatedPair(frames[0], frames[1], true_um(field, scan), scan.sampling)


def paper_field(rng: np.random.Generator, scan: Scan, beam: Beam = PAPER_BEAM) -> Field:
    """A random ellipsoid field, the same for every push."""
    field = ellipsoid_field(rng, *bounds_mm(scan, beam))
    return lambda points, push: field(points)


def paper_pair(rng: np.random.Generator, lines: int = 1) -> SimulatedPair:
    """One case of the paper's recipe: 240 samples at 5 MHz."""
    scan = Scan(lines=lines, lines_per_push=min(lines, 4))
    return image_pair(rng, paper_field(rng, scan), scan, PAPER_BEAM, rng.uniform(*PAPER_SNR_DB))
