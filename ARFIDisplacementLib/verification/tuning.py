"""Tuned Loupas: the yardstick that a network has to beat."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.sampling import Sampling
from ..core.settings import MethodFunction
from ..estimators.loupas import loupas
from .accuracy import rms_um

_WAVELENGTHS, _LINES = (2.5, 3.5, 5, 7, 10), (1, 3, 5, 7, 11)


def tuned_kernel(
    pairs: Sequence[tuple[Complexes, Complexes]], truth_um: Floats, sampling: Sampling
) -> tuple[float, float]:
    """The wavelengths and lines with the least error on pairs of reference and tracked frames.

    The search starts at the widest kernel, and moves to a neighbouring one while that is better.
    """
    reference, tracked = (np.stack(each) for each in zip(*pairs, strict=True))
    lines = _LINES if sampling.line_spacing_mm else _LINES[:1]
    kernels = set(np.ndindex(len(_WAVELENGTHS), len(lines)))
    errors_um: dict[tuple[int, ...], float] = {}
    best, previous = max(kernels), None
    while best != previous:
        for at in product(*(range(index - 1, index + 2) for index in best)):
            if at in kernels and at not in errors_um:
                method = loupas_with(_WAVELENGTHS[at[0]], lines[at[1]])
                errors_um[at] = rms_um(method(reference, tracked, sampling) - truth_um)
        previous, best = best, min(errors_um, key=errors_um.__getitem__)
    return _WAVELENGTHS[best[0]], lines[best[1]]


def loupas_with(wavelengths: float, lines: float) -> MethodFunction:
    """As a function, so that it can run beside the Loupas of the user's settings."""

    def loupas_tuned(reference: Complexes, tracked: Complexes, sampling: Sampling) -> Floats:
        kernel = {"kernel_wavelengths": wavelengths, "kernel_lines": lines}
        return loupas(reference, tracked, sampling, **kernel)

    return loupas_tuned
