"""Which frames hold the wave, and how long its pulse is. Both are the same in all planes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Floats, Mask
from ...core.errors import ArfiError
from .motion import Motion
from .pooling import Pool

MIN_FRAMES = 5
PUSH_MS = 0.1  # From the middle of a usual push to its end.
_MAX_INTERVAL_MS = 0.51  # Slower tracking misses the pulse, even in soft tissue.
_LATEST_WAVE_MS = 40.0  # As in QIBA's scripts.
_LATEST_DRIFT_MS = 7.0  # Background motion bends more the longer it runs.
_DRIFT_STEP_MS = 1.0  # Drift of 50 µm/ms then stays under a quarter wavelength in each step.
_MIN_PEAK_OVER_NOISE = 5.0
_SIGMAS_MS = 0.05 * 1.15 ** np.arange(28)
# Chosen on exact waves. Less smoothing is noisier, and more blurs lesions.
_SIGMA_SHARE, _MIN_SIGMA_MS = 0.75, 0.16
_MIN_SIGMA_INTERVALS = 0.9  # With less, the sampling of the pulse shifts its peak.


@dataclass(frozen=True, eq=False)
class Timing:
    """Ascending tracked `frames`, at `time_ms`.

    The first `dense` of them follow the wave, and the others only the background motion.
    `sigma_ms` is that of the Gaussian which smooths the particle velocity, and `pulse_ms` that of
    the pulse itself.
    """

    reference: int | None
    reference_ms: float
    frames: list[int]
    time_ms: Floats
    dense: int
    sigma_ms: float
    pulse_ms: float = _MIN_SIGMA_MS

    @classmethod
    def of(cls, time_ms: Floats, usable: Mask) -> "Timing":
        """With every tracked frame, for waves of which nothing is known yet."""
        time_ms = np.asarray(time_ms, float)
        references, tracked = (
            np.flatnonzero(usable & m).tolist() for m in (time_ms < 0, time_ms >= 0)
        )
        tracked = [frame for frame in tracked if time_ms[frame] <= _LATEST_WAVE_MS]
        steps_ms = np.diff(time_ms[tracked])
        is_slow = steps_ms > (3.1 * steps_ms[:MIN_FRAMES]).min(initial=_MAX_INTERVAL_MS)
        dense = int(np.argmax(np.append(is_slow, True))) + 1
        if dense < MIN_FRAMES:
            raise ArfiError(
                f"Shear-wave speed needs at least {MIN_FRAMES} usable frames after the push, at "
                f"2 kHz or faster, but this case has {min(dense, len(tracked))}. Check time_ms, "
                "or turn off shear_wave (--shear-wave)."
            )
        reference = references[-1] if references else None
        reference_ms = 0.0 if reference is None else float(time_ms[reference])
        sigma_ms = _MIN_SIGMA_INTERVALS * float(np.median(steps_ms[: dense - 1]))
        return cls(reference, reference_ms, tracked, time_ms[tracked], dense, sigma_ms)

    @property
    def dense_ms(self) -> Floats:
        return self.time_ms[: self.dense]

    @property
    def interval_ms(self) -> float:
        return float(np.median(np.diff(self.dense_ms)))

    def velocity_filter(self, at_ms: Floats, sigma_ms: float) -> Floats:
        """From displacement to smoothed particle velocity in µm/ms, as (time, dense frame).

        The motion before the first frame is taken to have come just before it.
        """
        time_ms = self.dense_ms
        middle_ms = np.append(time_ms[0] - sigma_ms / 2, (time_ms[1:] + time_ms[:-1]) / 2)
        of_steps = np.exp(-0.5 * ((at_ms[:, None] - middle_ms) / sigma_ms) ** 2)
        of_steps[of_steps < 1e-8] = 0  # Subnormal numbers are slow.
        of_frames = -np.diff(of_steps, axis=1, append=0) / (np.sqrt(2 * np.pi) * sigma_ms)
        return of_frames.astype(np.float32)


def arrivals(motion: Motion, timing: Timing, pool: Pool) -> tuple[Floats, Floats]:
    """When the pooled particle velocity peaks, and its value there, as (push, track, cell).

    The value is 0 where the peak could be noise.
    """
    sigma_ms, time_ms = timing.sigma_ms, timing.dense_ms
    at_ms = np.arange(time_ms[0] - 2 * sigma_ms, time_ms[-1] + sigma_ms, sigma_ms / 2)
    smoothing = timing.velocity_filter(at_ms, sigma_ms)
    own = smoothing @ motion.um[..., : timing.dense].reshape(-1, timing.dense).T
    velocity = pool.mean(own.reshape(-1, *motion.weight.shape), motion.weight)
    peak = velocity.argmax(axis=0).clip(1, len(at_ms) - 2)
    before, top, after = (np.take_along_axis(velocity, peak[None] + n, 0)[0] for n in (-1, 0, 1))
    shift = 0.5 * (after - before) / np.maximum(2 * top - before - after, 1e-9)
    noise = pool.deviation(motion.weight) * np.linalg.norm(smoothing, axis=1)[peak]
    arrival_ms = (at_ms[peak] + shift.clip(-1, 1) * sigma_ms / 2).astype(np.float32)
    return arrival_ms, np.where(top > _MIN_PEAK_OVER_NOISE * noise, top, 0)


def fitted_to(planes: Sequence[Motion], timing: Timing, pool: Pool) -> Timing:
    """With the smoothing that suits the waves in these planes, and only the frames needed."""
    pulse_ms = max(_SIGMA_SHARE * _pulse_scale_ms(planes, timing, pool), _SIGMAS_MS.item(0))
    sigma_ms = max(timing.sigma_ms, pulse_ms, _MIN_SIGMA_MS)
    timing = replace(timing, sigma_ms=sigma_ms, pulse_ms=pulse_ms)
    seen_ms = np.concatenate(
        [ms[peak > 0] for ms, peak in (arrivals(each, timing, pool) for each in planes)]
    )
    # Other planes may hold slower tissue.
    end_ms = 1.5 * np.quantile(seen_ms, 0.99) + 4 * sigma_ms if len(seen_ms) else np.inf
    dense = max(MIN_FRAMES, int(np.sum(timing.dense_ms <= end_ms)))
    kept, time_ms = list(range(dense)), timing.time_ms[timing.time_ms <= _LATEST_DRIFT_MS]
    for index in range(dense, len(time_ms)):
        if index + 1 == len(time_ms) or time_ms[index + 1] > time_ms[kept[-1]] + _DRIFT_STEP_MS:
            kept.append(index)
    frames = [timing.frames[index] for index in kept]
    return replace(timing, frames=frames, time_ms=timing.time_ms[kept], dense=dense)


def _pulse_scale_ms(planes: Sequence[Motion], timing: Timing, pool: Pool) -> float:
    """The scale at which a difference of Gaussians responds most (Lindeberg 1998)."""
    time_ms = timing.dense_ms
    sigmas_ms = _SIGMAS_MS[(timing.interval_ms / 2 < _SIGMAS_MS) & (np.ptp(time_ms) > _SIGMAS_MS)]
    scores = np.zeros(len(sigmas_ms))
    for motion in planes:
        um = pool.mean(np.moveaxis(motion.um[..., : timing.dense], -1, 0), motion.weight)
        um -= um[0]  # The motion before the first frame would look like a brief pulse.
        some = np.s_[..., ::3, :, ::3]  # Pooled neighbours are alike.
        um, deviation = um[some].reshape(timing.dense, -1), pool.deviation(motion.weight)[some]
        responses = np.zeros((len(sigmas_ms), um.shape[1]))
        for row, sigma_ms in enumerate(sigmas_ms):
            at_ms = np.arange(time_ms[0] + 0.9 * sigma_ms, time_ms[-1], sigma_ms / 3)
            narrow, wide = (timing.velocity_filter(at_ms, sigma_ms * n) for n in (0.9, 1.1))
            noise = deviation.ravel() * np.linalg.norm(narrow - wide, axis=1).max()
            responses[row] = ((narrow - wide) @ um).max(axis=0) - _MIN_PEAK_OVER_NOISE * noise / 2
        scores += responses.clip(0).sum(axis=1)
    return float(sigmas_ms[scores.argmax()]) if scores.any() else 0.0
