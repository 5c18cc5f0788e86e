"""Running the estimators over one plane's pairs of frames."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, Mask
from ...core.causes import Cause
from ...core.quantities import CAUSE, CONFIDENCE, CORRELATION, DISPLACEMENT, MapKey
from ...core.sampling import Sampling
from ...core.settings import Settings
from ...estimators import Method
from ...estimators.frame_pairs import Estimator
from . import FramePair, PlaneEnsemble
from .offsets import estimate_pair

PlaneMaps = dict[MapKey, Floats]


@dataclass(frozen=True)
class Tracker:
    """The estimator of each method. Denoised ones skip the `summed` frames."""

    estimators: Mapping[Method, Estimator]
    sampling: Sampling
    settings: Settings
    summed: Sequence[int]

    @property
    def keys(self) -> list[MapKey]:
        """The maps that `track` makes."""
        displacements = [MapKey(DISPLACEMENT, method.name) for method in self.estimators]
        deviations = [MapKey("std", method.name) for method in self.estimators if method.gives_std]
        return [*displacements, *deviations, CORRELATION, CONFIDENCE, CAUSE]

    def track(
        self, ensemble: PlaneEnsemble, summed_causes: np.ndarray | None = None
    ) -> Iterator[tuple[int, PlaneMaps]]:
        """Frames, each with its maps as (line, sample). They include every clean kept frame.

        `summed_causes` are those that only the sums of frames show.
        """
        if self.settings.tracking == "anchored":
            for pair in ensemble.anchored_pairs():
                causes = pair.causes
                if summed_causes is not None and pair.frame in self.summed:
                    causes = causes + summed_causes * (causes == Cause.MEASURED)
                yield pair.frame, _masked(self._measure(pair), causes)
            return
        total: PlaneMaps = {}
        for pair in ensemble.progressive_pairs():
            step, is_measured = self._measure(pair), pair.causes == Cause.MEASURED
            total = {key: _chain(key, total.get(key), step[key], is_measured) for key in step}
            quality = {
                key: np.where(is_measured, total[key], step[key])
                for key in (CONFIDENCE, CORRELATION)
            }
            yield pair.frame, _masked(total | quality, pair.causes)

    def _measure(self, pair: FramePair) -> PlaneMaps:
        maps = {CONFIDENCE: pair.confidence, CORRELATION: pair.correlation}
        for method, estimator in self.estimators.items():
            if method.is_denoised and pair.frame in self.summed:
                continue
            found = estimate_pair(method, estimator, pair, self.sampling)
            maps[MapKey(DISPLACEMENT, method.name)] = found.displacement_um + pair.offset_um
            if found.std_um is not None:
                maps[MapKey("std", method.name)] = found.std_um
        return maps


def _masked(maps: PlaneMaps, causes: np.ndarray) -> PlaneMaps:
    """All methods lose the same samples. One that fails by itself loses only its own."""
    is_measured = causes == Cause.MEASURED
    masked = {key: np.where(is_measured, maps[key], np.nan) for key in maps if key.method}
    for key, values in maps.items():
        if key.quantity == DISPLACEMENT:
            causes = np.where(is_measured & ~np.isfinite(values), Cause.METHOD_FAILED, causes)
    return maps | masked | {CAUSE: causes}


def _chain(key: MapKey, total: Floats | None, step: Floats, is_measured: Mask) -> Floats:
    """Displacements add, their variances at most add, and quality is the worst step's.

    A step that was not measured changes nothing, since the next one covers it.
    """
    step = np.where(is_measured, step, 0 if key.method else 1)
    if total is None:
        return step
    if key.quantity == DISPLACEMENT:
        return total + step
    return np.hypot(total, step) if key.quantity == "std" else np.minimum(total, step)
