"""Soft-edged shapes, from which tissue is built."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..core.arrays import Floats

_LATTICE = np.mgrid[-4:5, -4:5, -4:5].reshape(3, -1).T / 4.2
_UNIT_BALL = _LATTICE[np.linalg.norm(_LATTICE, axis=1) < 1]


@dataclass(frozen=True)
class Ellipsoid:
    """An upright ellipsoid. `edge_mm` is its edge's width from 10 to 90%."""

    centre_mm: Sequence[float]
    semi_axes_mm: Sequence[float]
    edge_mm: float = 1.0

    def depth_inside_mm(self, position_mm: Sequence[Floats]) -> Floats:
        """Roughly how far inside the surface each point is; negative outside."""
        x, y, z = (
            (axis - centre) / semi_axis
            for axis, centre, semi_axis in zip(
                position_mm, self.centre_mm, self.semi_axes_mm, strict=True
            )
        )
        return (1 - np.sqrt(x**2 + y**2 + z**2)) * min(self.semi_axes_mm)

    def share(self, position_mm: Sequence[Floats]) -> Floats:
        """1 inside, 0 outside, and a half on the surface."""
        return soft_step(self.depth_inside_mm(position_mm), self.edge_mm)

    def points(self) -> list[Floats]:
        """A few hundred positions that fill it evenly."""
        return list((self.centre_mm + _UNIT_BALL * self.semi_axes_mm).T)

    def mirrored(self) -> Self:
        """The same shape on the other side of the midline."""
        return replace(self, centre_mm=(-self.centre_mm[0], *self.centre_mm[1:]))


def soft_step(distance_mm: Floats, edge_mm: float) -> Floats:
    return 0.5 + 0.5 * np.tanh(distance_mm * (2.2 / edge_mm))
