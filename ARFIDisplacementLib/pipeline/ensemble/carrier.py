"""The echo's own frequency, which falls with depth and need not be that of the demodulation."""

from dataclasses import replace

import numpy as np

from ...core.arrays import EPSILON, Complexes, Floats
from ...core.sampling import Sampling
from ...estimators.kernels import box_sum
from ...estimators.loupas import echo_rad_per_sample
from ...estimators.shift import phasor, undo_shift

_SMOOTHING_WAVELENGTHS = 12


class Carrier:
    """Measured at each depth, over all lines of one frame."""

    def __init__(self, iq: Complexes, sampling: Sampling) -> None:
        # Every line counts alike, so that one of loud noise cannot outweigh the rest.
        levelled = iq * (1 / (np.vecdot(iq, iq).real[:, None] + EPSILON))
        lag_one = np.append((iq[:, 1:] * levelled[:, :-1].conj()).sum(axis=0), np.complex64(0))
        length = _SMOOTHING_WAVELENGTHS * sampling.wavelength_mm / sampling.sample_spacing_mm
        echo_rad = echo_rad_per_sample(box_sum(lag_one, length, axis=-1), sampling)
        self.um_per_rad: Floats = -1e3 * sampling.sample_spacing_mm / echo_rad
        self._turn = phasor(np.cumsum(echo_rad - sampling.carrier_rad_per_sample, dtype=float))
        echo_hz = echo_rad * sampling.sampling_frequency_hz / (2 * np.pi)
        self._centred = replace(sampling, demodulation_frequency_hz=echo_hz)

    def undo(self, iq: Complexes, shift_um: Floats) -> Complexes:
        """The frame as it would be without this shift.

        Interpolation is truest for a centred spectrum. One that is 10% off would keep 1.5%
        of the shift, and background motion can be many times the push.
        """
        if not shift_um.any():
            return iq
        return undo_shift(iq * self._turn.conj(), shift_um, self._centred) * self._turn
