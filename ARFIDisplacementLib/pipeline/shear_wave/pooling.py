"""Weighted means over neighbouring depths and pushes, in which a weak wave stands out."""

import numpy as np

from ...core.arrays import Floats

_DEPTH_SIGMA_MM, _PUSH_SIGMA_MM = 2.0, 1.2
TINY = 1e-20


def gaussian_matrix(places_mm: Floats, sigma_mm: float) -> Floats:
    """The weight of each place for each other place. It is 1 for the place itself."""
    sigmas = (places_mm[..., :, None] - places_mm[..., None, :]) / sigma_mm
    return np.where(np.abs(sigmas) < 3.5, np.exp(-0.5 * sigmas**2), 0).astype(np.float32)


class Pool:
    """For arrays shaped (..., push, track or pair, cell)."""

    def __init__(self, push_lateral_mm: Floats, depth_mm: Floats, scale: float = 1) -> None:
        self._pushes = gaussian_matrix(push_lateral_mm, scale * _PUSH_SIGMA_MM)
        self._depths = gaussian_matrix(depth_mm, scale * _DEPTH_SIGMA_MM)

    def along_depth(self, values: Floats) -> Floats:
        return values @ self._depths

    def sum(self, values: Floats, power: int = 1) -> Floats:
        by_depth = values.reshape(-1, values.shape[-1]) @ self._depths**power
        by_push = self._pushes**power @ by_depth.reshape(*values.shape[:-2], -1)
        return by_push.reshape(values.shape)

    def mean(self, values: Floats, weight: Floats) -> Floats:
        return self.sum(values * weight) / (self.sum(weight) + TINY)

    def deviation(self, weight: Floats) -> Floats:
        """The standard deviation of that mean, if the weights are one over the variances."""
        return np.sqrt(self.sum(weight, 2) + TINY) / (self.sum(weight) + TINY)
