"""How far a push moves tissue."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from .scatterers import Points
from .shapes import soft_step

REFERENCE_TIME_MS = 0.5


@dataclass(frozen=True)
class Push:
    """The defaults resemble the prostate sequence: three foci, for a long depth of field.

    Ordinary tissue moves by `peak_um` at the best depth: with waves at `REFERENCE_TIME_MS`, and
    in a prescribed field at its height. The sigmas are those of a prescribed field.
    """

    peak_um: float = 9.0
    focal_depths_mm: tuple[float, ...] = (15.0, 22.5, 30.0)
    focal_sigma_mm: float = 6.0
    unfocused_share: float = 0.55
    lateral_sigma_mm: float = 1.5
    elevation_sigma_mm: float = 2.5
    duration_ms: float = 0.07  # of each focus: about 300 cycles
    interval_ms: float = 0.1

    @property
    def force_sigmas_mm(self) -> tuple[float, float]:
        """Lateral and elevation. The force is narrower than the displacement that it leaves."""
        return self.lateral_sigma_mm / 3, self.elevation_sigma_mm / 3

    @property
    def start_times_ms(self) -> Floats:
        """The foci fire from deep to shallow (Chan et al. 2021). The last ends at time 0."""
        return -self.duration_ms - self.interval_ms * np.arange(len(self.focal_depths_mm))

    def force_profiles(self, depth_mm: Floats) -> Floats:
        """The force on the axis as (focus, depth), in the order of `start_times_ms`."""
        foci_mm = np.sort(self.focal_depths_mm)[:, None]
        focused = np.exp(-0.5 * ((depth_mm - foci_mm) / self.focal_sigma_mm) ** 2)
        unfocused = soft_step(foci_mm.max() + 15 - depth_mm, 15) / len(foci_mm)
        share = self.unfocused_share
        return (share * unfocused + (1 - share) * focused) * soft_step(depth_mm, 5)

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
