"""Work on each plane that needs the planes beside it, with only a few of them in memory."""

from collections.abc import Callable, Iterator

import numpy as np

from ...core.arrays import Floats
from ...core.fan import Fan
from ...estimators.evidence import PLANES_ON_EACH_SIDE
from ...executors.threads import available_cores, in_order
from ...scan_conversion.axis import Axis

_PLANES_PER_THREAD, _MAX_PLANES_AT_ONCE = 6, 48


def by_angle(fan: Fan) -> tuple[list[int], Floats]:
    """The first plane that was recorded at each angle, and those angles, ascending."""
    axis = Axis.angular(fan.angle_deg)
    return axis.first_recorded.tolist(), axis.nodes


def beside[Held](
    held: dict[int, Held], at: int, angle_deg: Floats, fan: Fan
) -> list[tuple[Held, Floats]]:
    """What is held of the planes near this one in order, each with its distance in mm by depth."""
    radius_mm = fan.probe_radius_mm + fan.depth_mm
    near = range(at - PLANES_ON_EACH_SIDE, at + PLANES_ON_EACH_SIDE + 1)
    return [
        (held[other], radius_mm * np.radians(angle_deg[other] - angle_deg[at]))
        for other in near
        if other != at and other in held
    ]


def with_neighbours[Held](
    first: Callable[[int], Held],
    second: Callable[[int, Held, list[tuple[Held, Floats]]], None],
    fan: Fan,
    threads: int | None,
) -> Iterator[float]:
    """Run `first(plane)`, and then `second(plane, own, others)`. Yields the share done.

    Where an angle was recorded again, each recording has the same planes beside it.
    """
    node_of = Axis.angular(fan.angle_deg).node_of
    order, angle_deg = by_angle(fan)
    size = min(_PLANES_PER_THREAD * (threads or available_cores()), _MAX_PLANES_AT_ONCE)
    held: dict[int, Held] = {}

    def finish(at: int) -> None:
        for plane in np.flatnonzero(node_of == at).tolist():
            own = held[at] if plane == order[at] else first(plane)
            second(plane, own, beside(held, at, angle_deg, fan))

    finished = 0
    for start in range(0, len(order), size):
        for at, found in enumerate(in_order(first, order[start : start + size], threads), start):
            held[at] = found
            yield (at + 1 + finished) / (2 * len(order))
        is_last = start + size >= len(order)
        ready = len(order) if is_last else start + size - PLANES_ON_EACH_SIDE
        for _ in in_order(finish, range(finished, ready), threads):
            finished += 1
            yield (min(start + size, len(order)) + finished) / (2 * len(order))
        for at in [at for at in held if at < finished - PLANES_ON_EACH_SIDE]:
            del held[at]
