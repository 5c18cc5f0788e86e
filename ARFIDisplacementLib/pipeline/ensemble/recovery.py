"""Telling background motion from the part of the push that has not yet recovered.

Acceleration shows in the middle frames, and the drift of a short ensemble in its last frame.
Both are precise, but hold an unknown share of the push. References hold none of it, but are close
in time, so they are noisy. Their mean over many lines gives that share. With only one
reference, it comes from the depth profile that the push has and the motion lacks.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import EPSILON, Floats
from .path import Path, pushed_frames
from .schedule import SLOWEST_RECOVERY_MS, Schedule
from .smoothing import line_means

_MIN_CHI_SQUARED = 9.0  # Three standard errors.
_MAX_SHARE_OF_EFFECT = 0.75  # Beyond this, the frames are too much alike to separate the two.
_USUAL_RECOVERY_MS = 1.0  # A time constant.
_STEADY_SLOPES, _MIN_PUSH_SHARE = (0.6, 1.6), 0.05
_FLAT_PROFILE = 0.03  # A push that varies with depth by less than this share shows no profile.


class Term(NamedTuple):
    """A change in µm, and what one unit of the motion in question would add to it."""

    um: Floats
    um_per_unit: Floats

    @property
    def value(self) -> Floats:
        return self.um / self.um_per_unit


class Evidence(NamedTuple):
    """What a plane shows of acceleration (µm/ms²), or of drift (µm/ms) if it is short."""

    references: Term
    pushed: Term
    later: Term

    @classmethod
    def of(cls, path: Path) -> "Evidence":
        schedule = path.schedule
        changes = path.within_references, path.pushed, path.since_rest(_later_frames(schedule))
        if not schedule.recovered:
            return cls(*(Term(each.um, each.ms) for each in changes))
        bends = (each.without_drift(path.late) for each in changes)
        return cls(*(Term(each.um, np.where(each.ms2, each.ms2, np.nan)) for each in bends))

    def without_push(self, unrecovered_share: float) -> Term:
        parts = zip(self.later, self.pushed, strict=True)
        return Term(*(later - unrecovered_share * pushed for later, pushed in parts))


def share_for(schedule: Schedule, recovery_ms: float) -> float:
    """The unrecovered share in tissue that recovers with this time constant."""
    time_ms = schedule.time_ms
    if not (later := _later_frames(schedule)):
        return np.nan
    courses = np.array([np.exp(-np.abs(time_ms) / recovery_ms) * (time_ms >= 0), time_ms])
    courses -= courses[:, schedule.references].mean(axis=1, keepdims=True)
    if schedule.recovered:
        late, late_ms = courses[:, schedule.late].mean(axis=1)
        courses[0] -= late * courses[1] / late_ms
    pushed = courses[0, pushed_frames(time_ms, schedule.tracked)].mean()
    return float(courses[0, later].mean() / pushed) if pushed > 0 else np.nan


def unrecovered_share(
    planes: Sequence[tuple[Evidence, Floats]], schedule: Schedule, predicted: float
) -> float | None:
    """From planes with their cells' weights. None unless the motion that follows is confirmed.

    The `predicted` share is that of `tail`. It serves where no frame precedes the push.
    """
    if not planes:
        return None
    terms = np.concatenate([np.array(evidence) for evidence, _ in planes], axis=2)
    has_references = len(schedule.references) > 1
    is_known = np.isfinite(terms[0 if has_references else 1 :]).all(axis=(0, 1))
    weights = np.concatenate([weights for _, weights in planes]) * is_known
    if not weights.any():
        return None
    pooled = Evidence(*(Term(*term) for term in terms))
    means = (np.nan_to_num(terms) * weights).sum(axis=(2, 3), dtype=float) / weights.sum()
    mean = Evidence(*(Term(*term) for term in means))

    def is_distinct(share: float) -> bool:
        return bool(share * mean.pushed.um_per_unit / mean.later.um_per_unit < _MAX_SHARE_OF_EFFECT)

    if has_references and schedule.has_reference_before_push:
        share = _share_by_references(mean)
        return (
            share if is_distinct(share) and _explains_references(pooled, weights, share) else None
        )
    slowest, differs = share_for(schedule, SLOWEST_RECOVERY_MS), _differs_by_push(pooled, weights)
    if schedule.has_reference_before_push and not (
        differs and _shows_a_push(pooled, mean, weights)
    ):
        return None
    share = float(mean.later.um / (mean.pushed.um + EPSILON))  # If nothing else moves.
    if differs or not 0 <= share <= slowest:
        share = (
            _share_by_profile(pooled, weights, share_for(schedule, _USUAL_RECOVERY_MS))
            if schedule.has_reference_before_push
            else predicted
        )
    share = float(np.clip(share, 0, slowest))
    return share if is_distinct(share) else None


def _later_frames(schedule: Schedule) -> list[int]:
    """Without middle frames, the late ones show acceleration among themselves."""
    if schedule.recovered:
        return schedule.middle or schedule.late[:1]
    return schedule.late if schedule.has_reference_before_push else schedule.middle


def _share_by_references(mean: Evidence) -> float:
    push_um, left_um = (
        term.um - mean.references.value * term.um_per_unit for term in (mean.pushed, mean.later)
    )
    return max(float(left_um / push_um), 0.0) if push_um else 0.0


def _explains_references(pooled: Evidence, weights: Floats, share: float) -> bool:
    """Whether the motion that follows from the share does so better than no motion."""
    seen, precision = line_means(pooled.references.value, weights)
    expected, _ = line_means(pooled.without_push(share).value, weights)
    return bool((precision * (seen**2 - (seen - expected) ** 2)).sum() > _MIN_CHI_SQUARED)


def _differs_by_push(pooled: Evidence, weights: Floats) -> bool:
    """Whether the lines differ by the same motion early and later. A wave's place changes."""
    later, precision = line_means(pooled.later.value, weights)
    early = line_means(pooled.pushed.value, weights)[0]
    later -= np.average(later, weights=precision)
    power = precision @ later**2
    is_beyond_noise = power > _MIN_CHI_SQUARED * np.count_nonzero(precision)
    low, high = _STEADY_SLOPES
    return bool(is_beyond_noise and low * power < precision @ (later * early) < high * power)


def _shows_a_push(pooled: Evidence, mean: Evidence, weights: Floats) -> bool:
    """Without one, steady motion is what the user measures, as on a moving phantom."""
    beyond_steady_um = mean.pushed.um - mean.later.value * mean.pushed.um_per_unit
    by_line_um, precision = line_means(pooled.pushed.um, weights)
    moved_um = np.sqrt(np.average(by_line_um**2, weights=precision))
    return bool(beyond_steady_um > _MIN_PUSH_SHARE * moved_um)


def _share_by_profile(pooled: Evidence, weights: Floats, likely: float) -> float:
    """The later frames' depth profile, fitted with the push's and with those of motion.

    Motion is linear in depth, or has the profile by which the lines differ. The flatter the push
    is, the nearer the result is to the `likely` share.
    """
    later_um, pushed_um = (np.nan_to_num(term.um) for term in (pooled.later, pooled.pushed))
    is_used = weights > 0
    counts = is_used.sum(axis=0)

    def profile(values: Floats) -> Floats:
        return (values * is_used).sum(axis=0, dtype=float) / np.maximum(counts, 1)

    by_line_um = line_means(later_um, weights)[0][:, None]
    by_line_um = by_line_um - profile(by_line_um)
    motion = profile(later_um * by_line_um) / (profile(by_line_um**2) + EPSILON)
    scale = np.sqrt(counts / counts.sum())[:, None]
    design = np.column_stack([np.ones(len(counts)), np.arange(len(counts)), motion]) * scale
    profiles = np.column_stack([profile(later_um), profile(pushed_um)]) * scale
    later, pushed = (profiles - design @ np.linalg.lstsq(design, profiles)[0]).T
    flat = _FLAT_PROFILE**2 * np.sum(profiles[:, 1] ** 2) + EPSILON
    return float((later @ pushed + flat * likely) / (pushed @ pushed + flat))
