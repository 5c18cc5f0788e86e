"""The default estimator of whole ensembles: one pass of a network for each component."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..core.sampling import Sampling
from . import ensemble_features, working_rate
from .components import Components
from .ensemble_features import Evidence
from .frame_pairs import Estimate
from .network import Network


@dataclass(frozen=True)
class EnsembleNetwork:
    """A `ComponentEstimator`. A plane has evidence for each of its copies at the working rate."""

    model: Network
    sampling: Sampling

    def weigh(self, plane: Components) -> list[Evidence]:
        return [ensemble_features.weigh(*copy) for copy in plane.at_working_rate(self.sampling)]

    def __call__(
        self, own: list[Evidence], others: Sequence[tuple[list[Evidence], Floats]]
    ) -> Estimate:
        step, copies = working_rate.decimation(self.sampling), []
        for copy, evidence in enumerate(own):
            near = [(other[copy].sums, distance_mm[copy::step]) for other, distance_mm in others]
            found = ensemble_features.extract(evidence, near)
            # One at a time, the network's layers stay in the processor's cache.
            outputs = np.concatenate([self.model.on_images(each[None]) for each in found.channels])
            copies.append(np.array(found.estimate(outputs)))
        return Estimate(*working_rate.merge(copies))
