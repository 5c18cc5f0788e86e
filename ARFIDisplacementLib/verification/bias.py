"""Errors that methods have on the case, but not on its replica."""

import numpy as np

from ..core.acquisition import Acquisition
from ..core.arrays import Floats
from .accuracy import mean, ratio_and_error, rms_um
from .record import TUNED_LOUPAS
from .trials import Trials

_CLUTTER_BANDS = 4
_MAX_CLUTTER = 0.5
_MIN_STANDARD_ERRORS = 3.0
# The power of two draws of noise seldom differs by more: as a share, and for a single kernel.
_CHANCE_POWER_SHARE, _CHANCE_POWER_PER_KERNEL = 0.2, 4.0


def clutter_bias_um(trials: Trials) -> Floats:
    """A replica moves its clutter with the tissue. In the case it holds every estimate back."""
    terms = np.stack([each.clutter for each in trials.echoes], axis=1)
    share = np.zeros(terms.shape[-1], np.float32)
    whole = _significant(*ratio_and_error(terms))
    for band in np.array_split(range(len(share)), _CLUTTER_BANDS):
        found = _significant(*ratio_and_error(terms[..., band])) or whole
        share[band] = np.clip(found, 0, _MAX_CLUTTER)
    return -share / (1 - share) * trials.push_um


def recovery_bias_um(case: Acquisition, trials: Trials) -> float:
    """What is left of the push in the last frames passes for drift, and is taken away.

    The references show the true drift, and so by how much the replica's push is off. The
    pipeline may know better, which shows as a difference between the case and the replica.
    """
    terms = np.stack([each.missed_um_per_ms for each in trials.echoes], axis=1)
    speed, error = ratio_and_error(terms)
    since_ms = since_rest_ms(case, trials.recorded.time_ms)
    copied_um = trials.push_um + trials.error_um[TUNED_LOUPAS]
    difference_um = mean(trials.recorded_um[TUNED_LOUPAS] - copied_um)
    return _significant(speed * since_ms + difference_um, error * since_ms)


def unexplained_um(case: Acquisition, trials: Trials, method: str) -> float:
    """How much more a method differs from tuned Loupas on the case than on its replica.

    A replica is simpler than tissue, which flatters a method that relies on that simplicity.
    """
    on_replica = trials.error_um[method] - trials.error_um[TUNED_LOUPAS]
    on_case = trials.recorded_um[method] - trials.recorded_um[TUNED_LOUPAS] + 0 * on_replica
    wavelengths, lines = trials.tuned_kernel
    samples = lines * wavelengths * case.sampling.wavelength_mm / case.sampling.sample_spacing_mm
    kernels = max(np.isfinite(on_case).sum() / samples, 1)
    chance = max(_CHANCE_POWER_SHARE, _CHANCE_POWER_PER_KERNEL / np.sqrt(kernels))
    excess_um2 = rms_um(on_case) ** 2 - (1 + chance) * rms_um(on_replica) ** 2
    return float(np.sqrt(excess_um2)) if excess_um2 > 0 else 0.0


def since_rest_ms(case: Acquisition, time_ms: float) -> float:
    """From the last reference, or else from the last frame."""
    usable_ms = case.time_ms[case.usable]
    return float(time_ms - max(usable_ms[usable_ms < 0], default=usable_ms[-1]))


def _significant(value: float, error: float) -> float:
    """Zero if noise explains the value. It shrinks if it only just passes, as luck helped."""
    least = _MIN_STANDARD_ERRORS * error
    return float(np.sign(value) * np.sqrt(value**2 - least**2)) if abs(value) > least else 0.0
