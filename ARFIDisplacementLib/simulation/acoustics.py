"""What lies between the tissue's echo and the stored I/Q: loss, still echoes and noise."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..core.arrays import Complexes, Floats, Mask
from ..core.errors import ArfiError
from ..core.fan import Fan
from .beam import Beam, Scan
from .imaging import complex_noise
from .sequence import Sequence
from .shapes import soft_step

_NOMINAL_DEPTH_MM = 15.0  # Here the echo has its stated level and SNR, whatever the attenuation.
_RESTORED_SHARE = 0.5  # of the attenuation in dB, by the scanner's gain, which lifts the noise too
_BAND_SPACING_MM, _BAND_FADE_DB_PER_MM = 1.3, 2.5
_AIR_ECHO_DB, _AIR_FADE_DB_PER_MM = 3.0, 0.8  # Air reflects everything, so it rings for longer.


class Levels(NamedTuple):
    """RMS amplitudes as (line, sample), where the echo of ordinary tissue is 1."""

    gain: Floats  # of the tissue's echo
    clutter: Floats
    reverberation: Floats
    noise: Floats


class Acoustics:
    """The troubles of one sweep, placed by its seed."""

    def __init__(self, sequence: Sequence, fan: Fan) -> None:
        self._troubles = troubles = sequence.troubles
        planes, lines, _ = fan.shape
        if troubles.dead_lines > lines or troubles.planes_without_contact > planes:
            raise ArfiError(
                f"The sweep has only {planes} planes of {lines} lines. "
                "Give fewer dead_lines or planes_without_contact."
            )
        gaps, contact, dead, patches = np.random.default_rng([sequence.seed, 7]).spawn(4)
        self._gaps = [
            (
                gaps.choice(fan.angle_deg),
                gaps.choice(fan.lateral_mm),
                *gaps.uniform([4, 0.8], [15, 3]),
            )
            for _ in range(troubles.air_gaps)
        ]
        first = int(contact.integers(planes - troubles.planes_without_contact + 1))
        self.planes_without_contact = range(first, first + troubles.planes_without_contact)
        self.dead_lines: Mask = dead.permutation(lines) < troubles.dead_lines
        self._patches = patches.normal(0, [0.08, 0.25, 0.25, 20], (6, 4))

    def levels(
        self,
        angle_deg: float,
        lateral_mm: Floats,
        depth_mm: Floats,
        beam: Beam,
        snr_db: float,
        *,
        touching: bool = True,
    ) -> Levels:
        """The expected amplitudes on these lines of a plane."""
        troubles, lateral_mm = self._troubles, lateral_mm[:, None]
        contact = np.full(lateral_mm.shape, float(touching))
        for centre_deg, centre_mm, half_deg, half_mm in self._gaps:
            out = np.hypot((angle_deg - centre_deg) / half_deg, (lateral_mm - centre_mm) / half_mm)
            contact *= soft_step((out - 1) * half_mm, 0.6)
        db_per_mm = 2 * troubles.attenuation_db_cm_mhz / 10 * beam.frequency_hz / 1e6
        loss_db = db_per_mm * (depth_mm - _NOMINAL_DEPTH_MM)
        gain = contact * amplitude((_RESTORED_SHARE - 1) * loss_db)
        noise = amplitude(_RESTORED_SHARE * loss_db - snr_db)

        patches = sum(
            np.sin(a * angle_deg + x * lateral_mm + z * depth_mm + p)
            for a, x, z, p in self._patches
        )
        clutter = gain * amplitude(troubles.clutter_db) * amplitude(1.7 * patches)  # 3 dB RMS
        bands = 0.3 + 0.7 * np.cos(np.pi * depth_mm / _BAND_SPACING_MM) ** 4
        near = amplitude(troubles.reverberation_db) * amplitude(-_BAND_FADE_DB_PER_MM * depth_mm)
        air = (1 - contact) * amplitude(_AIR_ECHO_DB - _AIR_FADE_DB_PER_MM * depth_mm)
        levels = np.broadcast_arrays(gain, clutter, bands * np.hypot(near, air), noise)
        return Levels(*(level.astype(np.float32) for level in levels))


def still_echoes(rng: np.random.Generator, levels: Levels, beam: Beam, scan: Scan) -> Complexes:
    """Speckle that never moves. Reverberation comes from flat layers, so its grain is wide."""
    sigmas = beam.sigmas_on(scan)
    echoes = np.zeros(levels.gain.shape, np.complex64)
    for level, widening in (levels.clutter, 1), (levels.reverberation, 4):
        if level.any():
            speckle = complex_noise(rng, level.shape, 1.0)
            speckle = ndimage.gaussian_filter(speckle, sigmas * [widening, 1], mode="wrap")
            echoes += level * speckle / speckle.std()
    return echoes


def amplitude(level_db: Floats | float | None) -> Floats:
    """Decibels as a ratio of amplitudes. None is nothing at all."""
    return np.zeros(()) if level_db is None else 10 ** (np.asarray(level_db) / 20)
