"""Taking a smooth part of the displacement out of the I/Q, and adding it to the estimate.

The sum is the same, but an estimator can then work where it is most accurate: near zero.
"""

import numpy as np

from ...core.arrays import EPSILON, Complexes, Floats
from ...core.sampling import Sampling
from ...estimators import Method
from ...estimators.frame_pairs import Estimate, Estimator
from ...estimators.loupas import loupas
from ...estimators.shift import undo_shift
from .plane import FramePair

_STATED_WAVELENGTH_MM = 0.308
_COARSE_KERNEL = {"kernel_wavelengths": 4, "kernel_lines": 5}
# Shares of a method's range. The margin holds the detail that the coarse estimate lacks.
_UNCHANGED_SHARE, _LEFT_SHARE = 0.8, 0.5
_MIN_MASKED_SHARE = 0.002


def estimate_pair(
    method: Method, estimator: Estimator, pair: FramePair, sampling: Sampling
) -> Estimate:
    """The displacement from the pair's reference to its tracked frame."""
    tracked, is_masked = pair.tracked, pair.causes > 0
    if np.isfinite(method.max_displacement_um):
        offset_um = _beyond_range_um(pair.reference, tracked, method.max_displacement_um, sampling)
    elif not method.has_kernel and is_masked.mean() > _MIN_MASKED_SHARE:
        offset_um = _plane_mean_um(pair)
    else:
        return estimator(pair.reference, tracked)
    found = estimator(pair.reference, undo_shift(tracked, offset_um, sampling) * ~is_masked)
    return found._replace(displacement_um=found.displacement_um + offset_um)


def _beyond_range_um(
    reference: Complexes, tracked: Complexes, max_um: float, sampling: Sampling
) -> Floats:
    """Zero where the tissue stays well within the range, which grows with the wavelength."""
    range_um = max_um * sampling.wavelength_mm / _STATED_WAVELENGTH_MM
    coarse_um = loupas(reference, tracked, sampling, **_COARSE_KERNEL)
    size = np.abs(coarse_um) / range_um
    left = np.interp(size, [0, _UNCHANGED_SHARE, 1], [0, _UNCHANGED_SHARE, _LEFT_SHARE])
    return (np.sign(coarse_um) * (size - left) * range_um).astype(np.float32)


def _plane_mean_um(pair: FramePair) -> Floats:
    """A network reads a masked region as zero, and pulls the tissue beside it towards that."""
    product = pair.tracked * pair.reference.conj()
    return np.angle((product * (1 / (np.abs(product) + EPSILON))).sum()) * pair.um_per_rad
