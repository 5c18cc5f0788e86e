"""Running the estimators over one plane's pairs of frames."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats
from ...core.causes import Cause
from ...core.quantities import CAUSE, CONFIDENCE, CORRELATION, DISPLACEMENT, MapKey
from ...core.sampling import Sampling
from ...core.settings import Settings
from ...estimators import Method
from ...estimators.frame_pairs import Estimator
from ...estimators.loupas import correlation
from . import FramePair, PlaneEnsemble
from .confidence import MIN_CONFIDENCE, confidence
from .fusion import measure_residual_um

PlaneMaps = dict[MapKey, Floats]


@dataclass(frozen=True)
class Tracker:
    """The estimator of each method. `fused_methods` get the residuals that fusion needs."""

    estimators: Mapping[Method, Estimator]
    sampling: Sampling
    settings: Settings
    fused_methods: Sequence[str]

    @property
    def keys(self) -> list[MapKey]:
        """The maps that `track` makes."""
        displacements = [MapKey(DISPLACEMENT, method.name) for method in self.estimators]
        deviations = [MapKey("std", method.name) for method in self.estimators if method.gives_std]
        residuals = [MapKey("residual", method) for method in self.fused_methods]
        return [*displacements, *deviations, *residuals, CORRELATION, CONFIDENCE, CAUSE]

    def track(self, ensemble: PlaneEnsemble) -> Iterator[tuple[int, PlaneMaps]]:
        """Frames, each with its maps as (line, sample). They include every clean kept frame."""
        if self.settings.tracking == "anchored":
            for pair in ensemble.anchored_pairs():
                yield pair.frame, self._masked(self._measure(pair))
            return
        total = None
        for pair in ensemble.progressive_pairs():
            step = self._measure(pair)
            total = {key: _chain(key, total[key], step[key]) for key in step} if total else step
            yield pair.frame, self._masked(total)

    def _measure(self, pair: FramePair) -> PlaneMaps:
        maps = {
            CONFIDENCE: confidence(pair.reference, pair.tracked, self.sampling),
            CORRELATION: correlation(
                pair.reference,
                pair.tracked,
                self.sampling,
                kernel_wavelengths=self.settings.kernel_wavelengths,
                kernel_lines=self.settings.kernel_lines,
            ),
        }
        for method, estimator in self.estimators.items():
            tracked = pair.denoised() if method.is_denoised else pair.tracked
            found = estimator(pair.reference, tracked)
            maps[MapKey(DISPLACEMENT, method.name)] = found.displacement_um + pair.offset_um
            if method.name in self.fused_methods:
                left_um = measure_residual_um(pair, found.displacement_um, self.sampling)
                maps[MapKey("residual", method.name)] = left_um
            if found.std_um is not None:
                maps[MapKey("std", method.name)] = found.std_um
        return maps

    def _masked(self, maps: PlaneMaps) -> PlaneMaps:
        """All methods lose the same samples. Where there is no signal at all, they always do."""
        missing = maps[CORRELATION] == 0
        if self.settings.mask:
            missing |= maps[CONFIDENCE] < MIN_CONFIDENCE
        masked = {key: np.where(missing, np.nan, maps[key]) for key in maps if key.method}
        return maps | masked | {CAUSE: np.where(missing, Cause.WEAK_ECHO, Cause.MEASURED)}


def _chain(key: MapKey, total: Floats, step: Floats) -> Floats:
    """Displacements add, their variances at most add, and quality is the worst step's."""
    if key.quantity == DISPLACEMENT:
        return total + step
    return np.hypot(total, step) if key.quantity == "std" else np.minimum(total, step)
