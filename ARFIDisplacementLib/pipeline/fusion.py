"""Less noise in a plane, from the planes on either side of it.

A plane departs from the straight line between its neighbours through noise and through real
structure. The CNN says how large the noise is, so only that share of the departure is
removed (a Wiener filter). Structure that stands out from the noise stays.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Floats
from ..ensemble.windows import SILENCE, box_mean, lines_across
from ..fan import Fan
from ..parallel import in_order
from ..sampling import Sampling
from ..scan_conversion.axis import Axis
from .storage import Map

_WINDOW_MM = 2.0
_MAX_DISTANCE_MM = 1.5
"""Planes that are farther apart than this see other tissue."""


def fuse_planes(
    std_um: Map,
    maps_um: Sequence[Map],
    time: int,
    fan: Fan,
    sampling: Sampling,
    threads: int | None,
) -> None:
    """Filter one time of the maps in place, all with the weights that suit the first."""
    axis = Axis.angular(fan.angle_deg)
    box = lines_across(_WINDOW_MM, sampling, 3), _WINDOW_MM / sampling.sample_spacing_mm
    radius_mm = fan.probe_radius_mm + fan.depth_mm
    maps = [std_um, *maps_um]

    def planes_at(node: int) -> Floats:
        """A copy, as (map, plane, line, sample)."""
        return np.array([values[time, axis.node_of == node] for values in maps])

    def neighbourhoods() -> Iterator[tuple[int, list[Floats]]]:
        """Each plane is read before any filtered one is written over it."""
        window: list[Floats] = []
        for node in range(len(axis.nodes)):
            window = [*window[-2:], planes_at(node)]
            if node >= 2 and axis.bridged[node - 2 : node].all():
                yield node - 1, window

    def fuse(neighbourhood: tuple[int, list[Floats]]) -> tuple[int, Floats]:
        node, (before, own, after) = neighbourhood
        steps_deg = np.diff(axis.nodes[node - 1 : node + 2])
        is_near = radius_mm * np.radians(steps_deg.max()) <= _MAX_DISTANCE_MM
        share_after = float(steps_deg[0] / steps_deg.sum())
        before, after = before.mean(axis=1, keepdims=True), after.mean(axis=1, keepdims=True)
        before, after = (1 - share_after) * before, share_after * after

        departure = np.nan_to_num(own[1:] - before[1:] - after[1:], copy=False)
        own_variance = own[0] ** 2
        noise = own_variance + before[0] ** 2 + after[0] ** 2
        excess = box_mean(np.nan_to_num(departure[0] ** 2 - noise, copy=False), *box)
        gain = np.nan_to_num(own_variance / (noise + np.maximum(excess, 0) + SILENCE)) * is_near
        own = own.copy()
        own[1:] -= gain * departure
        own[0] *= np.sqrt(1 - _INDEPENDENT_SHARE * gain)
        return node, own

    for node, fused in in_order(fuse, neighbourhoods(), threads):
        for values, planes in zip(maps, fused, strict=True):
            values[time, axis.node_of == node] = planes


_INDEPENDENT_SHARE = 0.7
