"""What an estimator must know about the I/Q samples of one plane."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Floats


@dataclass(frozen=True, eq=False)
class Sampling:
    """Baseband I/Q on a (line, sample) grid. The demodulation frequency may vary by sample."""

    sampling_frequency_hz: float
    demodulation_frequency_hz: float | Floats
    sound_speed_m_s: float = 1540.0
    line_spacing_mm: float | None = None

    @cached_property
    def carrier_hz(self) -> float:
        """The middle of the demodulation frequency's range, which sizes the kernels."""
        frequency_hz = self.demodulation_frequency_hz
        return float(np.min(frequency_hz) + np.max(frequency_hz)) / 2

    @property
    def wavelength_mm(self) -> float:
        return 1e3 * self.sound_speed_m_s / self.carrier_hz

    @property
    def sample_spacing_mm(self) -> float:
        return 1e3 * self.sound_speed_m_s / (2 * self.sampling_frequency_hz)

    @property
    def samples_per_period(self) -> float:
        return self.sampling_frequency_hz / self.carrier_hz

    @property
    def carrier_rad_per_sample(self) -> Floats:
        """The phase that the demodulation takes out between two samples."""
        cycles = np.asarray(self.demodulation_frequency_hz) / self.sampling_frequency_hz
        return np.asarray(2 * np.pi * cycles, dtype=np.float32)
