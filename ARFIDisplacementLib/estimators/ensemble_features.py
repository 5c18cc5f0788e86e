"""What the ensemble network sees of a plane, and of the planes beside it.

The first component has the features of a pair of frames. The weaker ones have fewer, in bins of
two samples. Other planes come as weighted departures from the plane's coarse estimate. They are
pooled by their distance in mm, so uneven angles, gaps and a single plane need no special case.
"""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import EPSILON, Complexes, Floats
from ..core.sampling import Sampling
from . import features
from .evidence import Evidence, binned
from .features import Features, window_sum
from .kernels import patch_sum
from .loupas import axial_lag_one, echo_rad_per_sample

WEAK_STEP = 2
# Other planes give four departures, for a strong component four weights, and four channels more.
_STRONG_POOLED_CHANNELS, _WEAK_POOLED_CHANNELS, _WEAK_OWN_CHANNELS = 12, 8, 8
CHANNELS = len(features.Channel) + _STRONG_POOLED_CHANNELS
WEAK_CHANNELS = _WEAK_OWN_CHANNELS + _WEAK_POOLED_CHANNELS
WIDE_MEAN, WIDE_LEVEL, LOCAL_MEAN, IS_USABLE = range(-4, 0)

_NEAR_SIGMA_MM, _FAR_SIGMA_MM = 0.55, 1.3
_WIDE_SAMPLES, _WIDE_LINES = 19, 15
_LEAST_POOLED_WEIGHT = 0.3

Others = Sequence[tuple[Floats, Floats]]
"""For each other plane: the `sums` of its evidence, and its signed distance in mm at each depth."""


def of_strong(echo: Complexes, own: Evidence, others: Others, sampling: Sampling) -> Features:
    """One image for each component of `own`, at every sample."""
    echo = echo[None]
    echo_rad = echo_rad_per_sample(window_sum(axial_lag_one(echo, echo)), sampling)
    found = features.describe(
        2 * echo, own.changes, own.coarse_um, echo_rad, sampling, _STRONG_POOLED_CHANNELS
    )
    _add_other_planes(found, own, others, is_strong=True)
    return found


def of_weak(own: Evidence, first: Evidence, others: Others, sampling: Sampling) -> Features:
    """One image for each component of `own`, in bins of `WEAK_STEP` samples."""
    coarse_um, scale_um = own.coarse_um, np.minimum(own.noise_um, 250 * sampling.wavelength_mm)
    first_um = binned(first.noise_um[0], WEAK_STEP)
    weight = own.sums[:, 1] * scale_um**2
    # Shear inside the beam reshapes the speckle alike in every component that it is part of.
    shared = binned((own.changes * first.changes[0].conj()).real, WEAK_STEP)
    shared /= window_sum(binned(np.abs(first.changes[0]) ** 2, WEAK_STEP), WEAK_STEP) + EPSILON
    shared *= features.window_total(*first_um.shape, WEAK_STEP) * first_um

    # The constants bring each channel near zero mean and unit variance.
    channels = np.zeros((len(weight), WEAK_CHANNELS, *weight.shape[1:]), np.float32)
    of, gradient_gain = channels.swapaxes(0, 1)[:_WEAK_OWN_CHANNELS], 8 / scale_um
    of[0] = (own.sums[:, 2] - own.sums[:, 1] * coarse_um) * (2 * scale_um)
    of[1] = of[0] / (weight + 0.1)
    of[2] = 2 * np.sqrt(weight) - 1.8
    of[3] = 2 * shared / scale_um
    of[4][..., 1:] = np.diff(coarse_um) * gradient_gain[..., 1:]
    of[5][:, 1:] = np.diff(coarse_um, axis=1) * gradient_gain[:, 1:]
    of[6] = 2 * np.log(scale_um / first_um)
    of[7] = np.log(scale_um / (10 * sampling.wavelength_mm))
    np.clip(of, -8, 8, out=of)
    found = Features(channels, coarse_um, scale_um)
    _add_other_planes(found, own, [(sums, mm[::WEAK_STEP]) for sums, mm in others], is_strong=False)
    return found


def _add_other_planes(found: Features, own: Evidence, others: Others, *, is_strong: bool) -> None:
    """Fill the last channels of `found`."""
    shares = _shares(others)
    step, count = (1, _STRONG_POOLED_CHANNELS) if is_strong else (WEAK_STEP, _WEAK_POOLED_CHANNELS)
    for component, added in enumerate(found.channels[:, -count:]):
        coarse_um, scale_um = own.coarse_um[component], found.scale_um[component]
        groups = np.zeros((4, *own.sums.shape[1:]), np.float32)
        for group, share, sums in shares:
            groups[group] += share * sums[component]
        weights = groups[:, 0] * scale_um**2 + _LEAST_POOLED_WEIGHT
        wide = own.sums[component, 1:] + groups[:, 1:].sum(axis=0)
        local = window_sum(wide, step)
        for _ in range(2):
            wide = patch_sum(wide, _WIDE_LINES, _WIDE_SAMPLES // step)
        local_um, wide_um = (sums[1] / (sums[0] + EPSILON) for sums in (local, wide))

        # The constants bring each channel near unit variance.
        added[:4] = (groups[:, 2] - groups[:, 1] * coarse_um) * (2 * scale_um) / weights
        if is_strong:
            np.log(weights, out=added[4:8])
        added[WIDE_MEAN] = 3 * (wide_um - coarse_um) / scale_um
        added[WIDE_LEVEL] = _arcsinh(2 * wide_um / scale_um) / 2
        added[LOCAL_MEAN] = 6 * (local_um - coarse_um) / scale_um
        added[IS_USABLE] = own.sums[component, 0] > 0
        np.clip(added, -8, 8, out=added)


def _arcsinh(values: Floats) -> Floats:
    """Without AVX-512, this is several times as fast as NumPy's."""
    return np.copysign(np.log(np.abs(values) + np.sqrt(values * values + 1)), values)


def _shares(others: Others) -> list[tuple[int, Floats, Floats]]:
    """Each plane's part in four groups: near planes before and after, then far ones."""
    shares = []
    for sums, distance_mm in others:
        near, wide = (
            np.exp(-0.5 * np.minimum(np.square(distance_mm / sigma_mm, dtype=np.float32), 40))
            for sigma_mm in (_NEAR_SIGMA_MM, _FAR_SIGMA_MM)
        )
        side = int(np.mean(distance_mm) > 0)
        shares += [(side, near, sums), (2 + side, wide - near, sums)]
    return shares
