"""Running the estimators over one plane's pairs of frames."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats
from ...core.sampling import Sampling
from ...core.settings import Settings
from ...estimators import Estimator
from ...estimators.loupas import correlation
from ...result import MATCHED_LOUPAS
from . import FramePair, PlaneEnsemble
from .confidence import MIN_CONFIDENCE, confidence
from .fusion import measure_residual_um

PlaneMaps = dict[str, Floats]

DENOISED_METHODS = ("cnn", MATCHED_LOUPAS)
"""Matched Loupas gets all the help that the CNN gets, so that only the estimators differ."""


@dataclass(frozen=True)
class Tracker:
    """The estimators by method name. `fused_methods` get the residuals that fusion needs."""

    estimators: Mapping[str, Estimator]
    sampling: Sampling
    settings: Settings
    fused_methods: Sequence[str]

    @property
    def names(self) -> list[str]:
        """The maps that `track` makes."""
        displacements = [f"displacement_{method}" for method in self.estimators]
        deviations = ["std_cnn"] if "cnn" in self.estimators else []
        residuals = [f"residual_{method}" for method in self.fused_methods]
        return [*displacements, *deviations, *residuals, "correlation", "confidence"]

    def track(self, ensemble: PlaneEnsemble) -> Iterator[tuple[int, PlaneMaps]]:
        """Frames, each with its maps as (line, sample). They include every clean kept frame."""
        if self.settings.tracking == "anchored":
            for pair in ensemble.anchored_pairs():
                yield pair.frame, self._masked(self._measure(pair))
            return
        total = None
        for pair in ensemble.progressive_pairs():
            step = self._measure(pair)
            total = (
                {name: _chain(name, total[name], step[name]) for name in step} if total else step
            )
            yield pair.frame, self._masked(total)

    def _measure(self, pair: FramePair) -> PlaneMaps:
        maps = {
            "confidence": confidence(pair.reference, pair.tracked, self.sampling),
            "correlation": correlation(
                pair.reference,
                pair.tracked,
                self.sampling,
                kernel_wavelengths=self.settings.kernel_wavelengths,
                kernel_lines=self.settings.kernel_lines,
            ),
        }
        for method, estimator in self.estimators.items():
            tracked = pair.denoised() if method in DENOISED_METHODS else pair.tracked
            found = estimator(pair.reference, tracked)
            maps[f"displacement_{method}"] = found.displacement_um + pair.offset_um
            if method in self.fused_methods:
                left_um = measure_residual_um(pair, found.displacement_um, self.sampling)
                maps[f"residual_{method}"] = left_um
            if found.std_um is not None:
                maps[f"std_{method}"] = found.std_um
        return maps

    def _masked(self, maps: PlaneMaps) -> PlaneMaps:
        """All methods lose the same samples. Where there is no signal at all, they always do."""
        missing = maps["correlation"] == 0
        if self.settings.mask:
            missing |= maps["confidence"] < MIN_CONFIDENCE
        return {
            name: values
            if name in ("correlation", "confidence")
            else np.where(missing, np.nan, values)
            for name, values in maps.items()
        }


def _chain(name: str, total: Floats, step: Floats) -> Floats:
    """Displacements add, their variances at most add, and quality is the worst step's."""
    if name.startswith("displacement_"):
        return total + step
    return np.hypot(total, step) if name.startswith("std_") else np.minimum(total, step)
