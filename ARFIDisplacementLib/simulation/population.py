"""Anatomy from a seed. The ranges are our own choice, around a man who has a prostatectomy."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.errors import ArfiError
from .anatomy import (
    CENTRAL_SPEED_M_S,
    PERIPHERAL_SPEED_M_S,
    Anatomy,
    Body,
    calcification,
    cyst,
    gap_mm,
)
from .shapes import Ellipsoid
from .tissue import PROBE_RADIUS_MM

_LESION_COUNT_ODDS = (0.2, 0.4, 0.25, 0.15)
_PERIPHERAL_SHARE = 0.7
_CLEARANCE_MM = 1.0
# Lesions lie where the usual sweep sees them.
_WIDEST_DEG, _DEEPEST_MM = 45.0, 30.0

Rng = np.random.Generator


def random_anatomy(seed: int, *, lesions: int | None = None) -> Anatomy:
    """A gland of 15 to 60 ml, with its zones and what is found in them.

    Parameters
    ----------
    seed
        Decides every part.
    lesions
        How many there are. Without it, the seed chooses none to three.

    Examples
    --------
    >>> len(random_anatomy(5, lesions=2).lesions)
    2
    """
    rng = np.random.default_rng([seed, 5])
    anatomy = _empty_gland(rng)
    drawn = int(rng.choice(4, p=_LESION_COUNT_ODDS))
    taken: list[Ellipsoid] = [anatomy.urethra]

    def place(
        count: int, draw: Callable[[Rng, Anatomy], Body | None], mirror: bool = False
    ) -> tuple[Body, ...]:
        """With `mirror`, the other side is kept free too, as healthy tissue to compare with."""
        placed: list[Body] = []
        for _ in range(2000 * count):
            if len(placed) == count:
                break
            if not (body := draw(rng, anatomy)):
                continue
            sites = [body, body.mirrored()] if mirror else [body]
            pairs = [
                (site, other) for site in sites for other in (*taken, *sites) if other is not site
            ]
            if all(gap_mm(*pair) > _CLEARANCE_MM for pair in pairs):
                placed.append(body)
                taken.extend(sites)
        return tuple(placed)

    found: list[Body] = []
    for _ in range(drawn if lesions is None else lesions):
        peripheral = rng.random() < _PERIPHERAL_SHARE
        draws = (partial(_lesion, peripheral=zone) for zone in (peripheral, not peripheral))
        found += next(filter(None, (place(1, draw, mirror=True) for draw in draws)), ())
    if lesions is not None and len(found) != lesions:
        raise ArfiError(f"The gland of seed {seed} cannot hold {lesions} lesions. Give 0 to 3.")
    return replace(
        anatomy,
        lesions=tuple(found),
        nodules=place(int(rng.integers(0, 4)), _nodule),
        calcifications=place(int(rng.choice([0, 0, 1, 2, 3])), _calcification),
        cysts=place(int(rng.choice([0, 0, 1, 2])), _cyst),
    )


def _empty_gland(rng: Rng) -> Anatomy:
    size_mm = np.array([22, 16, 19]) * rng.uniform(0.85, 1.22) * rng.uniform(0.92, 1.08, 3)
    anterior_mm = PROBE_RADIUS_MM + rng.uniform(2, 4) + size_mm[1]
    centre_mm = np.array([rng.uniform(-1, 1), anterior_mm, rng.uniform(-3, 3)])
    zone_mm = size_mm * rng.uniform(0.5, 0.7) * rng.uniform(0.95, 1.05, 3)
    zone_centre_mm = centre_mm + (size_mm - zone_mm) * [0, rng.uniform(0.5, 0.75), 0.15]
    zone_speed_m_s = CENTRAL_SPEED_M_S * rng.uniform(0.96, 1.04)
    urethra_centre_mm = zone_centre_mm * [1, 1, 0] + [0, -1.5, centre_mm[2]]
    bladder_mm = rng.uniform(14, 24, 3)
    bladder_centre_mm = centre_mm + [0, rng.uniform(4, 10), 0.95 * size_mm[2] + bladder_mm[2]]  # noqa: RUF005
    return Anatomy(
        gland=Body(_floats(centre_mm), _floats(size_mm), 0.8, PERIPHERAL_SPEED_M_S),
        transition_zone=Body(
            _floats(zone_centre_mm), _floats(zone_mm), 1.8, zone_speed_m_s, rng.uniform(0.55, 0.85)
        ),
        urethra=Body(
            _floats(urethra_centre_mm), (1.9, 1.9, float(0.9 * size_mm[2])), 0.9, 4.6, 0.4
        ),
        lesions=(),
        bladder=cyst(_floats(bladder_centre_mm), _floats(bladder_mm)),
        texture_seed=int(rng.integers(2**31)),
    )


def _lesion(rng: Rng, anatomy: Anatomy, peripheral: bool) -> Body | None:
    """4 to 14 mm across, 6 to 9 m/s, and from as bright as its zone to 15 dB darker."""
    zone = anatomy.gland if peripheral else anatomy.transition_zone
    semi_axes_mm = rng.uniform(2, 7) * rng.uniform([0.85, 0.7, 0.85], [1.15, 1, 1.15])
    darker = 10 ** (-rng.triangular(0, 3, 15) / 20)
    body = Body(
        _inside(rng, zone),
        _floats(semi_axes_mm),
        rng.uniform(0.8, 1.8),
        rng.uniform(6.0, 9.0),
        zone.echogenicity * darker,
    )
    right, anterior, _ = body.centre_mm
    seen = abs(np.degrees(np.arctan2(right, anterior))) < _WIDEST_DEG
    seen &= np.hypot(right, anterior) - PROBE_RADIUS_MM < _DEEPEST_MM
    held = all(anatomy.gland.share(site.points()).mean() > 0.95 for site in (body, body.mirrored()))
    central = anatomy.transition_zone.share(body.points()).mean()
    return body if seen and held and (central < 0.25 if peripheral else central > 0.5) else None


def _nodule(rng: Rng, anatomy: Anatomy) -> Body:
    """Benign hyperplasia: softer or stiffer than its zone, and darker or brighter."""
    zone = anatomy.transition_zone
    semi_axes_mm = _floats(rng.uniform(2, 5) * rng.uniform(0.85, 1.15, 3))
    echogenicity = zone.echogenicity * rng.uniform(0.6, 1.5)
    return Body(_inside(rng, zone, 0.7), semi_axes_mm, 1.0, rng.uniform(4.4, 6.6), echogenicity)


def _calcification(rng: Rng, anatomy: Anatomy) -> Body:
    return calcification(_inside(rng, anatomy.transition_zone), rng.uniform(0.5, 2))


def _cyst(rng: Rng, anatomy: Anatomy) -> Body:
    semi_axes_mm = rng.uniform(1.5, 4) * rng.uniform(0.85, 1.15, 3)
    return cyst(_inside(rng, anatomy.gland, 0.7), _floats(semi_axes_mm))


def _inside(rng: Rng, body: Ellipsoid, reach: float = 1.0) -> tuple[float, ...]:
    direction = rng.standard_normal(3)
    unit = reach * np.cbrt(rng.random()) * direction / np.linalg.norm(direction)
    return _floats(body.centre_mm + unit * body.semi_axes_mm)


def _floats(values: np.ndarray) -> tuple[float, ...]:
    return tuple(values.tolist())
