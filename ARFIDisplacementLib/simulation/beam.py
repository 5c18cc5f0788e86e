"""The scanner as the simulator sees it: a pulse, a beam and a grid of lines."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.sampling import Sampling
from ..estimators.shift import phasor


@dataclass(frozen=True)
class Beam:
    """A separable pulse-echo response. Sigmas are those of the amplitude.

    The defaults resemble the paper's 5 MHz tracking beam.
    """

    frequency_hz: float = 5e6
    axial_sigma_mm: float = 0.11
    lateral_sigma_mm: float = 0.2
    elevation_sigma_mm: float = 0.4
    downshift_hz_per_mm: float = 0.0
    pulse_exponent: float = 2.0  # 2 is Gaussian; more is a flat burst
    ringing: float = 1.0  # how much longer the pulse's tail is than its front
    chirp_rad: float = 0.0  # phase at one axial sigma
    curvature_rad: float = 0.0  # phase at one lateral sigma, as out of focus
    tilt_rad: float = 0.0  # lateral phase slope per sigma, as in a steered beam
    side_lobes: float = 0.0  # 0 is Gaussian; 1 is the sinc of an unapodised aperture
    end_widening: float = 1.0  # lateral sigma at the outermost lines over that in the middle

    @property
    def axial_reach_mm(self) -> float:
        return 4 * self.axial_sigma_mm * self.ringing

    @property
    def lateral_reach_mm(self) -> float:
        return (7.5 if self.side_lobes else 3.2) * self.lateral_sigma_mm * self.end_widening

    def sigmas_on(self, scan: "Scan") -> Floats:
        """The lateral and axial sigmas, in this scan's lines and samples."""
        lines = self.lateral_sigma_mm / scan.line_spacing_mm
        return np.array([lines, self.axial_sigma_mm / scan.sampling.sample_spacing_mm])

    def pulse(self, delay_mm: Floats) -> Complexes:
        """The complex envelope, whose power is centred on zero delay."""
        front = 2 / (1 + self.ringing)
        sigmas = delay_mm / self.axial_sigma_mm + front * (self.ringing - 1) / np.sqrt(np.pi)
        stretched = np.abs(sigmas) / np.where(sigmas < 0, front, front * self.ringing)
        phase_rad = self.chirp_rad * (delay_mm / self.axial_sigma_mm) ** 2
        return np.exp(-0.5 * stretched**self.pulse_exponent + 1j * phase_rad)

    def lateral_profile(self, sigmas: Floats) -> Complexes:
        profile = np.exp(-0.5 * sigmas**2)
        if self.side_lobes:
            profile += self.side_lobes * (np.sinc(sigmas / 1.875) - profile)
        if not (self.curvature_rad or self.tilt_rad):
            return profile.astype(np.complex64)
        bend = self.curvature_rad * sigmas**2 / (1 + np.abs(sigmas) / 6)
        return profile * phasor(bend + self.tilt_rad * sigmas)

    def echo_hz(self, depth_mm: Floats) -> Floats:
        return self.frequency_hz - self.downshift_hz_per_mm * depth_mm

    def echo_cycles_hz_mm(self, depth_mm: Floats) -> Floats:
        """The echo's frequency integrated over depth."""
        return depth_mm * self.echo_hz(depth_mm / 2)


@dataclass(frozen=True)
class Scan:
    """Where one plane is sampled. Lines are centred on lateral position 0."""

    lines: int = 328
    samples: int = 240
    line_spacing_mm: float = 0.16
    sampling_frequency_hz: float = 5e6
    demodulation_frequency_hz: float = 5e6
    sound_speed_m_s: float = 1540.0
    first_depth_mm: float = 0.0
    lines_per_push: int = 4

    @property
    def sampling(self) -> Sampling:
        return Sampling(
            self.sampling_frequency_hz,
            self.demodulation_frequency_hz,
            self.sound_speed_m_s,
            self.line_spacing_mm,
        )

    @property
    def lateral_mm(self) -> Floats:
        return (np.arange(self.lines) - (self.lines - 1) / 2) * self.line_spacing_mm

    @property
    def depth_mm(self) -> Floats:
        return self.first_depth_mm + np.arange(self.samples) * self.sampling.sample_spacing_mm

    @property
    def push_of_line(self) -> np.ndarray:
        return np.arange(self.lines) // self.lines_per_push

    @property
    def line_offset_mm(self) -> Floats:
        """How far each line of a push lies from its axis."""
        return (
            np.arange(self.lines_per_push) - (self.lines_per_push - 1) / 2
        ) * self.line_spacing_mm

    @property
    def push_lateral_mm(self) -> Floats:
        """Each push lies in the middle of its lines."""
        return self.lateral_mm[:: self.lines_per_push] - self.line_offset_mm[0]
