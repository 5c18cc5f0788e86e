"""One plane's frames, moved onto each other. What then differs between them is not motion."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.acquisition import Acquisition
from ..core.arrays import Complexes, Floats, Integers, Mask
from ..core.sampling import Sampling
from ..estimators.loupas import angle
from ..estimators.shift import phasor
from ..pipeline.ensemble.carrier import Carrier
from .smoothing import EPSILON, local_mean

_MAX_POWER_RATIO = 1.6  # A line's speckle keeps its power. Interference and dropouts do not.
_ALIGNMENT_MM = 1.6


@dataclass(frozen=True, eq=False)
class AlignedPlane:
    """Arrays are (frame, line, sample) or (line, sample), for the usable frames only.

    Attributes
    ----------
    recorded
        The I/Q as read. `echo` and `residual` are divided by `gain`.
    moved_um
        The displacement that was taken out of each frame, from an arbitrary start.
    echo
        The mean of the aligned frames.
    residual
        Each aligned frame minus `echo`.
    is_intact
        As (frame, line): the line holds neither interference nor a dropout.
    """

    frames: Integers
    time_ms: Floats
    recorded: Complexes
    gain: float
    carrier: Carrier
    moved_um: Floats
    echo: Complexes
    residual: Complexes
    is_intact: Mask

    @cached_property
    def is_clean(self) -> Mask:
        """The frames in which most lines are intact."""
        return 2 * self.is_intact.sum(axis=1) >= self.is_intact.any(axis=0).sum()

    @cached_property
    def is_whole(self) -> Mask:
        """The samples that every clean frame holds, as (line, sample)."""
        is_clean = self.is_clean
        is_finite = np.isfinite(self.recorded).all(axis=0, where=is_clean[:, None, None])
        return np.where(self.is_intact[is_clean, :, None].all(axis=0), is_finite, False)


def align(acquisition: Acquisition, plane: int) -> AlignedPlane:
    """Each line is followed as a whole, since each push has its own drift, and then locally."""
    frames = np.flatnonzero(acquisition.usable)
    recorded = np.asarray(acquisition.read_iq(plane, frames.tolist()), np.complex64)
    is_finite = np.isfinite(recorded)
    iq = np.where(is_finite, recorded, 0)
    gain = float(np.abs(iq[:, :, ::4]).mean(dtype=float)) or 1.0
    iq *= 1 / gain

    power = iq.real**2 + iq.imag**2
    level = np.median(power.mean(axis=1), axis=0)
    depth_weights = 1 / (level + 1e-3 * level.mean() + 1e-9)
    line_power = power @ depth_weights
    usual = np.median(line_power, axis=0)
    is_intact = (line_power < _MAX_POWER_RATIO * usual) & (_MAX_POWER_RATIO * line_power > usual)
    is_used = is_finite & is_intact[:, :, None]

    phase_rad = _summed_steps_rad(iq, is_intact, depth_weights, acquisition.sampling)
    turned = iq * phasor(-phase_rad) * is_used
    mean = turned.mean(axis=0)
    cross = local_mean(turned * mean.conj(), _ALIGNMENT_MM, acquisition.sampling)
    carrier = Carrier(mean, acquisition.sampling)
    moved_um = (phase_rad + angle(cross)) * carrier.um_per_rad

    aligned = np.stack([carrier.undo(*pair) for pair in zip(iq, moved_um, strict=True)])
    echo = aligned.sum(axis=0, where=is_used) / (is_used.sum(axis=0, dtype=np.float32) + EPSILON)
    time_ms = np.asarray(acquisition.time_ms, float)[frames]
    aligned -= echo
    aligned *= is_finite
    return AlignedPlane(
        frames, time_ms, recorded, gain, carrier, moved_um, echo, aligned, is_intact
    )


def _summed_steps_rad(
    iq: Complexes, is_intact: Mask, depth_weights: Floats, sampling: Sampling
) -> Floats:
    """Each frame's phase, summed from one intact frame to the next so that it cannot wrap."""
    phases_rad = np.zeros(iq.shape, np.float32)
    previous = iq[0] * is_intact[0, :, None]
    for frame, intact in enumerate(is_intact[1:], 1):
        step = iq[frame] * previous.conj() * intact[:, None]
        line_rad = angle(step @ depth_weights + 0)[:, None]
        local = local_mean(step * phasor(-line_rad), _ALIGNMENT_MM, sampling)
        step_rad = (line_rad + angle(local)) * intact[:, None]
        phases_rad[frame] = phases_rad[frame - 1] + step_rad
        previous[intact] = iq[frame, intact]
    return phases_rad
