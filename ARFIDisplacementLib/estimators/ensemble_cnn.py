"""The default estimator of whole ensembles: one pass of a network for each plane."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.sampling import Sampling
from . import working_rate
from .calibration import calibrated
from .components import Components
from .ensemble_features import WEAK_CHANNELS, WEAK_STEP, of_strong, of_weak
from .evidence import Evidence, from_pairs_of_samples, weigh
from .features import Features
from .frame_pairs import Estimate
from .network import Network, padded

SIZE_MULTIPLE = 8  # The weak components' branch goes down to blocks of 8 lines by 8 samples.
_CHANNELS_OF_VERSION_1 = 26


class Weighed(NamedTuple):
    """One plane at the working rate. `weak` is None if all of its components count as strong."""

    echo: Complexes
    strong: Evidence
    weak: Evidence | None
    sampling: Sampling

    @classmethod
    def of(cls, plane: Components, sampling: Sampling, strong: int = 1) -> "Weighed":
        """The first so many components are strong."""
        weak = plane.only(slice(strong, None))
        return cls(
            plane.echo,
            weigh(plane.only(slice(strong)), sampling),
            weigh(weak, sampling, WEAK_STEP) if len(weak.changes) else None,
            sampling,
        )

    def features(
        self, others: Sequence[tuple["Weighed", Floats]]
    ) -> tuple[Features, Features | None]:
        """Of the strong and the weak components. Each other plane has its distance by depth."""
        near = [(other.strong.sums, mm) for other, mm in others]
        strong = of_strong(self.echo, self.strong, near, self.sampling)
        near = [(other.weak.sums, mm) for other, mm in others if other.weak]
        return strong, of_weak(self.weak, self.strong, near, self.sampling) if self.weak else None


@dataclass(frozen=True)
class EnsembleNetwork:
    """A `ComponentEstimator`. A plane is weighed once for each of its copies at the working rate.

    A model of version 1 has no branch for weak components, and takes each as it does the first.
    """

    model: Network
    sampling: Sampling

    def weigh(self, plane: Components) -> list[Weighed]:
        strong = len(plane.changes) if self.model.version == 1 else 1
        return [Weighed.of(*copy, strong) for copy in plane.at_working_rate(self.sampling)]

    def __call__(
        self, own: list[Weighed], others: Sequence[tuple[list[Weighed], Floats]]
    ) -> Estimate:
        step, copies = working_rate.decimation(self.sampling), []
        for copy, weighed in enumerate(own):
            near = [(other[copy], distance_mm[copy::step]) for other, distance_mm in others]
            copies.append(self._run(*weighed.features(near), weighed.sampling))
        return Estimate(*working_rate.merge(copies))

    def _run(self, strong: Features, weak: Features | None, sampling: Sampling) -> Floats:
        """Displacement and its standard deviation, as (2, component, line, sample)."""
        if self.model.version == 1:
            images = strong.channels[:, None, :_CHANNELS_OF_VERSION_1]
            return np.array(strong.estimate(np.concatenate([*map(self.model.on_images, images)])))
        first = padded(strong.channels, SIZE_MULTIPLE, SIZE_MULTIPLE)
        if weak is None:
            shape = 1, WEAK_CHANNELS, first.shape[2], first.shape[3] // WEAK_STEP
            others = np.zeros(shape, np.float32)
        else:
            others = padded(weak.channels, SIZE_MULTIPLE, SIZE_MULTIPLE // WEAK_STEP)
        outputs = self.model.run(first, others)
        _, lines, samples = strong.coarse_um.shape
        log_deviation = outputs[0][0, 1, :lines, :samples]
        log_deviation[:] = calibrated(log_deviation, sampling)
        if weak is None:
            return np.array(strong.estimate(outputs[0]))
        of_weak_ones = from_pairs_of_samples(np.array(weak.estimate(outputs[1])), samples)
        return np.concatenate([strong.estimate(outputs[0]), of_weak_ones], axis=1)
