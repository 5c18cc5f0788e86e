"""From a patient's anatomy to tissue and its outlines."""

from dataclasses import replace
from itertools import product

import numpy as np

from ..core.arrays import Floats
from ..core.colours import HEALTHY, LESION, Colour
from .anatomy import PERIPHERAL_SPEED_M_S, Anatomy, Body
from .shapes import Ellipsoid
from .tissue import Position, Properties, Tissue, relaxation_ms

_VISCOSITY_PA_S = 1.5
_SURROUNDINGS, _CAPSULE = (1.15, 1.5), (0.6, 2.6)  # compliance and echogenicity
_SHADOW_DB_PER_MM = 12.0  # of calcification, there and back
_OUTLINES = {
    "nodules": ("Nodule", (0.9, 0.6, 0.3)),
    "calcifications": ("Calcification", (1.0, 1.0, 1.0)),
    "cysts": ("Cyst", (0.3, 0.5, 1.0)),
}


def prostate(anatomy: Anatomy) -> Tissue:
    """A gland with a capsule, two zones and a urethra, and the anatomy's other bodies."""
    bladder = [anatomy.bladder] if anatomy.bladder else []
    inner = [anatomy.transition_zone, anatomy.urethra, *anatomy.nodules, *anatomy.lesions]
    inner += [*anatomy.cysts, *anatomy.calcifications]
    waves = np.random.default_rng(anatomy.texture_seed).normal(0, 0.55, (10, 4)).tolist()

    def properties(position: Position) -> Properties:
        inside_mm = anatomy.gland.depth_inside_mm(position)
        compliance, echogenicity = (np.full_like(inside_mm, each) for each in _SURROUNDINGS)

        def mix(share: Floats, own_compliance: float, own_echogenicity: float) -> None:
            compliance[...] += share * (own_compliance - compliance)
            echogenicity[...] += share * (own_echogenicity - echogenicity)

        for body in (*bladder, anatomy.gland, *inner):
            own_compliance = (PERIPHERAL_SPEED_M_S / body.speed_m_s) ** 2
            mix(body.share(position), own_compliance, body.echogenicity)
        mix(np.exp(-0.5 * np.minimum((inside_mm / 0.5) ** 2, 50)), *_CAPSULE)
        for body in anatomy.calcifications:
            echogenicity *= _transmission(body, position)
        return Properties(compliance * (1 + 0.06 * _texture(waves, position)), echogenicity)

    relaxation = relaxation_ms(_VISCOSITY_PA_S, PERIPHERAL_SPEED_M_S)
    return Tissue("prostate", properties, _outlines(anatomy), PERIPHERAL_SPEED_M_S, relaxation)


def with_shadow(tissue: Tissue) -> Tissue:
    """Add a wide shadow without any echo, as the segment "Shadow"."""
    shadow = Ellipsoid((5, 47, 0), (3.5, 18, 3.5), edge_mm=0.3)

    def properties(position: Position) -> Properties:
        compliance, echogenicity = tissue.properties(position)
        return Properties(compliance, echogenicity * (1 - shadow.share(position)))

    bodies = {**tissue.bodies, "Shadow": (shadow, (0.4, 0.4, 0.4))}
    return replace(tissue, properties=properties, bodies=bodies)


def _transmission(body: Body, position: Position) -> Floats:
    """The echo's amplitude after its ray, which leaves the probe's axis, has crossed the body."""
    right, anterior, superior = position
    radius_mm = np.sqrt(right**2 + anterior**2) + 1e-6
    (r, a, s), (size_r, size_a, size_s) = body.centre_mm, body.semi_axes_mm
    ray_r, ray_a = right / (radius_mm * size_r), anterior / (radius_mm * size_a)
    steepness = ray_r**2 + ray_a**2 + 1e-12
    middle_mm = (ray_r * (r / size_r) + ray_a * (a / size_a)) / steepness
    room = 1 - (r / size_r) ** 2 - (a / size_a) ** 2 - ((superior - s) / size_s) ** 2
    half_mm = np.sqrt(np.maximum(middle_mm**2 + room / steepness, 0))
    crossed_mm = np.clip(radius_mm - middle_mm + half_mm, 0, 2 * half_mm) * (middle_mm > 0)
    return np.exp(crossed_mm * float(-_SHADOW_DB_PER_MM * np.log(10) / 20))


def _texture(waves: list[list[float]], position: Position) -> Floats:
    """Unevenness of unit variance, a few millimetres across."""
    right, anterior, superior = position
    terms = (
        np.sin(x * right + y * anterior + 20 * phase + z * superior) for x, y, z, phase in waves
    )
    return sum(terms, np.float32(0)) * (2 / len(waves)) ** 0.5


def _outlines(anatomy: Anatomy) -> dict[str, tuple[Ellipsoid, Colour]]:
    def numbered(name: str, index: int) -> str:
        return f"{name} {index + 1}" if index else name

    outlines: dict[str, tuple[Ellipsoid, Colour]] = {}
    for index, lesion in enumerate(anatomy.lesions):
        outlines[numbered("Lesion", index)] = lesion, LESION
        outlines[numbered("Healthy", index)] = _healthy_site(lesion, anatomy), HEALTHY
    outlines["Prostate"] = anatomy.gland, (0.9, 0.9, 0.9)
    outlines["Transition zone"] = anatomy.transition_zone, (0.5, 0.75, 0.45)
    outlines["Urethra"] = anatomy.urethra, (0.75, 0.55, 0.9)
    for part, (name, colour) in _OUTLINES.items():
        for index, body in enumerate(getattr(anatomy, part)):
            outlines[numbered(name, index)] = body, colour
    if anatomy.bladder:
        outlines["Bladder"] = anatomy.bladder, (0.9, 0.85, 0.5)
    return outlines


def _healthy_site(lesion: Body, anatomy: Anatomy) -> Ellipsoid:
    """The lesion's mirror image. If that is taken, the nearest free place at the same depth."""
    others = [*anatomy.lesions, *anatomy.nodules, *anatomy.cysts, *anatomy.calcifications]
    right, anterior, superior = lesion.centre_mm
    own_zone = anatomy.transition_zone.share(lesion.points()).mean()

    def unfairness(site: Body) -> float:
        points = site.points()
        taken = sum(body.share(points).mean() for body in (*others, anatomy.urethra))
        other_zone = abs(anatomy.transition_zone.share(points).mean() - own_zone)
        return float(4 * taken + 1 - anatomy.gland.share(points).mean() + other_zone / 2)

    def site(turn_deg: float, along_mm: float) -> Body:
        place = complex(anterior, -right) * np.exp(1j * np.radians(turn_deg))
        return replace(
            lesion, centre_mm=(float(place.imag), float(place.real), superior + along_mm)
        )

    if unfairness(lesion.mirrored()) < 0.15:
        return lesion.mirrored()
    moves = sorted(
        product(range(-48, 49, 8), range(-16, 17, 4)), key=lambda m: np.hypot(m[0] / 2, m[1])
    )
    return min((site(*move) for move in moves), key=lambda each: max(unfairness(each), 0.05))
