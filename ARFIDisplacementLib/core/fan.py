"""Where the samples of a rotational sweep lie."""

from dataclasses import dataclass

from .arrays import Floats


@dataclass(frozen=True, eq=False)
class Fan:
    """The axes of a (plane, line, sample) array.

    With `r = probe_radius_mm + depth_mm`, a sample lies at `R = r sin(angle)`,
    `A = r cos(angle)`, `S = lateral_mm`. Angles stay in recorded order: uneven, in either
    direction, sometimes repeated. Without `orientation_known`, nothing may name a side.
    """

    angle_deg: Floats
    lateral_mm: Floats
    depth_mm: Floats
    probe_radius_mm: float
    orientation_known: bool = True

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.angle_deg), len(self.lateral_mm), len(self.depth_mm)
