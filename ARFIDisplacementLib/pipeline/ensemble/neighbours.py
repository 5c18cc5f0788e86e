"""Work on each plane that needs the planes beside it, with only a few of them in memory."""

from collections.abc import Callable, Iterator

import numpy as np

from ...core.arrays import Floats
from ...core.fan import Fan
from ...estimators.evidence import PLANES_ON_EACH_SIDE
from ...executors.threads import available_cores, in_order
from ...scan_conversion.axis import Axis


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
    threads = threads or available_cores()
    # `in_order` has by then given the planes that `second` needs, so no thread waits for another.
    delay = PLANES_ON_EACH_SIDE + threads + 1
    held: dict[int, Held] = {}

    def step(at: int) -> None:
        if at < len(order):
            held[at] = first(order[at])
        for plane in np.flatnonzero(node_of == at - delay).tolist():
            own = held[at - delay] if plane == order[at - delay] else first(plane)
            second(plane, own, beside(held, at - delay, angle_deg, fan))

    steps = range(len(order) + delay)
    for at, _ in enumerate(in_order(step, steps, threads)):
        held.pop(at - delay - PLANES_ON_EACH_SIDE, None)
        yield (min(at + 1, len(order)) + max(at + 1 - delay, 0)) / (2 * len(order))
