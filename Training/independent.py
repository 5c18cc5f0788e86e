"""Frame pairs from PyMUST, whose physics shares nothing with our simulator. Never trained on.

PyMUST sums each element's field in the frequency domain. Its channel data is then demodulated
and beamformed, as a scanner would.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pymust

from ARFIDisplacementLib.core.arrays import Complexes
from ARFIDisplacementLib.simulation.beam import Scan
from ARFIDisplacementLib.simulation.imaging import complex_noise, rms
from ARFIDisplacementLib.simulation.pairs import Field, SimulatedPair, true_um
from ARFIDisplacementLib.simulation.scatterers import Points

SCAN = Scan(lines=48, samples=96, first_depth_mm=12.0, lines_per_push=48)
_DENSITY_PER_MM2, _MARGIN_MM = 40, 1.5
_F_NUMBER = 1.5


def noiseless_pair(
    rng: np.random.Generator, make_field: Callable[[np.random.Generator, Scan], Field]
) -> SimulatedPair:
    """One plane wave before and after a displacement, at unit RMS."""
    field = make_field(rng, SCAN)
    low_mm = np.array([SCAN.lateral_mm[0], SCAN.depth_mm[0]]) - _MARGIN_MM
    size_mm = np.array([np.ptp(SCAN.lateral_mm), np.ptp(SCAN.depth_mm)]) + 2 * _MARGIN_MM
    count = int(_DENSITY_PER_MM2 * size_mm.prod())
    lateral_mm, depth_mm = (low_mm + size_mm * rng.random((count, 2))).T
    amplitude = rng.standard_normal(count)
    moved_um = field(Points(lateral_mm, np.zeros(count), depth_mm), np.zeros(count, int))
    reference = _image(lateral_mm, depth_mm, amplitude)
    tracked = _image(lateral_mm, depth_mm + moved_um / 1e3, amplitude)
    level = rms(reference)
    return SimulatedPair(reference / level, tracked / level, true_um(field, SCAN), SCAN.sampling)


def with_noise(rng: np.random.Generator, pair: SimulatedPair, snr_db: float) -> SimulatedPair:
    noise = complex_noise(rng, (2, *pair.reference.shape), 10 ** (-snr_db / 20))
    return replace(pair, reference=pair.reference + noise[0], tracked=pair.tracked + noise[1])


def _image(lateral_mm: np.ndarray, depth_mm: np.ndarray, amplitude: np.ndarray) -> Complexes:
    probe = pymust.utils.Param()
    probe.fc, probe.c = SCAN.demodulation_frequency_hz, SCAN.sound_speed_m_s
    probe.fs, probe.bandwidth, probe.fnumber = 8 * probe.fc, 70, _F_NUMBER
    probe.Nelements, probe.pitch, probe.width, probe.radius = 64, 3e-4, 2.7e-4, np.inf
    delays_s = np.zeros((1, probe.Nelements))
    rf = pymust.simus(lateral_mm / 1e3, depth_mm / 1e3, amplitude, delays_s, probe)[0]
    channels = pymust.rf2iq(rf, probe.fs, probe.fc)
    x_m, z_m = np.meshgrid(SCAN.lateral_mm / 1e3, SCAN.depth_mm / 1e3)
    beamformer = pymust.dasmtx(1j * np.array(channels.shape), x_m, z_m, delays_s, probe)
    image = (beamformer @ channels.ravel("F")).reshape(x_m.shape, order="F")
    # Beamforming puts the carrier back.
    return (image * np.exp(-4j * np.pi * probe.fc * z_m / probe.c)).T.astype(np.complex64)
