"""The layers that a case's page shows."""

import numpy as np

from ..contrast.findings import Review
from ..core.quantities import BMODE, DIFFERENCE, DISPLACEMENT, QUANTITIES, MapKey
from ..core.settings import MATCHED_LOUPAS
from ..estimators import method_title
from ..figures import Backdrop, Layer, layer_of
from ..result import Result, difference


def backdrop_of(result: Result) -> Backdrop:
    bmode = result.volume(BMODE) if BMODE in result.maps else None
    return Backdrop(result.fan, result.grid, result.swept, bmode)


def displacement_layers(review: Review, range_um: tuple[float, float] | None) -> list[Layer]:
    """B-mode, each method on one scale, and the first method minus each of the others."""
    result, volumes = review.result, review.displacement
    range_um = range_um or result.limits()
    layers = [Layer(result.title(BMODE))] if BMODE in result.maps else []
    for method, volume in volumes.items():
        layers.append(layer_of(MapKey(DISPLACEMENT), method_title(method), volume, range_um))
    zoom = np.ptp(range_um) / np.ptp(QUANTITIES[DISPLACEMENT].limits)
    low_um, high_um = zoom * np.array(QUANTITIES[DIFFERENCE.quantity].limits)
    for at, method in enumerate(result.methods[1:]):
        if method != MATCHED_LOUPAS or at == 0:
            pair = result.methods[0], method
            title, volume = (
                " − ".join(map(method_title, pair)),
                difference(*(volumes[m] for m in pair)),
            )
            layers.append(layer_of(DIFFERENCE, title, volume, (low_um, high_um)))
    return layers


def quantity_layer(result: Result, quantity: str) -> Layer:
    """Of the first method, where each has its own."""
    key = result.keys_of(quantity)[0]
    return layer_of(key, result.title(key), result.volume(key), result.limits(quantity))
