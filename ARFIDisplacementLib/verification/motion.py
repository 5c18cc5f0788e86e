"""A description of how the tissue of a block of planes moved, without the noise.

It starts from the motion filter's fit, but owes nothing to any of the methods that are judged by
it. It need not be the true motion, only as large, as detailed and as quick.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from ..core.arrays import Floats, Integers, Mask
from ..core.sampling import Sampling
from ..executors.threads import in_order
from ..pipeline.ensemble.motion import Background
from ..pipeline.ensemble.path import pushed_frames
from ..pipeline.ensemble.schedule import EARLIEST_RECOVERY_MS, Schedule
from .alignment import AlignedPlane
from .smoothing import EPSILON, local_mean, without_noise

_LATE_FRAMES = 3
_COURSES = 4  # So many functions of time hold simulated pushes to 0.04 µm.
_COURSE_WINDOW_MM = 3.0


@dataclass(frozen=True, eq=False)
class Motion:
    """The push is a sum of maps, each with a course in time. All planes of the block share it.

    Attributes
    ----------
    courses : ndarray, shape (frame, course)
        For every frame of the acquisition.
    maps_um : ndarray, shape (course, line, sample)
    backgrounds
        For each plane.
    """

    courses: Floats
    maps_um: Floats
    backgrounds: list[Background]

    def push_um(self, frames: int | Integers) -> Floats:
        return np.einsum("...c,cls->...ls", self.courses[frames], self.maps_um)

    def total_um(self, position: int, plane: AlignedPlane) -> Floats:
        """Push and background in the usable frames of the plane at this position in the block."""
        return self.push_um(plane.frames) + over_time(self.backgrounds[position], plane.time_ms)


def late_frames(time_ms: Floats) -> Mask:
    """The last few frames, if the tissue has recovered in them."""
    is_last = np.arange(len(time_ms)) >= len(time_ms) - _LATE_FRAMES
    return (time_ms >= EARLIEST_RECOVERY_MS) & is_last


def fit_motion(
    planes: Sequence[AlignedPlane],
    is_measured: Mask,
    filtered: Sequence[Background | None],
    schedule: Schedule,
    sampling: Sampling,
    threads: int | None = None,
) -> Motion:
    """What the `filtered` motion leaves between the references and the late frames is drift too.

    The rest is the push. Only the samples in `is_measured`, (plane, line, sample), are used.
    """
    is_clean = np.all([plane.is_clean for plane in planes], axis=0)
    if not (is_clean & (planes[0].time_ms >= 0)).any():
        is_clean = np.ones_like(is_clean)
    time_ms = planes[0].time_ms[is_clean]
    to_push, to_drift = _separation(time_ms, schedule.late_share)
    still = Background(np.zeros((1, 1), np.float32), 0.0, 0.0, np.zeros((1, 1), bool))

    def weigh(position: int) -> tuple[Floats, Floats, Background]:
        background = filtered[position] or still
        weighted, weights = _weighted_um(planes[position], is_clean, is_measured[position])
        weighted[0] -= over_time(background, time_ms) * weights
        left = _drift(np.einsum("f,kfls->kls", to_drift, weighted), weights, sampling)
        return weighted, weights, replace(background, um_per_ms=background.um_per_ms + left)

    weighted, weights, moving = zip(*in_order(weigh, range(len(planes)), threads), strict=True)
    sums, total_weights = reduce(np.add, weighted), reduce(np.add, weights)
    del weighted
    pushes = (to_push @ sums.reshape(2, len(time_ms), -1)).reshape(sums.shape)

    is_tracked = time_ms >= 0
    coarse = local_mean(pushes[0, is_tracked], _COURSE_WINDOW_MM, sampling)[:, ::2, ::4]
    coarse = coarse.reshape(len(coarse), -1).astype(float)
    courses = np.linalg.eigh(coarse @ coarse.T)[1][:, : -_COURSES - 1 : -1].astype(np.float32)
    parts = np.tensordot(courses.T, pushes[:, is_tracked], (1, 1))
    found = in_order(lambda part: without_noise(part, total_weights, sampling), parts, threads)
    maps_um = np.stack(list(found))
    all_times_ms = schedule.time_ms
    at_all_times = [np.interp(all_times_ms, time_ms[is_tracked], course) for course in courses.T]
    courses = np.transpose(at_all_times) * (all_times_ms >= 0)[:, None]
    motion = Motion(courses.astype(np.float32), maps_um, list(moving))
    return (
        _with_even_tail(motion, schedule, total_weights)
        if schedule.late_share and total_weights.any()
        else motion
    )


def _with_even_tail(motion: Motion, schedule: Schedule, weights: Floats) -> Motion:
    """So far the tail is a share of each sample's push. Waves spread it evenly over depth."""
    time_ms, by_depth = schedule.time_ms, weights.sum(axis=0)
    pushed_um = motion.push_um(np.array(pushed_frames(time_ms, schedule.tracked))).mean(axis=0)
    profile_um = (pushed_um * weights).sum(axis=0) / (by_depth + EPSILON)
    change_um = (np.average(profile_um, weights=by_depth > 0) - profile_um) * (by_depth > 0)
    since_ms = (time_ms - time_ms[schedule.references].mean()) * (time_ms >= 0)
    course = schedule.late_share * since_ms / since_ms[schedule.late].mean()
    return replace(
        motion,
        courses=np.column_stack([motion.courses, course]).astype(np.float32),
        maps_um=np.vstack(
            [motion.maps_um, np.broadcast_to(change_um, (1, *weights.shape))], dtype=np.float32
        ),
    )


def over_time(background: Background, time_ms: Floats) -> Floats:
    return np.stack([background.at(ms) for ms in time_ms])


def _separation(time_ms: Floats, late_share: float) -> tuple[Floats, Floats]:
    """The linear maps from each frame's displacement to its push, and to the drift."""
    is_before, is_late = time_ms < 0, late_frames(time_ms)
    is_at_rest = is_before if is_before.any() else is_late | (time_ms == time_ms[-1])
    at_rest = is_at_rest / is_at_rest.sum()
    to_drift = np.zeros(len(time_ms))
    if is_before.any() and is_late.any():
        pushed = pushed_frames(time_ms, np.flatnonzero(~is_before).tolist())
        to_drift = is_late / is_late.sum() - (1 - late_share) * at_rest
        to_drift[pushed] -= late_share / len(pushed)
        to_drift /= to_drift @ time_ms
    to_push = np.eye(len(time_ms)) - at_rest - np.outer(time_ms - at_rest @ time_ms, to_drift)
    return to_push.astype(np.float32), to_drift.astype(np.float32)


def _weighted_um(plane: AlignedPlane, is_clean: Mask, is_used: Mask) -> tuple[Floats, Floats]:
    """Each sample's displacement and a like noise, times its weight; and that weight.

    Noise changes an echo's amplitude as much as its phase, but motion changes only the phase.
    """
    echo = plane.echo * (plane.is_whole & is_used)
    weights = echo.real**2 + echo.imag**2
    change_um = plane.residual[is_clean] * (echo.conj() * plane.carrier.um_per_rad)
    return np.stack([plane.moved_um[is_clean] * weights + change_um.imag, change_um.real]), weights


def _drift(weighted: Floats, weights: Floats, sampling: Sampling) -> Floats:
    """A straight line along each line of the image, and whatever else stands out of the noise."""
    total = weights.sum(axis=1, keepdims=True) + EPSILON
    depth = np.linspace(-1, 1, weights.shape[1], dtype=np.float32)
    depth = depth - (weights * depth).sum(axis=1, keepdims=True) / total
    spread = (weights * depth**2).sum(axis=1, keepdims=True) + 1e-3 * total
    mean = weighted.sum(axis=-1, keepdims=True) / total
    line = mean + depth * (weighted * depth).sum(axis=-1, keepdims=True) / spread
    return line[0] + without_noise(weighted - line * weights, weights, sampling)
