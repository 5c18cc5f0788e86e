"""A look at a few planes, which settles what must be the same in all of them."""

from collections import Counter

import numpy as np

from ...core.acquisition import Acquisition
from ...core.errors import ArfiError
from ...core.fan import Fan
from ...core.settings import Settings
from ...executors.threads import in_order
from ...scan_conversion.axis import Axis
from . import PlaneEnsemble, Schedule

_SURVEYED_PLANES = 5


def spread_planes(fan: Fan, count: int) -> list[int]:
    """Planes spread evenly over the sweep, whatever the order in which it was recorded."""
    by_angle = Axis.angular(fan.angle_deg).first_recorded
    positions = (np.arange(count) + 0.5) * len(by_angle) / count
    return by_angle[np.unique(positions.astype(int))].tolist()


def survey(
    acquisition: Acquisition, stated: Schedule, settings: Settings, threads: int | None
) -> tuple[Schedule, list[int]]:
    """The schedule without the frames that are spoiled in most planes, and those frames."""

    def inspect(plane: int) -> tuple[set[int], bool] | None:
        ensemble = PlaneEnsemble(acquisition, plane, stated, kept=[])
        if not ensemble.has_echo:
            return None
        return ensemble.spoiled, settings.sign_check and ensemble.is_pushed_towards_probe()

    planes = spread_planes(acquisition.fan, _SURVEYED_PLANES)
    findings = [finding for finding in in_order(inspect, planes, threads) if finding]
    majority = len(findings) // 2 + 1
    if sum(is_reversed for _, is_reversed in findings) >= majority:
        opposite = "false" if acquisition.notes.get("conjugate") == "true" else "true"
        raise ArfiError(
            "The tissue moves towards the probe after the push, so the I/Q is probably "
            f"conjugated. Set `conjugate = {opposite}` in the case's TOML file, or pass "
            f"--set conjugate={opposite}. If the sign is known to be right, and the probe or "
            "the patient moved, turn off sign_check (--no-sign-check)."
        )
    votes = Counter(frame for spoiled, _ in findings for frame in spoiled)
    spoiled = sorted(frame for frame, count in votes.items() if count >= majority)
    usable = np.array(acquisition.usable, dtype=bool)
    usable[spoiled] = False
    return Schedule.of(acquisition.time_ms, usable, settings), spoiled
