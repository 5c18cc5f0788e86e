"""What a tile shows: B-mode, a method's overlay or their difference, as coloured pixels."""

from dataclasses import dataclass

import numpy as np

from ..core import colours
from ..core.arrays import Floats
from .cuts import Cut
from .findings import Review
from .words import method_title

_OVERLAY_OPACITY = 0.9
_NO_ESTIMATE_OPACITY = 0.7
_BEYOND_SWEEP_OPACITY = 0.45


@dataclass(frozen=True, eq=False)
class Scale:
    """A colour table over a range of values."""

    label: str
    table: Floats
    limits: tuple[float, float]

    def colour(self, values: Floats) -> Floats:
        steps = np.interp(np.nan_to_num(values), self.limits, (0, len(self.table) - 1))
        return self.table[steps.round().astype(int)]


@dataclass(frozen=True, eq=False)
class Layer:
    """`values` on the result's grid, drawn over B-mode. Without them, B-mode alone."""

    title: str
    values: Floats | None = None
    scale: Scale | None = None

    def pixels(self, review: Review, cut: Cut) -> Floats:
        """RGBA. Dark means stiff, so an overlay leaves nothing dark that has no estimate."""
        imaged = review.imaged[cut.index]
        echo_db = review.bmode.array[cut.index] if review.bmode else np.full(imaged.shape, np.nan)
        grey = np.nan_to_num(np.interp(echo_db, colours.BMODE_RANGE_DB, (0, 1)), nan=0.5)
        rgb = np.repeat(grey[..., None], 3, axis=2)
        if self.values is None or self.scale is None:
            return np.dstack([rgb, np.isfinite(echo_db)])
        values, swept = self.values[cut.index], review.result.swept[cut.index]
        rgb[swept] = np.where(
            np.isfinite(values)[..., None],
            _blend(self.scale.colour(values), rgb, _OVERLAY_OPACITY),
            _blend(np.array(colours.NO_ESTIMATE), rgb, _NO_ESTIMATE_OPACITY),
        )[swept]
        return np.dstack([rgb, np.where(swept, 1, _BEYOND_SWEEP_OPACITY * imaged)])


def layers_of(review: Review, range_um: tuple[float, float]) -> list[Layer]:
    """B-mode, each method on one scale, and the CNN's difference from Loupas."""
    scale = Scale("Displacement, µm (stiff is dark)", colours.DISPLACEMENT, range_um)
    arrays = {method: volume.array for method, volume in review.displacement.items()}
    layers = [Layer("B-mode")] if review.bmode else []
    layers += [Layer(method_title(method), array, scale) for method, array in arrays.items()]
    if "difference" in review.result.names:
        zoom = np.ptp(range_um) / np.ptp(colours.DISPLACEMENT_RANGE_UM)
        low_um, high_um = zoom * np.array(colours.DIFFERENCE_RANGE_UM)
        signed = Scale("CNN − Loupas, µm", colours.DIFFERENCE, (low_um, high_um))
        layers.append(Layer("CNN − Loupas", arrays["cnn"] - arrays["loupas"], signed))
    return layers


def _blend(top: Floats, bottom: Floats, opacity: float) -> Floats:
    return opacity * top + (1 - opacity) * bottom
