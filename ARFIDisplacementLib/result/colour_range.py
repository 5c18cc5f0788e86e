"""The ends of a colour scale that suit the values to be shown."""

from collections.abc import Iterable

import numpy as np

from ..core.arrays import Floats
from ..core.quantities import CORRECTED, DISPLACEMENT, NORMALIZED, QUANTITIES

FOLLOWING_THE_DATA = (DISPLACEMENT, "peak", CORRECTED, NORMALIZED)
# Of ordinary tissue. Lesions move 20 to 60% less, and spread over the darker half of the scale.
_RELATIVE_RANGE = (0.4, 1.4)
_PERCENTILE, _HEADROOM = 98, 1.1


def colour_range(quantity: str, maps: Iterable[Floats]) -> tuple[float, float]:
    """One range for all of `maps`, to two digits. A few outliers do not change it.

    Examples
    --------
    >>> colour_range("displacement", [np.array([15.0, 30.0, 30.0, np.nan])])
    (0.0, 33.0)
    """
    values = np.concatenate([each[np.isfinite(each)] for each in maps])
    if not values.size:
        return QUANTITIES[quantity].limits
    if quantity in (CORRECTED, NORMALIZED):
        low, high = np.median(values) * np.array(_RELATIVE_RANGE)
    else:
        low, high = _HEADROOM * np.percentile(values, [100 - _PERCENTILE, _PERCENTILE])
        low, high = low * (low < -0.1 * high), max(high, 0)
    low, high = (float(f"{each:.2g}") + 0.0 for each in (low, high))
    return (low, high) if low < high else QUANTITIES[quantity].limits
