"""What a tile shows: B-mode, or a volume over B-mode, as coloured pixels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..core import colours
from ..core.arrays import Floats, Integers, Mask
from ..core.fan import Fan
from ..core.quantities import BMODE, QUANTITIES, MapKey, Quantity
from ..core.volume import Volume
from ..scan_conversion import Grid
from .cuts import Cut

Bytes = NDArray[np.uint8]

_OVERLAY_OPACITY = 0.9
_NO_ESTIMATE_OPACITY = 0.7
_BEYOND_SWEEP_OPACITY = 0.45


@dataclass(frozen=True, eq=False)
class Backdrop:
    """What all layers of a case share. `swept` marks the voxels inside the ARFI fan."""

    fan: Fan
    grid: Grid
    swept: Mask
    bmode: Volume | None

    @cached_property
    def imaged(self) -> Mask:
        """Where either sweep passed, with or without an estimate."""
        return self.swept | np.isfinite(self.bmode.array) if self.bmode else self.swept


@dataclass(frozen=True)
class Scale:
    """A quantity's colours over a range of values."""

    quantity: Quantity
    limits: tuple[float, float]

    def over_grey(self, values: Floats, grey: Bytes, is_covered: Mask) -> Bytes:
        """RGBA. Dark means stiff, so tissue without an estimate gets a colour of its own."""
        count = len(self.quantity.palette)
        rows = np.where(np.isnan(values), count, _steps(values, self.limits, count))
        rows[~is_covered] = count + 1
        return self._blends.take(256 * rows + grey, axis=0)

    @cached_property
    def _blends(self) -> Bytes:
        """Over each of the 256 greys: each colour, then that of no estimate, then none."""
        palette = self.quantity.palette
        top = 255 * np.array([*palette, colours.NO_ESTIMATE, (0, 0, 0)])[:, None]
        opacity = np.array([*[_OVERLAY_OPACITY] * len(palette), _NO_ESTIMATE_OPACITY, 0])
        blends = np.full((len(top), 256, 4), 255, np.uint8)
        grey = np.arange(256)[:, None]
        blends[..., :3] = np.rint(grey + opacity[:, None, None] * (top - grey))
        return blends.reshape(-1, 4)


@dataclass(frozen=True, eq=False)
class Layer:
    """`values` on the grid, drawn over B-mode. Without them, B-mode alone."""

    title: str
    values: Floats | None = None
    scale: Scale | None = None

    def pixels(self, backdrop: Backdrop, cut: Cut) -> Bytes:
        """RGBA, from 0 to 255."""
        swept, bmode = backdrop.swept[cut.index], backdrop.bmode
        echo_db = bmode.array[cut.index] if bmode else np.full(swept.shape, np.nan)
        has_echo = np.isfinite(echo_db)
        grey = grey_levels(echo_db, colours.BMODE_RANGE_DB)
        if self.values is None or self.scale is None:
            return grey_pixels(grey, has_echo)
        values = self.values[cut.index]
        is_covered = swept & (values > 0) if self.scale.quantity.labels else swept
        rgba = self.scale.over_grey(values, grey, is_covered)
        rgba[..., 3] = np.where(swept, 255, round(255 * _BEYOND_SWEEP_OPACITY) * has_echo)
        return rgba


def layer_of(
    key: MapKey, title: str, volume: Volume, limits: tuple[float, float] | None = None
) -> Layer:
    """Without `limits`, those of the quantity."""
    quantity = QUANTITIES[key.quantity]
    if key == BMODE:
        return Layer(title)
    if limits is None or quantity.labels:
        limits = quantity.limits
    return Layer(title, volume.array, Scale(quantity, limits))


def grey_levels(values: Floats, limits: tuple[float, float]) -> Bytes:
    """NaN is middle grey."""
    return np.where(np.isnan(values), 128, _steps(values, limits, 256)).astype(np.uint8)


def grey_pixels(grey: Bytes, is_opaque: Mask) -> Bytes:
    return np.stack([grey, grey, grey, np.uint8(255) * is_opaque], axis=-1)


def _steps(values: Floats, limits: tuple[float, float], count: int) -> Integers:
    """The nearest of `count` even steps from one limit to the other. NaN gives 0."""
    low, high = map(float, limits)
    places = (values - low) * ((count - 1) / (high - low or 1))
    return np.rint(np.fmin(np.fmax(places, 0), count - 1)).astype(np.intp)
