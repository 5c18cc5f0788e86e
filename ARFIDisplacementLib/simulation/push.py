"""How far a push moves tissue."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from .scatterers import Points


@dataclass(frozen=True)
class Push:
    """The displacement of tissue of unit compliance, when the response is at its height.

    The defaults resemble the prostate sequence: three foci, for a long depth of field.
    """

    peak_um: float = 9.0
    focal_depths_mm: tuple[float, ...] = (15.0, 22.5, 30.0)
    focal_sigma_mm: float = 6.0
    unfocused_share: float = 0.55
    lateral_sigma_mm: float = 1.5
    elevation_sigma_mm: float = 2.5

    def focal_gain(self, depth_mm: Floats) -> Floats:
        def foci(at_mm: Floats) -> Floats:
            offsets = [
                (at_mm - focus_mm) / self.focal_sigma_mm for focus_mm in self.focal_depths_mm
            ]
            return np.sum([np.exp(-0.5 * offset**2) for offset in offsets], axis=0)

        strongest = float(foci(np.array(self.focal_depths_mm)).max())
        return self.unfocused_share + (1 - self.unfocused_share) / strongest * foci(depth_mm)

    def displacement_um(self, points: Points, push_lateral_mm: Floats) -> Floats:
        across = (points.lateral_mm - push_lateral_mm) / self.lateral_sigma_mm
        out_of_plane = points.elevation_mm / self.elevation_sigma_mm
        profile = np.exp(-0.5 * (across**2 + out_of_plane**2))
        return self.peak_um * self.focal_gain(points.depth_mm) * profile
