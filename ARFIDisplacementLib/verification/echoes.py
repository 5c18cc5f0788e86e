"""What the echoes of a plane are like. Maps are (line, sample), and NaN where unknown."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.acquisition import Acquisition
from ..core.arrays import Complexes, Floats, Mask
from ..core.sampling import Sampling
from .alignment import AlignedPlane, align
from .clipping import is_clipped
from .motion import late_frames
from .smoothing import EPSILON, local_mean

_WINDOW_MM = 2.0
_SNR_LIMITS_DB = -10.0, 80.0  # Such a window cannot measure less, nor single precision more.
_MIN_CLUTTER_FRAMES = 4


class Echoes(NamedTuple):
    """`clutter` and `missed_um_per_ms` are (2, line, sample): sums of the two give their ratio.

    Attributes
    ----------
    quietest
        The two neighbouring frames that are most alike. Whatever else changes the echo adds to
        the noise, so they show the noise best.
    clutter
        The share of the echo's power that does not move with the rest.
    missed_um_per_ms
        The speed between the references, in which nothing was pushed, minus that of the replica.
    """

    quietest: tuple[int, ...]
    decorrelation: Floats
    clutter: Floats
    missed_um_per_ms: Floats
    clipped_share: float


def snr_db(case: Acquisition, plane: int, frames: Sequence[int]) -> Floats:
    """The power that two frames share, over that of the noise in each."""
    aligned = align(replace(case, usable=np.isin(np.arange(len(case.usable)), frames)), plane)
    signal, noise = _signal_and_noise(aligned, [0, 1], case.sampling)
    return np.clip(10 * (np.log10(signal) - np.log10(noise)), *_SNR_LIMITS_DB)


def has_two_frames_at_rest(time_ms: Floats) -> bool:
    """Whether noise can be told from the decorrelation that the push causes."""
    return bool(max(np.sum(time_ms < 0), late_frames(time_ms).sum()) > 1)


def describe_echoes(
    plane: AlignedPlane, moved_um: Floats, time_ms: float, sampling: Sampling
) -> Echoes:
    """`moved_um` is the displacement in each usable frame, and `time_ms` the time shown."""
    clean = np.flatnonzero(plane.is_clean)
    unknown: Floats = np.full(plane.echo.shape, np.nan, np.float32)
    clutter = missed = np.stack([unknown, unknown])
    if len(clean) < 2 or not plane.is_whole.any():
        return Echoes((), unknown, clutter, missed, np.nan)
    sparse = (plane.residual[:, ::2, ::2] * plane.is_whole[::2, ::2])[clean]
    first = np.argmin((np.abs(np.diff(sparse, axis=0)) ** 2).sum(axis=(1, 2)))
    quietest = clean[first : first + 2].tolist()
    signal, noise = _signal_and_noise(plane, quietest, sampling)

    times_ms = plane.time_ms[clean]
    at_rest = clean[max(np.flatnonzero(times_ms < 0), default=-1)]
    shown = clean[np.argmin(np.abs(times_ms - time_ms))]
    change = _power(plane.residual[shown] - plane.residual[at_rest], plane.is_whole, sampling) / 2
    decorrelation = (change - noise) / signal if has_two_frames_at_rest(times_ms) else unknown

    # Shear inside the beam also reshapes the speckle, mostly in the first frames.
    used = clean[(times_ms < 0) | (clean >= shown)]
    if len(used) >= _MIN_CLUTTER_FRAMES:
        clutter = _reshaping(plane, used, moved_um) / (signal + noise)
        # Clipping also makes the amplitude follow the phase.
        for frame in used[0], shown, used[-1]:
            clutter[:, is_clipped(plane.recorded[frame])] = np.nan
    if len(references := clean[times_ms < 0]) > 1:
        missed = _missed_speed(plane, references[[0, -1]], moved_um) / (signal + noise)
    clipped_share = float(is_clipped(plane.recorded[shown]).mean())
    return Echoes(tuple(plane.frames[quietest]), decorrelation, clutter, missed, clipped_share)


def _signal_and_noise(
    plane: AlignedPlane, pair: list[int], sampling: Sampling
) -> tuple[Floats, Floats]:
    first, second = plane.echo + plane.residual[pair]
    noise = _power(first - second, plane.is_whole, sampling) / 2
    signal = _power(first + second, plane.is_whole, sampling) / 4 - noise / 2
    return np.maximum(signal, EPSILON), np.maximum(noise, EPSILON)


def _power(iq: Complexes, is_used: Mask, sampling: Sampling) -> Floats:
    power = np.stack([(iq.real**2 + iq.imag**2) * is_used, is_used])
    total, share = local_mean(power, _WINDOW_MM, sampling)
    return total / np.where(is_used, share, np.nan)


def _reshaping(plane: AlignedPlane, frames: np.ndarray, moved_um: Floats) -> Floats:
    """A still echo makes the amplitude follow the motion, up in one speckle and down in the next.

    With a share p of the power still, and a motion of x radians, the amplitude's change has
    p x² / 2 of the echo's power.
    """
    amplitude = np.abs(plane.echo)
    change = (plane.residual[frames] * (plane.echo.conj() / (amplitude + EPSILON))).real
    phase_rad = moved_um[frames] / plane.carrier.um_per_rad
    change, phase_rad = (each - each.mean(axis=0) for each in (change, phase_rad))
    moved = (phase_rad**2).sum(axis=0)
    explained = (change * phase_rad).sum(axis=0) ** 2 / (moved + EPSILON)
    noise = ((change**2).sum(axis=0) - explained) / (len(frames) - 2)
    return np.stack([2 * (explained - noise), moved * amplitude**2])


def _missed_speed(plane: AlignedPlane, pair: np.ndarray, moved_um: Floats) -> Floats:
    power = np.abs(plane.echo) ** 2
    left_um = (plane.residual[pair] * plane.echo.conj()).imag * plane.carrier.um_per_rad
    first, second = (plane.moved_um[pair] - moved_um[pair]) * power + left_um
    return np.stack([(second - first) / float(np.ptp(plane.time_ms[pair])), power])
