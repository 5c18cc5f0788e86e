"""Linear interpolation along one axis of the fan, in whatever order it was recorded."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..core.arrays import Floats, Integers, Mask

_SAME_POSITION = 1e-4  # mm or degrees: far below any sampling, and above float32 rounding
_GAP_IN_USUAL_STEPS = 3
_ALWAYS_BRIDGED_DEG = 1.0  # Narrower than the beam.
_NEVER_BRIDGED_DEG = 30.0


@dataclass(frozen=True, eq=False)
class Neighbours:
    """For each query, the nodes on either side and the weight of the upper one."""

    lower: Integers
    upper: Integers
    weight: Floats
    inside: Mask

    @property
    def nearest(self) -> Integers:
        return np.where(self.weight < 0.5, self.lower, self.upper)


@dataclass(frozen=True, eq=False)
class Axis:
    """Distinct ascending positions (nodes), and which neighbours may be interpolated.

    `node_of[n]` is the node of the n-th recorded position. `bridged[m]` joins node m to the
    next one; the last node's next is the first, a full turn later.
    """

    nodes: Floats
    node_of: Integers
    bridged: Mask
    period: float = np.inf

    @classmethod
    def linear(cls, positions_mm: Floats) -> "Axis":
        nodes, node_of = _distinct(positions_mm)
        return cls(nodes, node_of, np.arange(len(nodes)) < len(nodes) - 1)

    @classmethod
    def angular(cls, angle_deg: Floats) -> "Axis":
        """Nodes start after the widest step, so that no sweep is cut where angles wrap."""
        turn_deg = np.asarray(angle_deg, dtype=float) % 360
        ascending_deg = np.sort(turn_deg)
        first_deg = ascending_deg[np.argmax(np.diff(ascending_deg, prepend=turn_deg.max() - 360))]
        nodes, node_of = _distinct(np.where(turn_deg < first_deg, turn_deg + 360, turn_deg))
        steps_deg = np.diff(nodes, append=nodes[0] + 360)
        return cls(nodes, node_of, steps_deg <= _widest_bridge_deg(nodes), period=360.0)

    @cached_property
    def first_recorded(self) -> Integers:
        """For each node, the first recorded index that lies on it."""
        return np.unique(self.node_of, return_index=True)[1]

    def neighbours(self, query: Floats, lone_reach: float | Floats = 0.0) -> Neighbours:
        """A node with no bridge to either side covers the queries within `lone_reach`."""
        query = np.asarray(query, dtype=float)
        if np.isfinite(self.period):
            query = query - self.period * np.floor((query - self.nodes[0]) / self.period)
        edges = np.append(self.nodes, self.nodes[0] + self.period)
        lower = np.searchsorted(self.nodes[1:], query, side="right")
        upper = np.append(np.arange(1, len(self.nodes)), 0)[lower]
        above, below = query - edges[lower], edges[1:][lower] - query

        reach: list[Any] = [_SAME_POSITION] * 2
        if self._is_lone.any():
            reach = [_SAME_POSITION + self._is_lone[side] * lone_reach for side in (lower, upper)]
        on_lower = np.abs(above) <= reach[0]
        on_upper = ~on_lower & (below <= reach[1])
        on_node = on_lower | on_upper
        # On a node both neighbours are that node, so that a NaN beside it cannot leak in.
        return Neighbours(
            lower=np.where(on_upper, upper, lower),
            upper=np.where(on_lower, lower, upper),
            weight=np.where(on_node, 0, (above / (above + below)).astype(np.float32)),
            inside=on_node | (self.bridged[lower] & (above > 0)),
        )

    def with_repeats_averaged(self, values: Floats, axis: int) -> Floats:
        """Where a node was recorded several times, the first gets their mean, skipping NaN."""
        repeated = np.flatnonzero(np.bincount(self.node_of) > 1)
        values = values.copy() if len(repeated) else values
        rows = np.moveaxis(values, axis, 0)
        for node in repeated:
            repeats = rows[self.node_of == node]
            counts = np.isfinite(repeats).sum(axis=0, dtype=np.float32)
            with np.errstate(invalid="ignore"):
                rows[self.first_recorded[node]] = np.nansum(repeats, axis=0) / counts
        return values

    @cached_property
    def _is_lone(self) -> Mask:
        return ~(self.bridged | np.roll(self.bridged, 1))


def _widest_bridge_deg(nodes_deg: Floats) -> float:
    """A step several times the usual one is a gap in the sweep."""
    # Where the probe paused, the encoder's jitter gives many tiny steps, which must not count.
    bins = np.floor((nodes_deg - nodes_deg[0]) * _GAP_IN_USUAL_STEPS / _ALWAYS_BRIDGED_DEG)
    steps_deg = np.diff(nodes_deg[np.unique(bins, return_index=True)[1]])
    usual_deg = np.quantile(steps_deg, 0.75, method="lower") if len(steps_deg) else 0
    widest_deg = np.clip(_GAP_IN_USUAL_STEPS * usual_deg, _ALWAYS_BRIDGED_DEG, _NEVER_BRIDGED_DEG)
    return float(widest_deg) + _SAME_POSITION


def _distinct(positions: Floats) -> tuple[Floats, Integers]:
    order = np.argsort(positions)
    ascending = np.asarray(positions, dtype=float)[order]
    is_new = np.diff(ascending, prepend=-np.inf) > _SAME_POSITION
    node_of = np.empty(len(order), dtype=np.intp)
    node_of[order] = np.cumsum(is_new) - 1
    return ascending[is_new], node_of
