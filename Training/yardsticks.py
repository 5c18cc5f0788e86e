"""The errors that every estimator is judged by."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from ARFIDisplacementLib.core.arrays import Floats
from ARFIDisplacementLib.estimators.frame_pairs import Estimate
from ARFIDisplacementLib.estimators.run import prepare
from ARFIDisplacementLib.simulation.pairs import SimulatedPair

INNER = np.s_[..., 8:-8]
TUNING_WAVELENGTHS = (2.5, 3.5, 5, 7, 10)
TUNING_LINES = (1, 3, 5, 7, 11)


def stacked(pairs: Sequence[SimulatedPair]) -> SimulatedPair:
    """Pairs of one shape and sampling as one, with a leading axis."""
    names = "reference", "tracked", "truth_um"
    reference, tracked, truth_um = (np.stack([getattr(p, name) for p in pairs]) for name in names)
    return SimulatedPair(reference, tracked, truth_um, pairs[0].sampling)


def run(method: str, pair: SimulatedPair, **options: Any) -> Estimate:
    return prepare(method, pair.sampling, **options)(pair.reference, pair.tracked)


def line_rms_um(estimate_um: Floats, truth_um: Floats) -> Floats:
    """The RMS error of each line, without its ends."""
    return np.sqrt(np.mean((estimate_um - truth_um)[INNER] ** 2, axis=-1)).ravel()


def rms_um(method: str, pair: SimulatedPair, **options: Any) -> float:
    """A method's RMS error, per line and then averaged."""
    return float(line_rms_um(run(method, pair, **options).displacement_um, pair.truth_um).mean())


def tuned_kernel(pair: SimulatedPair) -> dict[str, float]:
    """The Loupas box with the least error on this data."""
    line_counts = TUNING_LINES if pair.reference.shape[-2] > 1 else (1,)
    kernels: list[dict[str, float]] = [
        {"kernel_wavelengths": wavelengths, "kernel_lines": lines}
        for wavelengths, lines in product(TUNING_WAVELENGTHS, line_counts)
    ]
    return min(kernels, key=lambda kernel: rms_um("loupas", pair, **kernel))


@dataclass(frozen=True)
class Score:
    """A network's RMS error beside both yardsticks."""

    rms_um: float
    of_loupas: float
    of_tuned_loupas: float
    share_within_two_std: float | None

    @classmethod
    def of(cls, pair: SimulatedPair, method: str = "cnn", model: Path | None = None) -> "Score":
        estimate_um, std_um = run(method, pair, model=model)
        error_um = float(line_rms_um(estimate_um, pair.truth_um).mean())
        covered = None if std_um is None else np.abs(estimate_um - pair.truth_um) < 2 * std_um
        return cls(
            error_um,
            error_um / rms_um("loupas", pair),
            error_um / rms_um("loupas", pair, **tuned_kernel(pair)),
            None if covered is None else float(covered[INNER].mean()),
        )
