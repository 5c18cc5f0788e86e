"""What one plane says by itself about some components, and how much each sample counts."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import EPSILON, Complexes, Floats
from ..core.sampling import Sampling
from .components import Components
from .features import window_sum, window_total

PLANES_ON_EACH_SIDE = 3
"""How many neighbours' evidence a plane's estimate takes."""

_MIN_NOISE_UM2 = 1e-4  # Data without any noise or motion must not get an infinite weight.


class Evidence(NamedTuple):
    """Arrays are (component, line, bin). A bin is `step` samples in depth.

    Attributes
    ----------
    coarse_um : ndarray
        A wide estimate.
    noise_um : ndarray
        The scatter of a usual sample about it.
    sums : ndarray, shape (component, 3, line, bin)
        The local mean of a sample's weight; that weight, which is one over its variance; and the
        weight times its displacement.
    changes : complex ndarray, shape (component, line, sample)
        What `coarse_um` leaves of the echo's change.
    """

    coarse_um: Floats
    noise_um: Floats
    sums: Floats
    changes: Complexes


def weigh(plane: Components, sampling: Sampling, step: int = 1) -> Evidence:
    """The evidence of components at the working rate, in bins of one or two samples."""
    per_um, power, weighted_um = plane.by_sample(sampling)
    power, weighted_um = binned(power, step), binned(weighted_um, step)
    local_power = window_sum(power, step) + EPSILON
    coarse_um = window_sum(weighted_um, step) / local_power
    at_samples_um = coarse_um.repeat(step, axis=-1)[..., : per_um.shape[-1]]
    left = plane.changes - per_um * (at_samples_um - plane.aligned_um)
    energy = window_sum(binned(left.real**2 + left.imag**2, step), step)
    energy += _MIN_NOISE_UM2 * local_power
    per_energy = (power > 0) / energy
    sums = np.empty((len(left), 3, *power.shape), np.float32)
    np.multiply(local_power, per_energy, out=sums[:, 0])
    per_energy *= window_total(*power.shape, step)
    np.multiply(power, per_energy, out=sums[:, 1])
    np.multiply(weighted_um, per_energy, out=sums[:, 2])
    return Evidence(coarse_um, np.sqrt(energy / local_power), sums, left)


def binned(values: Floats, step: int) -> Floats:
    """The mean of every `step` samples, for a step of 1 or 2. A last odd sample stays as it is."""
    if step == 1:
        return values
    if values.shape[-1] % 2:
        values = np.concatenate([values, values[..., -1:]], axis=-1)
    return (values[..., ::2] + values[..., 1::2]) * np.float32(0.5)


def from_pairs_of_samples(values: Floats, samples: int) -> Floats:
    """Interpolate from bins of two samples back to each sample."""
    quarter_steps = np.diff(values, axis=-1) * np.float32(0.25)
    found = values.repeat(2, axis=-1)
    found[..., 1:-1:2] += quarter_steps
    found[..., 2::2] -= quarter_steps
    return found[..., :samples]
