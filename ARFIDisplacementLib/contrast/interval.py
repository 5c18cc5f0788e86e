"""A confidence interval for CNR that allows for correlation between voxels.

To first order, the error of a CNR is a sum of one term per voxel: its influence. The variance of
that sum is the sum of the terms' covariances over the lags at which they are still correlated.
Those lags are found in the data, so speckle, smoothing and stripes of any direction all count.
"""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Floats, Mask

_CELLS = 300
_MAX_SHARE_OF_PAIRS = 0.35


def cnr_interval(values: Sequence[Floats], masks: Sequence[Mask]) -> tuple[float, float] | None:
    """The 95% interval, from the lesion's and the background's values and the masks they fill.

    None where a region is too small to tell how its voxels are correlated.
    """
    from scipy.special import stdtrit

    means = [each.mean(dtype=float) for each in values]
    variances = [each.var(dtype=float) for each in values]
    noise = np.sqrt(sum(variances))
    if not noise:
        return None
    signed_cnr = (means[0] - means[1]) / noise
    errors, freedoms = np.zeros(2), np.zeros(2)
    for index, sign in enumerate((1, -1)):
        z = (values[index] - means[index]) / noise
        influence = (sign * z - signed_cnr / 2 * (z**2 - variances[index] / noise**2)) / z.size
        errors[index], freedoms[index] = _variance_of_sum(influence, masks[index])
    if not errors.sum() > 0:
        return None
    freedom = errors.sum() ** 2 / np.sum(errors**2 / freedoms)  # Satterthwaite
    half_width = stdtrit(freedom, 0.975) * np.sqrt(errors.sum())
    return float(max(abs(signed_cnr) - half_width, 0)), float(abs(signed_cnr) + half_width)


def _variance_of_sum(terms: Floats, mask: Mask) -> tuple[float, float]:
    """The variance of the sum of zero-mean terms laid out on a mask, and its degrees of freedom."""
    from scipy import ndimage

    # Pooling into cells averages fine noise away, so that weak, long correlations stand out.
    indices = [axis - axis.min() for axis in np.nonzero(mask)]
    dimensions = max(sum(bool(axis.any()) for axis in indices), 1)
    side = max(round((terms.size / _CELLS) ** (1 / dimensions)), 1)
    shape = tuple(int(axis.max()) // side + 1 for axis in indices)
    cell = np.ravel_multi_index([axis // side for axis in indices], shape)
    sums, counts = (np.bincount(cell, w, np.prod(shape)).reshape(shape) for w in (terms, None))

    products, pairs = _lagged_products(sums), _lagged_products(counts)
    no_lag = tuple(size - 1 for size in shape)
    # Start at twice the correlation that chance gives, and rise only if the window is too wide.
    for threshold in np.geomspace(min(2 / np.sqrt(np.count_nonzero(counts)), 1), 1, 12):
        groups, _ = ndimage.label(products >= threshold * products[no_lag], np.ones((3, 3, 3)))
        correlated = groups == groups[no_lag]
        window = ndimage.binary_dilation(correlated)
        share = pairs[window].sum() / pairs.sum()
        if share <= _MAX_SHARE_OF_PAIRS:
            # Taking out the mean lowers the sum by the share of all pairs that the window holds.
            return max(products[window].sum(), products[correlated].sum()) / (1 - share), 1 / share
    return np.nan, np.nan


def _lagged_products(array: np.ndarray) -> Floats:
    shape, axes = [2 * size - 1 for size in array.shape], (0, 1, 2)
    power = np.abs(np.fft.rfftn(array, shape, axes)) ** 2
    return np.fft.fftshift(np.fft.irfftn(power, shape, axes))
