"""The table of quantities: what a map can hold, and how it is named and drawn."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from . import colours
from .arrays import Floats
from .causes import Cause


@dataclass(frozen=True, eq=False)
class Quantity:
    """One kind of map.

    Attributes
    ----------
    name : str
        The start of its files' names.
    title, unit : str
        For legends and tables.
    limits : tuple of float
        The values at the ends of its colour scale.
    palette : ndarray, shape (colour, 3)
        RGB from 0 to 1.
    describes_tissue : bool
        Whether reports and cohorts measure it without being asked.
    is_shared : bool
        Whether one map serves all methods.
    is_stiffness : bool
        Whether it is absolute, and higher in stiffer tissue. Its tables also give the ratio.
    labels : tuple of str
        For a map of codes, the meaning of each. Codes are never interpolated or averaged.
    step : float
        Files hold multiples of this. It is a power of 2, so that the values' last bits are 0.
    """

    name: str
    title: str
    unit: str
    limits: tuple[float, float]
    palette: Floats
    describes_tissue: bool = False
    is_shared: bool = False
    is_stiffness: bool = False
    labels: tuple[str, ...] = ()
    step: float = 2**-11

    @property
    def title_with_unit(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title

    def round_in_place(self, values: Floats) -> None:
        """To whole steps, which compress well. NaN stays NaN."""
        values *= 1 / self.step
        np.rint(values, out=values)
        values *= self.step


_COPPER, _BLUE, _STIFF = colours.DISPLACEMENT, colours.QUALITY, colours.STIFFNESS
_RANGE_UM = colours.DISPLACEMENT_RANGE_UM

QUANTITIES = {
    quantity.name: quantity
    for quantity in [
        Quantity("displacement", "Displacement", "µm", _RANGE_UM, _COPPER, describes_tissue=True),
        Quantity("difference", "Difference", "µm", (-2.0, 2.0), colours.DIFFERENCE, is_shared=True),
        Quantity(
            "corrected", "Corrected displacement", "", (0.4, 1.4), _COPPER, describes_tissue=True
        ),
        Quantity("normalized", "Normalized", "", (0.0, 2.0), _COPPER, describes_tissue=True),
        Quantity("peak", "Peak", "µm", _RANGE_UM, _COPPER, describes_tissue=True),
        Quantity("time_to_peak", "Time to peak", "ms", (0.0, 2.0), _BLUE, describes_tissue=True),
        Quantity(
            "shear_wave_speed",
            "Shear-wave speed",
            "m/s",
            (0.0, 8.0),
            _STIFF,
            describes_tissue=True,
            is_shared=True,
            is_stiffness=True,
        ),
        Quantity(
            "youngs_modulus",
            "Young's modulus",
            "kPa",
            (0.0, 200.0),
            _STIFF,
            is_shared=True,
            is_stiffness=True,
        ),
        Quantity("shear_wave_quality", "Shear-wave quality", "", (0.0, 1.0), _BLUE, is_shared=True),
        Quantity("std", "Standard deviation", "µm", (0.0, 2.0), _BLUE),
        Quantity("correlation", "Correlation", "", (0.8, 1.0), _BLUE, is_shared=True, step=2**-14),
        Quantity("confidence", "Confidence", "", (0.0, 1.0), _BLUE, is_shared=True),
        Quantity(
            "cause",
            "Why there is no estimate",
            "",
            (0, len(Cause) - 1),
            np.array([cause.colour for cause in Cause]),
            labels=tuple(cause.title for cause in Cause),
        ),
        Quantity(
            "bmode",
            "B-mode",
            "dB",
            colours.BMODE_RANGE_DB,
            colours.GREY,
            is_shared=True,
            step=2**-6,
        ),
    ]
}
DISPLACEMENT, CORRECTED, NORMALIZED = "displacement", "corrected", "normalized"


class MapKey(NamedTuple):
    """Which map: a quantity's name, and the method that made it, if it belongs to one."""

    quantity: str
    method: str = ""

    @property
    def name(self) -> str:
        """What users call the map, and the stem of its file, such as "displacement_cnn"."""
        return "_".join(filter(None, self))


BMODE, DIFFERENCE, CAUSE = MapKey("bmode"), MapKey("difference"), MapKey("cause")
CORRELATION, CONFIDENCE = MapKey("correlation"), MapKey("confidence")
SHEAR_WAVE_SPEED, SHEAR_WAVE_QUALITY = MapKey("shear_wave_speed"), MapKey("shear_wave_quality")
YOUNGS_MODULUS = MapKey("youngs_modulus")
