"""Loupas' estimator on the same frames and planes as the ensemble network.

For the small change that aligning leaves, the phase of Loupas' sum is the mean of each sample's
displacement, weighted by its power. The kernel is a box of depth, lines and planes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import EPSILON, Floats
from ..core.sampling import Sampling
from .components import Components
from .frame_pairs import Estimate
from .kernels import kernel_sum


@dataclass(frozen=True)
class EnsembleLoupas:
    """A `ComponentEstimator`. The kernel is `thickness_mm` across the planes at half depth."""

    sampling: Sampling
    kernel_wavelengths: float
    kernel_lines: float
    thickness_mm: float = 0.0
    plane_step_mm: float = 1.0

    def weigh(self, plane: Components) -> Floats:
        _, power, weighted_um = plane.by_sample(self.sampling)
        sums = np.concatenate([power[None], weighted_um])
        return kernel_sum(sums, self.sampling, self.kernel_wavelengths, self.kernel_lines)

    def __call__(self, own: Floats, others: Sequence[tuple[Floats, Floats]]) -> Estimate:
        for sums, distance_mm in others if self.thickness_mm else ():
            inside_mm = self.thickness_mm / 2 - abs(distance_mm[len(distance_mm) // 2])
            own = own + sums * float(np.clip(inside_mm / self.plane_step_mm + 0.5, 0, 1))
        return Estimate(own[1:] / (own[0] + EPSILON))
