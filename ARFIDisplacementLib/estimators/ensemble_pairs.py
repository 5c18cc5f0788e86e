"""An estimator of frame pairs, run on each component of an ensemble.

This serves lines without near neighbours, and a user's own network for pairs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import EPSILON, Floats
from ..core.sampling import Sampling
from .components import Components
from .features import window_sum
from .frame_pairs import Estimate, Estimator
from .shift import undo_shift


@dataclass(frozen=True)
class EnsemblePairs:
    """A `ComponentEstimator` that takes each plane alone."""

    estimator: Estimator
    sampling: Sampling

    def weigh(self, plane: Components) -> Estimate:
        echo, aligned_um, changes = plane
        # Without its smooth part, the displacement is too small to wrap.
        power = np.abs(echo) ** 2
        smooth_um = window_sum(aligned_um * power) / (window_sum(power) + EPSILON)
        tracked = undo_shift(echo + changes / 2, smooth_um - aligned_um, self.sampling)
        found = self.estimator(echo - changes / 2, tracked * (echo != 0))
        return found._replace(displacement_um=found.displacement_um + smooth_um)

    def __call__(self, own: Estimate, others: Sequence[tuple[Estimate, Floats]]) -> Estimate:
        return own
