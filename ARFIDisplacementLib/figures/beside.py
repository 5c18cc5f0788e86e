"""A volume from elsewhere, such as MRI, drawn in the same cuts as the case."""

from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import map_coordinates

from ..core.arrays import Floats
from ..core.volume import Volume
from .cuts import Cut
from .layers import Backdrop, Bytes, Layer, grey_levels, grey_pixels

_WINDOW_PERCENTILES = (1, 99.5)


@dataclass(frozen=True, eq=False)
class Beside(Layer):
    """`volume` lies in the case's coordinates, on any grid. It is drawn in grey."""

    volume: Volume = field(kw_only=True)

    def at(self, points_ras: Floats) -> Floats:
        """Linear between voxels, and NaN outside the volume."""
        array, to_ijk = self.volume.array, np.linalg.inv(self.volume.ijk_to_ras)
        kji = (points_ras @ to_ijk[:3, :3].T + to_ijk[:3, 3])[..., ::-1]
        values = map_coordinates(array, np.moveaxis(kji, -1, 0), float, order=1, mode="nearest")
        is_inside = ((kji >= -0.5) & (kji <= np.subtract(array.shape, 0.5))).all(axis=-1)
        return np.where(is_inside, values, np.nan)

    def pixels(self, backdrop: Backdrop, cut: Cut) -> Bytes:
        ijk = np.stack(np.broadcast_arrays(*cut.index[::-1]), axis=-1)
        values = self.at(ijk * backdrop.grid.spacing_mm + backdrop.grid.origin_ras)
        known = np.isfinite(values)
        low, high = np.percentile(values[known], _WINDOW_PERCENTILES) if known.any() else (0, 1)
        return grey_pixels(grey_levels(np.nan_to_num(values), (low, high)), known)
