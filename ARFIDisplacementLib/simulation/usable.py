"""The tissue that has a usable echo, from the physics alone."""

import numpy as np
from scipy import ndimage

from ..core.arrays import Mask
from .acoustics import amplitude
from .scanner import Scanner

# Gauss-Hermite's three points and weights, for the beam's power in elevation.
_ELEVATION_SIGMAS = {-(1.5**0.5): 1 / 6, 0.0: 2 / 3, 1.5**0.5: 1 / 6}
_HEADROOM_SIGMAS = 2.58  # One value of I or Q in a hundred lies beyond this.


def usable_echo(scanner: Scanner, plane: int, margin_db: float) -> Mask:
    """See `SimulatedCase.usable_echo`. Powers are those expected over all possible speckle."""
    beam, scan, troubles = scanner.sequence.beam, scanner.sequence.scan, scanner.sequence.troubles
    power = np.zeros((scan.lines, scan.samples))
    for sigmas, weight in _ELEVATION_SIGMAS.items():
        position = scanner.positions(plane, sigmas * beam.elevation_sigma_mm)
        power += weight * scanner.tissue.properties(position).echogenicity ** 2
    levels = scanner.levels(plane, scan.lateral_mm)
    moving = levels.gain**2 * ndimage.gaussian_filter(power, beam.sigmas_on(scan) / np.sqrt(2))
    other = levels.noise**2 + levels.clutter**2 + levels.reverberation**2
    usable = moving >= amplitude(margin_db) ** 2 * other
    if troubles.clipping_db is not None:
        usable &= _HEADROOM_SIGMAS * np.sqrt((moving + other) / 2) <= amplitude(
            troubles.clipping_db
        )
    return usable & ~scanner.acoustics.dead_lines[:, None]
