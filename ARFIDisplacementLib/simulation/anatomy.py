"""The parts of a patient, in RAS millimetres about the probe's axis."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ..core.errors import ArfiError
from .shapes import Ellipsoid

PERIPHERAL_SPEED_M_S, CENTRAL_SPEED_M_S = 4.8, 5.3  # Morris et al. 2021


@dataclass(frozen=True)
class Body(Ellipsoid):
    """An ellipsoid of other tissue. Echogenicity is amplitude over the peripheral zone's.

    Examples
    --------
    >>> Body((8, 20, -3), (3, 2.5, 4), speed_m_s=6.5, echogenicity=0.5).semi_axes_mm
    (3, 2.5, 4)
    """

    speed_m_s: float = PERIPHERAL_SPEED_M_S
    echogenicity: float = 1.0

    def __post_init__(self) -> None:
        shaped = len(self.centre_mm) == len(self.semi_axes_mm) == 3
        if not (shaped and min(*self.semi_axes_mm, self.edge_mm) > 0 and self.echogenicity >= 0):
            raise ArfiError(
                f"{self} is no body. Give R, A and S for its centre, three semi-axes and an edge "
                "above 0, and an echogenicity of 0 or more."
            )
        if not 2 <= self.speed_m_s <= 12:
            raise ArfiError(f"A body's speed_m_s is {self.speed_m_s}. Give 2 to 12 m/s.")


def cyst(centre_mm: tuple[float, ...], semi_axes_mm: tuple[float, ...]) -> Body:
    """Fluid, for a cyst or the bladder. It has no echo, and is taken as soft tissue."""
    return Body(centre_mm, semi_axes_mm, edge_mm=0.3, speed_m_s=4.0, echogenicity=0.0)


def calcification(centre_mm: tuple[float, ...], radius_mm: float) -> Body:
    """A stiff, bright grain. Among an anatomy's `calcifications`, it casts a shadow."""
    return Body(centre_mm, (radius_mm,) * 3, edge_mm=0.3, speed_m_s=8.0, echogenicity=6.0)


@dataclass(frozen=True)
class Anatomy:
    """A prostate and what lies in it. The default has one clear lesion, on the right."""

    gland: Body = Body((0, 28.5, 0), (21, 15, 17), 0.8)
    transition_zone: Body = Body((0, 33, 1), (13, 8.5, 12), 1.8, CENTRAL_SPEED_M_S, 0.65)
    urethra: Body = Body((0, 31.5, 0), (1.9, 1.9, 16), 0.9, 4.6, 0.4)
    lesions: tuple[Body, ...] = (Body((9, 21, 2), (4.6, 3.4, 4.6), 1.2, 7.2, 0.8),)
    nodules: tuple[Body, ...] = ()
    calcifications: tuple[Body, ...] = ()
    cysts: tuple[Body, ...] = ()
    bladder: Body | None = None
    texture_seed: int = 7

    def moved(self, superior_mm: float) -> "Anatomy":
        """The same patient, further along the probe."""

        def move(part: Any) -> Any:
            if isinstance(part, Body):
                right, anterior, superior = part.centre_mm
                return replace(part, centre_mm=(right, anterior, superior + superior_mm))
            return tuple(map(move, part)) if isinstance(part, tuple | list) else part

        return Anatomy(**{each.name: move(getattr(self, each.name)) for each in fields(self)})


def gap_mm(first: Ellipsoid, second: Ellipsoid) -> float:
    """The space between two bodies, along the line through their centres."""
    between_mm = np.subtract(first.centre_mm, second.centre_mm) + 1e-9
    distance_mm = np.linalg.norm(between_mm)
    reaches = [np.linalg.norm(between_mm * body.semi_axes_mm) for body in (first, second)]
    return float(distance_mm - sum(reaches) / distance_mm)
