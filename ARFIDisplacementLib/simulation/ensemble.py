"""Many frames of one plane, for little more than the cost of one.

The scatterers are imaged once. A frame is that echo, shifted by the displacement on each line.
Scatterers beside the line move a little more or less, which turns their phase. To first order,
that adds the echoes of the scatterers weighted by x, x², y and y², their place in the beam.
"""

from dataclasses import replace

import numpy as np
from scipy import fft

from ..core.arrays import Complexes, Floats
from ..estimators.shift import phasor
from .beam import Beam, Scan
from .imaging import Imager
from .mechanics.field import across_beam, on_lines
from .scatterers import Points

_MARGIN_SAMPLES = 8
# Samples for each of the scan's: enough to hold the pulse's band, then for linear interpolation.
_IMAGED, _FINE = 2, 12


class EnsembleImager:
    """Images a smooth displacement field. `Imager` moves each scatterer, and is its reference."""

    def __init__(self, scan: Scan, beam: Beam, points: Points, amplitude: Floats) -> None:
        self._scan, self._line_offset_mm = scan, scan.line_offset_mm
        pushes, per_push = len(scan.push_lateral_mm), scan.lines_per_push
        self._spacing_um = 1e3 * scan.sampling.sample_spacing_mm
        self._length = fft.next_fast_len(scan.samples + 2 * _MARGIN_SAMPLES)
        dense = replace(
            scan,
            lines=pushes * per_push,
            samples=_IMAGED * self._length,
            sampling_frequency_hz=_IMAGED * scan.sampling_frequency_hz,
            first_depth_mm=scan.first_depth_mm - _MARGIN_SAMPLES * self._spacing_um / 1e3,
        )
        # A last push with fewer lines is filled up, which moves the middle of the scan.
        shift_mm = float(dense.lateral_mm[0] - scan.lateral_mm[0])
        imager = Imager(
            dense, beam, points._replace(lateral_mm=points.lateral_mm + shift_mm), amplitude
        )
        x = imager.points.lateral_mm - dense.push_lateral_mm.astype(np.float32)[imager.push]
        y = imager.points.elevation_mm
        images = imager.weighted_echoes([1.0, x, x**2, y, y**2])
        line_mm = np.tile(scan.line_offset_mm, pushes).astype(np.float32)[:, None]
        images[1] -= line_mm * images[0]
        images[2] -= line_mm**2 * images[0]
        self._weighted = -1j * images[1:].reshape(4, -1)
        self._echo = _upsampled(images[0], _FINE // _IMAGED).ravel()
        self._line_start = self._length * np.arange(dense.lines).reshape(pushes, per_push, 1)
        rad_per_hz_um = 4e-6 * np.pi / scan.sound_speed_m_s
        self._carrier_rad_per_um = rad_per_hz_um * scan.demodulation_frequency_hz
        self._echo_rad_per_um = (rad_per_hz_um * beam.echo_hz(scan.depth_mm)).astype(np.float32)

    def echo(self, nodes_um: Floats) -> Complexes:
        """Noise-free I/Q, (line, sample), for a field's displacement at its five nodes."""
        scan = self._scan
        moved_um = on_lines(nodes_um, self._line_offset_mm)
        rest = np.arange(scan.samples, dtype=np.float32) + _MARGIN_SAMPLES
        source = np.clip(rest - moved_um / self._spacing_um, 0, self._length - 1)
        lower = np.floor(_FINE * source)
        index = lower.astype(np.intp) + _FINE * self._line_start
        iq = self._echo.take(index, mode="wrap")  # The fastest mode. No index wraps.
        iq += (self._echo[1:].take(index, mode="wrap") - iq) * (_FINE * source - lower)

        nearest = np.rint(_IMAGED * source).astype(np.intp) + _IMAGED * self._line_start
        turns = (self._echo_rad_per_um * across_beam(nodes_um)).astype(np.complex64)
        for weighted, turn in zip(self._weighted, turns, strict=True):
            iq += weighted.take(nearest, mode="wrap") * turn[:, None]
        iq *= phasor(-self._carrier_rad_per_um * moved_um)
        return iq.reshape(-1, scan.samples)[: scan.lines]


def _upsampled(iq: Complexes, factor: int) -> Complexes:
    half = iq.shape[-1] // 2
    spectrum = fft.fft(iq, norm="forward")
    padded = np.zeros((len(iq), 2 * half * factor), np.complex64)
    padded[:, :half], padded[:, -half:] = spectrum[:, :half], spectrum[:, half:]
    return fft.ifft(padded, norm="forward", overwrite_x=True)
