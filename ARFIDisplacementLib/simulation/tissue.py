"""What is scanned, in RAS millimetres, and the paper's phantom."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from ..core.colours import HEALTHY, LESION, Colour
from .shapes import Ellipsoid

PROBE_RADIUS_MM = 10.0

Position = Sequence[Floats]


class Properties(NamedTuple):
    """Both are 1 in ordinary tissue. Compliance is the inverse of the shear modulus."""

    compliance: Floats
    echogenicity: Floats


@dataclass(frozen=True)
class Tissue:
    """Properties at any position, and the named bodies that become segments.

    `speed_m_s` is the shear-wave speed of ordinary tissue, and `relaxation_ms` is viscosity over
    shear modulus.
    """

    name: str
    properties: Callable[[Position], Properties]
    bodies: Mapping[str, tuple[Ellipsoid, Colour]]
    speed_m_s: float
    relaxation_ms: float

    def shear_speed_m_s(self, position: Position) -> Floats:
        """The square root of shear modulus over density, at these R, A and S."""
        return self.speed_m_s / np.sqrt(self.properties(position).compliance)


def relaxation_ms(viscosity_pa_s: float, speed_m_s: float) -> float:
    """Viscosity over shear modulus, at a density of 1000 kg/m³."""
    return viscosity_pa_s / speed_m_s**2


def sphere_phantom(
    *,
    lesion: bool = True,
    diameter_mm: float = 10.0,
    speed_m_s: float = (10 / 3) ** 0.5,
    stiffness_ratio: float = 1.63,
    echogenicity: float = 1.0,
    viscosity_pa_s: float = 0.5,
) -> Tissue:
    """A sphere at 20 mm depth. By default the paper's: 16.3 kPa in 10, unseen in B-mode."""
    centre_mm = (0, PROBE_RADIUS_MM + 20, 0)
    sphere = Ellipsoid(centre_mm, [diameter_mm / 2] * 3, edge_mm=min(1.5, diameter_mm / 3))
    core = replace(sphere, semi_axes_mm=[0.4 * diameter_mm] * 3)
    beside = replace(core, centre_mm=(*centre_mm[:2], diameter_mm + 2))

    def properties(position: Position) -> Properties:
        share = sphere.share(position) * lesion
        return Properties(1 + share * (1 / stiffness_ratio - 1), 1 + share * (echogenicity - 1))

    bodies = ({"Lesion": (core, LESION)} if lesion else {}) | {"Healthy": (beside, HEALTHY)}
    relaxation = relaxation_ms(viscosity_pa_s, speed_m_s)
    return Tissue("sphere phantom", properties, bodies, speed_m_s, relaxation)
