"""The scatterers around the probe, which every plane of both sweeps shares."""

from functools import lru_cache

import numpy as np

from ..core.arrays import Floats
from ..executors.threads import available_cores
from .beam import Beam, Scan
from .scatterers import ELEVATION_REACH_SIGMAS, Points, bounds_mm
from .tissue import PROBE_RADIUS_MM, Tissue

# A quarter of the paper's. With equal amplitudes, speckle is still close to fully developed.
DENSITY_PER_MM3 = 40.0


class Cloud:
    """Made one degree at a time and on demand, so that memory does not grow with the sweep.

    `margin_mm` adds scatterers beyond both ends of the scan, and leaves the others as they are.
    """

    def __init__(
        self, tissue: Tissue, scan: Scan, beam: Beam, seed: int, margin_mm: float = 0.0
    ) -> None:
        self._tissue, self._seed, self._margin_mm = tissue, seed, margin_mm
        self._low_mm, self._high_mm = bounds_mm(scan, beam)
        self._sector = lru_cache(maxsize=20 + 2 * available_cores())(self._make_sector)

    def around(self, angle_deg: float, beam: Beam) -> tuple[Points, Floats]:
        """The scatterers near a plane, in its coordinates, and their amplitudes."""
        reach_mm = ELEVATION_REACH_SIGMAS * beam.elevation_sigma_mm
        reach_deg = np.degrees(np.arcsin(reach_mm / (PROBE_RADIUS_MM + self._low_mm[2])))
        first, last = np.floor([angle_deg - reach_deg, angle_deg + reach_deg]).astype(int)
        sine, cosine = float(np.sin(np.radians(angle_deg))), float(np.cos(np.radians(angle_deg)))
        near = []
        for degree in range(first, last + 1):
            sector = self._sector(degree)
            near.append(
                sector.compress(np.abs(sector[0] * cosine - sector[1] * sine) < reach_mm, 1)
            )
        right, anterior, superior, amplitude = np.concatenate(near, axis=1)
        depth_mm = right * sine + anterior * cosine - PROBE_RADIUS_MM
        return Points(superior, right * cosine - anterior * sine, depth_mm), amplitude

    def _make_sector(self, degree: int) -> Floats:
        """Rows of R, A, S and amplitude."""
        inner_mm, outer_mm = PROBE_RADIUS_MM + self._low_mm[2], PROBE_RADIUS_MM + self._high_mm[2]
        ring_mm2, half_length_mm = float(outer_mm**2 - inner_mm**2), float(self._high_mm[0])
        per_mm = DENSITY_PER_MM3 * np.pi * ring_mm2 / 360
        rng = np.random.default_rng([self._seed, 0, degree % 360])
        within, beyond = (
            rng.random((3, int(per_mm * 2 * length_mm)), np.float32)
            for length_mm in (half_length_mm, self._margin_mm)
        )
        within[2] = half_length_mm * (2 * within[2] - 1)
        beyond[2] = self._margin_mm * (2 * beyond[2] - 1)
        beyond[2] += np.copysign(half_length_mm, beyond[2])
        unit = np.concatenate([within, beyond], axis=1)
        radius_mm = np.sqrt(float(inner_mm**2) + ring_mm2 * unit[0])
        angle_rad = np.radians(degree + unit[1])
        position = [radius_mm * np.sin(angle_rad), radius_mm * np.cos(angle_rad), unit[2]]
        amplitude = self._tissue.properties(position).echogenicity
        return np.stack([*position, amplitude], dtype=np.float32)


def to_ras(points: Points, angle_deg: float) -> list[Floats]:
    """R, A and S of points in the coordinates of the plane at this angle."""
    sine, cosine = float(np.sin(np.radians(angle_deg))), float(np.cos(np.radians(angle_deg)))
    radius_mm = PROBE_RADIUS_MM + points.depth_mm
    return [
        radius_mm * sine + points.elevation_mm * cosine,
        radius_mm * cosine - points.elevation_mm * sine,
        points.lateral_mm,
    ]


def speckle_rms(beam: Beam) -> float:
    """The echo amplitude of ordinary tissue under a Gaussian beam."""
    sigmas_mm3 = beam.axial_sigma_mm * beam.lateral_sigma_mm * beam.elevation_sigma_mm
    return float(np.sqrt(DENSITY_PER_MM3 * np.pi**1.5 * sigmas_mm3))
