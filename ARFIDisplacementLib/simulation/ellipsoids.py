"""The paper's displacement fields: random ellipsoids, summed and smoothed."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from ..core.arrays import Floats
from .scatterers import Points

_GRID_MM = 0.1
_BOX_MM = np.array([12.0, 12.0, 37.0])
_COUNT_IN_BOX = 150


@dataclass(frozen=True)
class GridField:
    """Axial displacement on a (lateral, elevation, depth) grid."""

    values_um: Floats
    origin_mm: Floats

    def __call__(self, points: Points) -> Floats:
        axes = np.broadcast_arrays(*points)
        index = [(axis - at) / _GRID_MM for axis, at in zip(axes, self.origin_mm, strict=True)]
        return ndimage.map_coordinates(self.values_um, index, order=1, mode="nearest")


def ellipsoid_field(
    rng: np.random.Generator,
    low_mm: Floats,
    high_mm: Floats,
    *,
    semi_axes_mm: tuple[float, float] = (1.0, 5.0),
    amplitude_um: float = 0.2 * 15,
    smoothing_mm: float = 0.15,
) -> GridField:
    """A field that covers the box from `low_mm` to `high_mm`.

    150 ellipsoids have their centres in 12 x 12 x 37 mm around its middle. A wider or
    deeper box gets more, at the same density.
    """
    box_mm = np.maximum(_BOX_MM, high_mm - low_mm - 1)
    count = round(_COUNT_IN_BOX * np.prod(box_mm / _BOX_MM))
    centres_mm = (low_mm + high_mm) / 2 + (rng.random((count, 3)) - 0.5) * box_mm
    turns = Rotation.from_quat(rng.standard_normal((count, 4))).as_matrix()
    stretched = turns / rng.uniform(*semi_axes_mm, (count, 1, 3))
    forms = stretched @ stretched.transpose(0, 2, 1)
    amplitudes_um = rng.uniform(-amplitude_um, amplitude_um, count)

    origin_mm = low_mm - 2.5 * smoothing_mm
    shape = np.ceil((high_mm + 2.5 * smoothing_mm - origin_mm) / _GRID_MM).astype(int) + 1
    values_um = _sum_of_ellipsoids(centres_mm - origin_mm, forms, amplitudes_um, shape)
    smooth_um = ndimage.gaussian_filter(values_um, smoothing_mm / _GRID_MM, truncate=3)
    return GridField(smooth_um, origin_mm)


def _sum_of_ellipsoids(
    centres_mm: Floats, forms: Floats, amplitudes_um: Floats, shape: np.ndarray
) -> Floats:
    """A grid column meets an ellipsoid in one interval: mark its ends, then sum along depth."""
    form = forms.astype(np.float32).transpose(1, 2, 0)[..., None, None]
    centre = centres_mm.astype(np.float32).T[..., None, None]
    x = np.arange(shape[0], dtype=np.float32)[:, None] * _GRID_MM - centre[0]
    y = np.arange(shape[1], dtype=np.float32) * _GRID_MM - centre[1]
    middle = -(form[0, 2] * x + form[1, 2] * y) / form[2, 2]
    across = form[0, 0] * x**2 + 2 * form[0, 1] * x * y + form[1, 1] * y**2
    half_squared = middle**2 + (1 - across) / form[2, 2]
    met = half_squared > 0
    ellipsoid, column = np.nonzero(met.reshape(len(forms), -1))

    half_mm = np.sqrt(half_squared[met]) * np.array([[-1], [1]])
    ends = np.clip(((middle + centre[2])[met] + half_mm) / _GRID_MM + 0.5, 0, shape[2])
    lower = ends.astype(int)
    steps_um = amplitudes_um[ellipsoid] * np.array([[1], [-1]])
    rows = shape[2] + 2
    marks = np.bincount(
        (np.stack([lower, lower + 1]) + column * rows).ravel(),
        (np.stack([1 - (ends - lower), ends - lower]) * steps_um).ravel(),
        shape[0] * shape[1] * rows,
    )
    return marks.reshape(*shape[:2], rows).cumsum(axis=-1, dtype=np.float32)[..., :-2]
