"""A look at a few planes, which settles what must be the same in all of them."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.acquisition import Acquisition
from ...core.arrays import Floats
from ...core.errors import ArfiError
from ...core.fan import Fan
from ...core.settings import Settings
from ...executors.threads import in_order
from ...scan_conversion.axis import Axis
from .continuity import Bends, acceleration_um_per_ms2, pushes_per_ms
from .inspection import Inspection
from .path import Path
from .recovery import Evidence, unrecovered_share
from .response import is_reversed
from .schedule import Schedule
from .tail import tail_share

_SURVEYED_PLANES = 5


class _Finding(NamedTuple):
    spoiled: set[int]
    is_conjugated: bool
    path: Path
    weights: Floats


def spread_planes(fan: Fan, count: int) -> list[int]:
    """Planes spread evenly over the sweep, whatever the order in which it was recorded."""
    by_angle = Axis.angular(fan.angle_deg).first_recorded
    positions = (np.arange(count) + 0.5) * len(by_angle) / count
    return by_angle[np.unique(positions.astype(int))].tolist()


def survey(
    acquisition: Acquisition, stated: Schedule, settings: Settings, threads: int | None
) -> tuple[Schedule, list[int]]:
    """The schedule for all planes, and the frames that it lacks because most planes spoil them."""
    planes = spread_planes(acquisition.fan, _SURVEYED_PLANES)

    def inspect(plane: int) -> _Finding | None:
        inspection = Inspection(acquisition, plane, schedule, kept=[])
        if not inspection.has_echo:
            return None
        path, weights = inspection.path, inspection.fit_weights
        is_conjugated = settings.sign_check and is_reversed(path, weights)
        return _Finding(inspection.spoiled, is_conjugated, path, weights)

    schedule = stated
    findings = [finding for finding in in_order(inspect, planes, threads) if finding]
    majority = len(findings) // 2 + 1
    votes = Counter(frame for finding in findings for frame in finding.spoiled)
    spoiled = sorted(frame for frame, count in votes.items() if count >= majority)
    if spoiled:
        usable = np.array(acquisition.usable, dtype=bool)
        usable[spoiled] = False
        schedule = Schedule.of(acquisition, settings, usable)
        findings = [finding for finding in in_order(inspect, planes, threads) if finding]
    if sum(finding.is_conjugated for finding in findings) >= majority:
        opposite = "false" if acquisition.notes.get("conjugate") == "true" else "true"
        raise ArfiError(
            "The tissue moves towards the probe after the push, so the I/Q is probably "
            f"conjugated. Set `conjugate = {opposite}` in the case's TOML file, or pass "
            f"--set conjugate={opposite}. If the sign is known to be right, and the probe or "
            "the patient moved, turn off sign_check (--no-sign-check)."
        )
    if settings.motion_filter:
        schedule = _with_motion(schedule, findings)
    return schedule, spoiled


def _with_motion(schedule: Schedule, findings: list[_Finding]) -> Schedule:
    """With the figures that tell background motion from the push."""
    bends = [Bends.of(each.path, each.weights) for each in findings]
    rate = pushes_per_ms(bends, duration_ms=float(np.ptp(schedule.time_ms)))
    steady = [
        (path.without_acceleration(acceleration_um_per_ms2(path, weights, rate)), weights)
        for _, _, path, weights in findings
    ]

    predicted = tail_share(steady, schedule)

    def confirmed_share(assumed: Schedule) -> float | None:
        paths = [(replace(path, schedule=assumed), weights) for path, weights in steady]
        return unrecovered_share(
            [(Evidence.of(path), each) for path, each in paths], assumed, predicted
        )

    schedule = replace(schedule, pushes_per_ms=rate)
    if predicted and schedule.recovered and schedule.settings.motion_order == 1:
        # Acceleration bends the curve too, so the tail is believed only where there is none.
        with_tail = replace(schedule, late_share=predicted)
        if confirmed_share(with_tail) is None:
            return with_tail
    return replace(schedule, unrecovered_share=confirmed_share(schedule))
