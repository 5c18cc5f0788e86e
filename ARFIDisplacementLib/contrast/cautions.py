"""When a CNR does not mean what it seems to."""

from collections.abc import Iterable, Mapping

import numpy as np

from ..core.quantities import CORRECTED, DISPLACEMENT, NORMALIZED
from ..core.region import Region
from .statistics import Contrast

# Near the probe the push gains several percent with each mm, so 2 mm can pass for a faint lesion.
MAX_DEPTH_DIFFERENCE_MM = 2.0
_LOW_WHERE_STIFF = (DISPLACEMENT, CORRECTED, NORMALIZED, "peak")
SOFTER = "The lesion moves more than its background, so its CNR is not that of a stiff region."


def depth_mm(region: Region, probe_radius_mm: float) -> float:
    """The mean distance of a region's voxels from the probe's surface."""
    right_mm, anterior_mm, _ = region.points_ras.T
    return float(np.hypot(right_mm, anterior_mm).mean() - probe_radius_mm)


def is_softer(measured: Iterable[Mapping[str, Contrast]]) -> bool:
    """Whether the lesion moves more than its background in any of these quantities.

    The methods are averaged, so that a lesion counts for all of them or for none.
    """
    return any(sum(each.contrast for each in by_method.values()) > 0 for by_method in measured)


def caution_about(
    depths_mm: tuple[float, float] | None, softer: bool, quantity: str = DISPLACEMENT
) -> str:
    """What a reader must know beside the number, or nothing.

    Examples
    --------
    >>> caution_about((10.0, 11.0), softer=False)
    ''
    >>> caution_about((6.0, 19.0), softer=False)[:51]
    'The background lies 13.0 mm deeper than the lesion,'
    """
    cautions = [SOFTER] * (softer and quantity in _LOW_WHERE_STIFF)
    if depths_mm and abs(deeper_mm := depths_mm[1] - depths_mm[0]) > MAX_DEPTH_DIFFERENCE_MM:
        way = "deeper" if deeper_mm > 0 else "shallower"
        advice = "Use the mirror image" + ", or read the corrected CNR" * (quantity == DISPLACEMENT)
        cautions.append(
            f"The background lies {abs(deeper_mm):.1f} mm {way} than the lesion, and the push "
            f"changes with depth. {advice}."
        )
    return " ".join(cautions)
