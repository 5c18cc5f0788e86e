"""How much of the planted lesions a method gives back."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from ..core.fan import Fan
from ..core.sampling import Sampling
from .accuracy import mean
from .planting import Layout, Lesion
from .smoothing import local_mean

MIN_KEPT = 0.7
MIN_CLARITY = 5.0
"""A patch is seen for certain when it stands 5 standard deviations out of the noise (Rose 1948)."""
_MIN_MEASURED_SHARE = 0.5
_SIZE_STEP_MM = 0.1
_NOISE_REACH_MM = 4.0


class Planted(NamedTuple):
    """One block's lesions, what they truly take away, and a method's estimate without and with.

    Maps are (plane, line, sample), for planes that are turned this far from the block's middle.
    """

    lesions: Sequence[Lesion]
    turns_deg: Floats
    lost_um: Floats
    before_um: Floats
    after_um: Floats


def kept_and_clarity(
    planes: Sequence[Planted], error_um: Floats, layout: Layout, fan: Fan, sampling: Sampling
) -> tuple[Floats, Floats]:
    """Both as (depth, size), and NaN where no lesion was at least half measured.

    The first is the share of the contrast that is kept. The second is that contrast over the
    standard deviation of the method's `error_um`, when averaged over patches of the same area.
    """
    sizes_mm, depths_mm = layout.sizes_mm, list(layout.depths_mm)
    sums = np.zeros((3, len(depths_mm), len(sizes_mm)))
    for lesions, turns_deg, lost_um, before_um, after_um in planes:
        found_um = before_um - after_um
        for lesion in lesions:
            inside = np.array([lesion.inside(fan, turn_deg) for turn_deg in turns_deg])
            known = inside & np.isfinite(found_um + lost_um)
            if known.sum() > _MIN_MEASURED_SHARE * inside.sum():
                at = depths_mm.index(lesion.depth_mm), sizes_mm.index(lesion.size_mm)
                # A lesion counts in the direction in which its tissue moves.
                sign = np.sign(lost_um[known].mean())
                sums[:, *at] += sign * found_um[known].mean(), sign * lost_um[known].mean(), 1
    found_um, lost_um, count = np.where(sums[1] > 0, sums, np.nan)
    noise_um = np.empty(count.shape)
    for column, size_mm in enumerate(sizes_mm):
        noise_um[:, column] = _noise_um(error_um, size_mm, layout, fan, sampling)
    return found_um / lost_um, found_um / count / (noise_um + 1e-9)


def _noise_um(
    error_um: Floats, size_mm: float, layout: Layout, fan: Fan, sampling: Sampling
) -> list[float]:
    """At each depth. An error that the whole depth shares hides no lesion, and is left out."""
    is_known, side_mm = np.isfinite(error_um), size_mm * np.sqrt(np.pi) / 2
    total, share = local_mean(np.stack([np.nan_to_num(error_um), is_known]), side_mm, sampling)
    means_um = total / np.where(share > _MIN_MEASURED_SHARE, share, np.nan)
    rows = (means_um[..., np.abs(fan.depth_mm - at) < _NOISE_REACH_MM] for at in layout.depths_mm)
    return [np.sqrt(mean((row - mean(row)) ** 2)) for row in rows]


def smallest_lesion_mm(sizes_mm: Sequence[float], kept: Floats, clarity: Floats) -> float:
    """The size from which on lesions keep enough and stand clear, between the planted ones.

    Examples
    --------
    >>> smallest_lesion_mm([1, 2, 4], np.array([0.2, 0.6, 1.0]), np.array([9, 20, 40]))
    2.5
    >>> smallest_lesion_mm([1, 2, 4], np.array([0.9, 1.0, 1.0]), np.array([1, 2, 4]))
    nan
    """
    is_known = np.isfinite(kept) & np.isfinite(clarity)
    known_mm = np.array(sizes_mm)[is_known]
    if not is_known.any():
        return np.nan
    fine_mm = np.arange(known_mm[0], known_mm[-1] + _SIZE_STEP_MM / 2, _SIZE_STEP_MM).round(1)
    is_seen = np.interp(fine_mm, known_mm, kept[is_known]) >= MIN_KEPT
    is_seen &= np.interp(fine_mm, known_mm, clarity[is_known]) >= MIN_CLARITY
    from_here_on = np.logical_and.accumulate(is_seen[::-1])[::-1]
    return float(fine_mm[from_here_on][0]) if from_here_on.any() else np.nan
