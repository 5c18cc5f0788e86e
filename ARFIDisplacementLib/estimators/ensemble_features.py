"""What the ensemble network sees: one component of a plane, and of the planes beside it.

The plane itself has the features of a pair of frames. The others come as weighted departures
from its coarse estimate. They are pooled by their distance in mm, so uneven angles, gaps and a
single plane need no special case.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.sampling import Sampling
from . import features
from .components import Components
from .features import EPSILON, Features, window_sum, window_total
from .kernels import box_sum
from .loupas import axial_lag_one, echo_rad_per_sample

PLANES_ON_EACH_SIDE = 3
CHANNELS = len(features.Channel) + 10

_NEAR_SIGMA_MM, _FAR_SIGMA_MM = 0.55, 1.3
_WIDE_SAMPLES, _WIDE_LINES = 19, 15
_LEAST_POOLED_WEIGHT = 0.3


class Evidence(NamedTuple):
    """What one plane says by itself. `changes` is what `coarse_um` leaves in each component.

    `sums` is (component, 3, line, sample): the local mean of a sample's weight; that weight,
    which is one over its variance; and the weight times its displacement.
    """

    echo: Complexes
    changes: Complexes
    coarse_um: Floats
    sums: Floats
    sampling: Sampling


def weigh(plane: Components, sampling: Sampling) -> Evidence:
    """The evidence of components at the working rate."""
    per_um, power, weighted_um = plane.by_sample(sampling)
    local_power = window_sum(power) + EPSILON
    coarse_um = window_sum(weighted_um) / local_power
    left = plane.changes - per_um * (coarse_um - plane.aligned_um)
    # Data without any noise or motion must not get an infinite weight.
    energy = window_sum(left.real**2 + left.imag**2) + 1e-4 * local_power
    per_power = window_total(*power.shape) * (power > 0) / energy
    sums = np.stack(
        [local_power * (power > 0) / energy, power * per_power, weighted_um * per_power]
    )
    return Evidence(plane.echo, left, coarse_um, sums.swapaxes(0, 1), sampling)


def extract(own: Evidence, others: Sequence[tuple[Floats, Floats]]) -> Features:
    """The network's inputs, with one image for each component.

    Each of `others` has a plane's `sums`, and its signed distance in mm at each depth.
    """
    echo, sampling = own.echo[None], own.sampling
    echo_rad = echo_rad_per_sample(window_sum(axial_lag_one(echo, echo)), sampling)
    alone = features.describe(2 * echo, own.changes, own.coarse_um, echo_rad, sampling)
    channels = np.empty((len(own.changes), CHANNELS, *own.echo.shape), np.float32)
    channels[:, : len(features.Channel)] = alone.channels
    for component, added in enumerate(channels[:, len(features.Channel) :]):
        coarse_um, scale_um = own.coarse_um[component], alone.scale_um[component]
        groups = _pooled([(sums[component], mm) for sums, mm in others], own.sums[component].shape)
        weights = groups[:, 0] * scale_um**2 + _LEAST_POOLED_WEIGHT
        wide = own.sums[component, 1:] + groups[:, 1:].sum(axis=0)
        for _ in range(2):
            wide = box_sum(box_sum(wide, _WIDE_SAMPLES, axis=-1), _WIDE_LINES, axis=-2)
        wide_um = wide[1] / (wide[0] + EPSILON)

        # The constants bring each channel near unit variance.
        added[:4] = (groups[:, 2] - groups[:, 1] * coarse_um) * (2 * scale_um) / weights
        added[4:8] = np.log(weights)
        added[8] = 3 * (wide_um - coarse_um) / scale_um
        added[9] = np.arcsinh(2 * wide_um / scale_um) / 2
        np.clip(added, -8, 8, out=added)
    return Features(channels, own.coarse_um, alone.scale_um)


def _pooled(others: Sequence[tuple[Floats, Floats]], shape: tuple[int, ...]) -> Floats:
    """The sums of four groups of planes: near ones before and after, then far ones."""
    pooled = np.zeros((4, *shape), np.float32)
    for sums, distance_mm in others:
        near, wide = (
            np.exp(-0.5 * np.minimum(np.square(distance_mm / sigma_mm, dtype=np.float32), 40))
            for sigma_mm in (_NEAR_SIGMA_MM, _FAR_SIGMA_MM)
        )
        side = int(np.mean(distance_mm) > 0)
        pooled[side] += near * sums
        pooled[2 + side] += (wide - near) * sums
    return pooled
