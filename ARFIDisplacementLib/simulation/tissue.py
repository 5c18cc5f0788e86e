"""What is scanned: a prostate and the paper's phantom, in RAS millimetres."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from ..core.colours import HEALTHY, LESION, Colour
from .shapes import Ellipsoid, soft_step

PROBE_RADIUS_MM = 10.0

Position = Sequence[Floats]


class Properties(NamedTuple):
    """Both are 1 in ordinary tissue. Displacement is proportional to compliance."""

    compliance: Floats
    echogenicity: Floats


@dataclass(frozen=True)
class Tissue:
    """Properties at any position, and the named bodies that become segments."""

    name: str
    properties: Callable[[Position], Properties]
    bodies: Mapping[str, tuple[Ellipsoid, Colour]]


def prostate(*, lesion: bool = True) -> Tissue:
    """A gland with a capsule, two zones and a urethra, and a stiff lesion on the right."""
    gland = Ellipsoid((0, 28.5, 0), (21, 15, 17), edge_mm=0.8)
    transition_zone = Ellipsoid((0, 33, 1), (13, 8.5, 12), edge_mm=1.8)
    urethra = Ellipsoid((0, 31.5, 0), (1.9, 1.9, 30), edge_mm=0.9)
    tumour = Ellipsoid((9, 21, 2), (4.6, 3.4, 4.6), edge_mm=1.2)
    core = replace(tumour, semi_axes_mm=(4, 2.9, 4))

    def properties(position: Position) -> Properties:
        inside_mm = gland.depth_inside_mm(position)
        in_gland = soft_step(inside_mm, gland.edge_mm)
        layers = [
            (in_gland, 1.0, 1.0),
            (transition_zone.share(position), 0.72, 0.65),
            (urethra.share(position) * in_gland, 1.1, 0.4),
            (tumour.share(position) * lesion, 0.45, 0.8),
            (np.exp(-0.5 * (inside_mm / 0.5) ** 2), 0.6, 2.6),
        ]
        compliance, echogenicity = np.full_like(in_gland, 1.15), np.full_like(in_gland, 1.5)
        for share, own_compliance, own_echogenicity in layers:
            compliance += share * (own_compliance - compliance)
            echogenicity += share * (own_echogenicity - echogenicity)
        return Properties(compliance * (1 + 0.06 * _texture(position)), echogenicity)

    return Tissue(
        "prostate",
        properties,
        {
            "Lesion": (core, LESION),
            "Healthy": (replace(core, centre_mm=(-9, 21, 2)), HEALTHY),
            "Prostate": (gland, (0.9, 0.9, 0.9)),
            "Transition zone": (transition_zone, (0.5, 0.75, 0.45)),
            "Urethra": (replace(urethra, semi_axes_mm=(1.9, 1.9, 16)), (0.75, 0.55, 0.9)),
        },
    )


def sphere_phantom(*, lesion: bool = True, diameter_mm: float = 10.0) -> Tissue:
    """The paper's phantom: a 16.3 kPa sphere in 10 kPa, which B-mode does not show."""
    centre_mm = (0, PROBE_RADIUS_MM + 20, 0)
    sphere = Ellipsoid(centre_mm, [diameter_mm / 2] * 3, edge_mm=min(1.5, diameter_mm / 3))
    core = replace(sphere, semi_axes_mm=[0.4 * diameter_mm] * 3)
    beside = replace(core, centre_mm=(*centre_mm[:2], diameter_mm + 2))

    def properties(position: Position) -> Properties:
        share = sphere.share(position) * lesion
        return Properties(1 + share * (10 / 16.3 - 1), np.ones_like(share))

    bodies = {"Lesion": (core, LESION), "Healthy": (beside, HEALTHY)}
    return Tissue("sphere phantom", properties, bodies)


def with_dropouts(tissue: Tissue, *, cyst: bool, shadow: bool) -> Tissue:
    """Add an echo-free cyst, or a shadow behind a calcification. Both become segments."""
    bodies = dict(tissue.bodies)
    if cyst:
        bodies["Cyst"] = Ellipsoid((-6, 32, 0), (3.5, 3.5, 3.5), edge_mm=0.3), (0.3, 0.5, 1.0)
    if shadow:
        bodies["Shadow"] = Ellipsoid((5, 47, 0), (3.5, 18, 3.5), edge_mm=0.3), (0.4, 0.4, 0.4)
    silent = [body for name, (body, _) in bodies.items() if name not in tissue.bodies]

    def properties(position: Position) -> Properties:
        compliance, echogenicity = tissue.properties(position)
        for body in silent:
            echogenicity = echogenicity * (1 - body.share(position))
        return Properties(compliance, echogenicity)

    return Tissue(tissue.name, properties, bodies)


def _texture(position: Position) -> Floats:
    """Fixed unevenness of unit variance, a few millimetres across."""
    waves = np.random.default_rng(7).normal(0, 0.55, (10, 4)).tolist()
    right, anterior, superior = position
    terms = [
        np.sin(x * right + y * anterior + z * superior + 20 * phase) for x, y, z, phase in waves
    ]
    return np.sum(terms, axis=0) * (2 / len(waves)) ** 0.5
