"""Ready-made cases: the standard prostate, a random patient and the paper's phantom."""

from dataclasses import replace
from typing import Any

import numpy as np

from . import anatomy as parts
from .anatomy import Anatomy
from .case import SimulatedCase
from .population import random_anatomy
from .prostate import prostate, with_shadow
from .sequence import Sequence
from .tissue import sphere_phantom
from .troubles import random_troubles

_USUAL = Sequence()


def prostate_case(
    *,
    lesion: bool = True,
    cyst: bool = False,
    shadow: bool = False,
    anatomy: Anatomy | None = None,
    **sequence: Any,
) -> SimulatedCase:
    """A prostate. Other keywords are fields of `Sequence`.

    Parameters
    ----------
    lesion
        Without it, the anatomy's lesions are left out.
    cyst, shadow
        Add a cyst of 7 mm, or a shadow as wide, at a fixed place.
    anatomy
        By default, seed 0 has one clear lesion on the right. Any other seed has a random gland
        with one to three lesions.

    Examples
    --------
    >>> [segment.name for segment in prostate_case().segments(2.0)][:2]
    ['Lesion', 'Healthy']
    """
    settings = Sequence(**sequence)
    if anatomy is None:
        anatomy = random_anatomy(settings.seed) if settings.seed else Anatomy()
        anatomy = anatomy if anatomy.lesions else random_anatomy(settings.seed, lesions=1)
    if not lesion:
        anatomy = replace(anatomy, lesions=())
    if cyst:
        anatomy = replace(anatomy, cysts=(parts.cyst((-6, 32, 0), (3.5,) * 3), *anatomy.cysts))
    tissue = prostate(anatomy)
    return SimulatedCase(with_shadow(tissue) if shadow else tissue, settings)


def random_patient(
    seed: int, *, troubled: bool = False, lesions: int | None = None, **sequence: Any
) -> SimulatedCase:
    """A random prostate under a push of random strength. Other keywords are fields of `Sequence`.

    A sweep of fewer planes than usual has them 1° apart. One that covers only part of the gland
    is aimed at the first lesion, or else at a random place.

    Parameters
    ----------
    seed
        Decides everything. Clean or troubled, it gives the same anatomy and true displacement.
    troubled
        Adds `random_troubles(seed)`.
    lesions
        How many there are. Without it, the seed chooses none to three.

    Examples
    --------
    >>> case = random_patient(3, troubled=True, planes=15, lines=96)
    >>> case.truth_um(7, 0.5).shape, case.usable_echo(7).shape
    ((96, 240), (96, 240))
    """
    rng, anatomy = np.random.default_rng([seed, 10]), random_anatomy(seed, lesions=lesions)
    drawn: dict[str, Any] = {
        "seed": seed,
        "snr_db": rng.uniform(20, 32),
        "push": replace(_USUAL.push, peak_um=rng.uniform(5, 11)),
    }
    if (planes := sequence.get("planes", _USUAL.planes)) < _USUAL.planes:
        drawn["sweep_deg"] = planes - 1.0
    if troubled:
        mix, lines = random_troubles(seed), sequence.get("lines", _USUAL.lines)
        drawn["troubles"] = replace(
            mix,
            planes_without_contact=min(mix.planes_without_contact, planes // 2),
            dead_lines=min(mix.dead_lines, lines // 2),
        )
    settings = Sequence(**drawn | sequence)

    anywhere_mm = rng.uniform([-12, 20, -10], [12, 30, 10])
    right, anterior, superior = anatomy.lesions[0].centre_mm if anatomy.lesions else anywhere_mm
    spare_deg = max(_USUAL.sweep_deg - settings.sweep_deg, 0) / 2
    spare_mm = max(_USUAL.scan.lateral_mm[-1] - settings.scan.lateral_mm[-1], 0)
    centre_deg = float(np.clip(np.degrees(np.arctan2(right, anterior)), -spare_deg, spare_deg))
    anatomy = anatomy.moved(-float(np.clip(superior, -spare_mm, spare_mm)))
    settings = replace(settings, centre_deg=sequence.get("centre_deg", centre_deg))
    return SimulatedCase(prostate(anatomy), settings)


def sphere_case(
    *, lesion: bool = True, diameter_mm: float = 10.0, **sequence: Any
) -> SimulatedCase:
    """The paper's stiff sphere. Other keywords are fields of `Sequence`."""
    tissue = sphere_phantom(lesion=lesion, diameter_mm=diameter_mm)
    return SimulatedCase(tissue, replace(Sequence(planes=31, sweep_deg=36.0), **sequence))
