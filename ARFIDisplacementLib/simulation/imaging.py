"""Baseband echoes of moving scatterers.

Every scatterer adds a pulse at its own moved depth, so shear inside the beam decorrelates
the speckle as it does in tissue.
"""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from ..core.arrays import Complexes, Floats
from ..estimators.shift import phasor
from .beam import Beam, Scan
from .scatterers import Points

# Pulses are laid on a depth grid this fine. Carrier phase is exact; only envelopes are gridded.
_BINS_PER_SIGMA = 5


class Imager:
    """Images one set of scatterers, frame after frame.

    Each push moves the tissue anew, so a scatterer appears once for every push whose lines
    hear it. `points` and `push` list those appearances; `echo` takes a motion for each.
    """

    def __init__(self, scan: Scan, beam: Beam, points: Points, amplitude: Floats | float) -> None:
        self.scan, self.beam = scan, beam
        index, self.push = _appearances(scan, beam, points.lateral_mm)
        self.points = points.at(index)
        self._rad_per_hz_mm = 4 * np.pi / (1e3 * scan.sound_speed_m_s)
        rest_phase_rad = self._rad_per_hz_mm * beam.echo_cycles_hz_mm(points.depth_mm)
        self._at_rest = (amplitude * phasor(-rest_phase_rad)).astype(np.complex64)[index]
        echo_hz = beam.echo_hz(self.points.depth_mm)
        self._rad_per_mm = (self._rad_per_hz_mm * echo_hz).astype(np.float32)
        self._weights = self._beam_weights(0.0, 0.0)

        self._bin_mm = beam.axial_sigma_mm / _BINS_PER_SIGMA
        margin_mm = beam.axial_reach_mm + 3 * self._bin_mm
        first_bin_mm = float(scan.depth_mm[0]) - margin_mm
        self._bins = int((scan.depth_mm[-1] + margin_mm - first_bin_mm) / self._bin_mm) + 2
        self._rest_bin = (self.points.depth_mm - first_bin_mm) / self._bin_mm
        self._pulses = self._pulse_matrix(first_bin_mm)

    def echo(
        self,
        axial_um: Floats | float = 0.0,
        *,
        lateral_um: Floats | float = 0.0,
        elevation_um: Floats | float = 0.0,
    ) -> Complexes:
        """Noise-free I/Q, (line, sample), with the scatterers moved this far from rest."""
        sideways = np.any(lateral_um) or np.any(elevation_um)
        weights = self._beam_weights(lateral_um, elevation_um) if sideways else self._weights
        return self._image(self._deposit(axial_um), weights)

    def weighted_echoes(self, factors: Iterable[Floats | float]) -> Complexes:
        """I/Q at rest as (factor, line, sample), with each appearance multiplied by the factor."""
        deposit = self._deposit(0.0)
        shares, images = deposit.data, []
        for factor in factors:
            deposit.data = shares * (np.repeat(factor, 2) if np.ndim(factor) else factor)
            images.append(self._image(deposit, self._weights))
        return np.stack(images)

    def _deposit(self, axial_um: Floats | float) -> sparse.csc_array:
        """From appearances to the depth bins of their push, with the phase that motion adds."""
        axial_mm = np.asarray(axial_um, np.float32) / 1e3
        position = np.clip(self._rest_bin + axial_mm / self._bin_mm, 0, self._bins - 2)
        lower = np.floor(position)
        moved = phasor(-self._rad_per_mm * axial_mm)
        count, pushes = len(position), len(self.scan.push_lateral_mm)

        shares = np.empty((count, 2), np.complex64)
        shares[:, 1] = moved * (position - lower)
        shares[:, 0] = moved - shares[:, 1]
        rows = np.empty((count, 2), np.int32)
        rows[:, 0] = lower.astype(np.int32) + self.push * self._bins
        rows[:, 1] = rows[:, 0] + 1
        return sparse.csc_array(
            (shares.ravel(), rows.ravel(), np.arange(0, 2 * count + 1, 2, dtype=np.int32)),
            shape=(pushes * self._bins, count),
        )

    def _image(self, deposit: sparse.csc_array, weights: Complexes) -> Complexes:
        binned = (deposit @ weights).reshape(-1, self._bins, weights.shape[1]).transpose(1, 0, 2)
        iq = self._pulses @ binned.reshape(self._bins, -1)
        return np.ascontiguousarray(iq.T[: self.scan.lines])

    def _beam_weights(self, lateral_um: Floats | float, elevation_um: Floats | float) -> Complexes:
        """How strongly each appearance is heard on each line of its push."""
        scan, beam = self.scan, self.beam
        from_middle = scan.push_lateral_mm / max(scan.push_lateral_mm[-1], 1e-9)
        sigma_mm = beam.lateral_sigma_mm * (1 + (beam.end_widening - 1) * from_middle**4)
        first_line_mm = scan.lateral_mm[:: scan.lines_per_push].astype(np.float32)
        offset_mm = self.points.lateral_mm + lateral_um / 1e3 - first_line_mm[self.push]
        steps_mm = np.arange(scan.lines_per_push, dtype=np.float32) * scan.line_spacing_mm
        sigmas = (offset_mm - steps_mm[:, None]) / sigma_mm.astype(np.float32)[self.push]
        height = (self.points.elevation_mm + elevation_um / 1e3) / beam.elevation_sigma_mm
        weights = beam.lateral_profile(sigmas) * (self._at_rest * np.exp(-0.5 * height**2))
        return np.ascontiguousarray(weights.T, np.complex64)

    def _pulse_matrix(self, first_bin_mm: float) -> sparse.csr_array:
        """From depth bins to demodulated samples."""
        depth_mm, beam = self.scan.depth_mm[:, None], self.beam
        reach = int(beam.axial_reach_mm / self._bin_mm)
        nearest = np.rint((depth_mm - first_bin_mm) / self._bin_mm).astype(int)
        bins = nearest + np.arange(-reach, reach + 1)
        left_hz_mm = (
            beam.echo_cycles_hz_mm(depth_mm) - self.scan.demodulation_frequency_hz * depth_mm
        )
        pulses = beam.pulse(depth_mm - first_bin_mm - bins * self._bin_mm)
        pulses = (pulses * np.exp(1j * self._rad_per_hz_mm * left_hz_mm)).astype(np.complex64)
        starts = np.arange(len(bins) + 1) * bins.shape[1]
        return sparse.csr_array((pulses.ravel(), bins.ravel(), starts), (len(bins), self._bins))


def _appearances(scan: Scan, beam: Beam, lateral_mm: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of a scatterer and a push that hears it, in order of push."""
    reach_mm = beam.lateral_reach_mm + (scan.lines_per_push - 1) / 2 * scan.line_spacing_mm
    order = np.argsort(lateral_mm)
    edges_mm = (scan.push_lateral_mm + np.array([[-reach_mm], [reach_mm]])).astype(np.float32)
    starts, stops = np.searchsorted(lateral_mm[order], edges_mm)
    index = np.concatenate([order[start:stop] for start, stop in zip(starts, stops, strict=True)])
    return index, np.repeat(np.arange(len(starts), dtype=np.int32), stops - starts)


def complex_noise(rng: np.random.Generator, shape: tuple[int, ...], rms: float) -> Complexes:
    """White circular Gaussian noise."""
    parts = rng.standard_normal((*shape, 2), np.float32) * float(rms / np.sqrt(2))
    return parts.view(np.complex64)[..., 0]


def rms(values: Complexes | Floats) -> float:
    return float(np.sqrt(np.mean(np.abs(values) ** 2)))
