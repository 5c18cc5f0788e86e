"""The errors that every estimator is judged by."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from ARFIDisplacementLib.arrays import Floats
from ARFIDisplacementLib.estimators import prepare
from ARFIDisplacementLib.simulation.pairs import Pair

END_SAMPLES = 8
TUNING_WAVELENGTHS = (2.5, 3.5, 5, 7, 10)
TUNING_LINES = (1, 3, 5, 7, 11)


def line_rms_um(estimate_um: Floats, truth_um: Floats) -> Floats:
    """The RMS error of each line, without its ends."""
    error_um = (estimate_um - truth_um)[..., END_SAMPLES:-END_SAMPLES]
    return np.sqrt(np.mean(error_um**2, axis=-1)).ravel()


def rms_um(pairs: Iterable[Pair], method: str, **options: object) -> float:
    """A method's RMS error, per line and then averaged."""
    errors_um = [
        line_rms_um(
            prepare(method, pair.sampling, **options)(pair.reference, pair.tracked)[0],  # type: ignore[arg-type]
            pair.truth_um,
        )
        for pair in pairs
    ]
    return float(np.concatenate(errors_um).mean())


def tuned_loupas(pairs: list[Pair]) -> tuple[float, float, int]:
    """The least error of any Loupas box on these pairs, with its wavelengths and lines."""
    line_counts = TUNING_LINES if pairs[0].reference.shape[-2] > 1 else (1,)
    return min(
        (rms_um(pairs, "loupas", kernel_wavelengths=length, kernel_lines=lines), length, lines)
        for length, lines in product(TUNING_WAVELENGTHS, line_counts)
    )
