"""What a tile shows: B-mode, or a volume over B-mode, as coloured pixels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core import colours
from ..core.arrays import Floats, Mask
from ..core.fan import Fan
from ..core.quantities import BMODE, QUANTITIES, MapKey, Quantity
from ..core.volume import Volume
from ..scan_conversion import Grid
from .cuts import Cut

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

    def colour(self, values: Floats) -> Floats:
        palette = self.quantity.palette
        steps = np.interp(np.nan_to_num(values), self.limits, (0, len(palette) - 1))
        return palette[steps.round().astype(int)]


@dataclass(frozen=True, eq=False)
class Layer:
    """`values` on the grid, drawn over B-mode. Without them, B-mode alone."""

    title: str
    values: Floats | None = None
    scale: Scale | None = None

    def pixels(self, backdrop: Backdrop, cut: Cut) -> Floats:
        """RGBA. Dark means stiff, so tissue without an estimate gets a colour of its own."""
        imaged, bmode = backdrop.imaged[cut.index], backdrop.bmode
        echo_db = bmode.array[cut.index] if bmode else np.full(imaged.shape, np.nan)
        grey = np.nan_to_num(np.interp(echo_db, colours.BMODE_RANGE_DB, (0, 1)), nan=0.5)
        rgb = np.repeat(grey[..., None], 3, axis=2)
        if self.values is None or self.scale is None:
            return np.dstack([rgb, np.isfinite(echo_db)])
        values, swept = self.values[cut.index], backdrop.swept[cut.index]
        covered = swept & (values > 0) if self.scale.quantity.labels else swept
        rgb[covered] = np.where(
            np.isfinite(values)[..., None],
            _blend(self.scale.colour(values), rgb, _OVERLAY_OPACITY),
            _blend(np.array(colours.NO_ESTIMATE), rgb, _NO_ESTIMATE_OPACITY),
        )[covered]
        return np.dstack([rgb, np.where(swept, 1, _BEYOND_SWEEP_OPACITY * imaged)])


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


def _blend(top: Floats, bottom: Floats, opacity: float) -> Floats:
    return opacity * top + (1 - opacity) * bottom
