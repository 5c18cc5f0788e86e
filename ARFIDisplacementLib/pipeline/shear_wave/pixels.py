"""The grid on which the speed is fitted, and the equations that the delays give on it."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.fan import Fan
from .delays import Delays
from .motion import Cells
from .pooling import gaussian_matrix
from .tracks import Tracks

PIXEL_MM = 0.7
_PLANE_SIGMA_MM = 0.7
_SHARED_ERROR = 0.9  # Two pairs see their common track through slightly different windows.


class Equations(NamedTuple):
    """The least-squares fit of one plane's slowness s, in ms/mm: `matrix @ s = right`.

    Attributes
    ----------
    matrix : ndarray, shape (cell, x, x)
        The inverse of the fit's covariance.
    right : ndarray, shape (cell, x)
    motion : ndarray, shape (2, cell, x)
        `own_motion` and `motion_around`, summed over the waves that cross each pixel.
    """

    matrix: Floats
    right: Floats
    motion: Floats


class Pixels:
    """Images are (cell, x), and cover the lines of the fan."""

    def __init__(self, fan: Fan, tracks: Tracks, cells: Cells) -> None:
        self._fan, self.cells = fan, cells
        # Waves beyond the image's ends count too, since they share tracks with those inside.
        low_mm = min(fan.lateral_mm[0], tracks.lateral_mm.min()) - PIXEL_MM / 2
        high_mm = max(fan.lateral_mm[-1], tracks.lateral_mm.max()) + PIXEL_MM / 2
        count = int((high_mm - low_mm) / PIXEL_MM) + 2
        x_mm = (low_mm + high_mm) / 2 + PIXEL_MM * (np.arange(count) - (count - 1) / 2)
        lower = np.minimum(tracks.near, tracks.far)
        starts_mm, ends_mm = (tracks.lateral_mm[:, lower + n, None] for n in (0, 1))
        inside_mm = np.minimum(ends_mm, x_mm + PIXEL_MM / 2) - np.maximum(
            starts_mm, x_mm - PIXEL_MM / 2
        )
        self.lateral_mm, self._paths_mm = x_mm, inside_mm.clip(0).astype(np.float32)
        self._chained = np.flatnonzero(np.diff(lower) == 1)
        self._across = _interpolation(x_mm, fan.lateral_mm)
        self._down = _interpolation(cells.depth_mm, fan.depth_mm)

    def equations(self, delays: Delays) -> Equations:
        """A delay is the sum of the slowness along its path. Neighbours' errors are correlated."""
        ms, weight, lower, upper, *motion = (np.moveaxis(each, -1, 0) for each in delays)
        pairs, first = ms.shape[-1], self._chained
        correlation = np.tile(np.eye(pairs, dtype=np.float32), (*ms.shape[:2], 1, 1))
        shared = -_SHARED_ERROR * np.sqrt(upper[..., first] * lower[..., first + 1])
        correlation[..., first, first + 1] = correlation[..., first + 1, first] = shared
        root = np.sqrt(weight)
        precision = np.linalg.inv(correlation) * root[..., None] * root[..., None, :]
        paths_mm = self._paths_mm.reshape(-1, len(self.lateral_mm))
        weighted = (precision @ self._paths_mm).reshape(len(ms), *paths_mm.shape)
        right = (ms.reshape(len(ms), 1, -1) @ weighted)[:, 0]
        sums = np.reshape(motion, (2, len(ms), -1)) @ paths_mm
        return Equations(paths_mm.T @ weighted, right, sums)

    def neighbours(self, plane: int) -> dict[int, Floats]:
        """The planes that join in this one's fit, each with its weight at every depth."""
        fan = self._fan
        turn_rad = np.radians(np.abs(fan.angle_deg - fan.angle_deg[plane]))
        radius_mm = np.maximum(fan.probe_radius_mm + self.cells.depth_mm, 10)
        sigmas = np.outer(turn_rad, radius_mm) / _PLANE_SIGMA_MM
        weights = np.exp(-0.5 * sigmas.clip(0, 6) ** 2).astype(np.float32)
        return {int(other): weights[other] for other in np.flatnonzero(sigmas[:, 0] < 2)}

    def blurred(self, images: Floats, sigma_mm: float, across_mm: float | None = None) -> Floats:
        """Gaussian means, of the same sigma in both directions unless another is given."""
        down = gaussian_matrix(self.cells.depth_mm, sigma_mm)
        across = gaussian_matrix(self.lateral_mm, across_mm or sigma_mm)
        return down / down.sum(axis=1, keepdims=True) @ images @ (across / across.sum(axis=0))

    def on_samples(self, image: Floats) -> Floats:
        """Linear interpolation to (line, sample). NaN where that would be mostly from NaN."""
        is_known = np.isfinite(image.T)
        both = np.stack([np.where(is_known, image.T, 0), is_known])
        total, share = self._across @ both @ self._down.T
        return total / np.where(share > 0.5, share, np.nan)


def _interpolation(known_mm: Floats, wanted_mm: Floats) -> Floats:
    columns = [np.interp(wanted_mm, known_mm, column) for column in np.eye(len(known_mm))]
    return np.stack(columns, axis=1).astype(np.float32)
