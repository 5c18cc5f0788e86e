"""The colours that figures and Slicer's views share. Tables are (256, 3) RGB, from 0 to 1."""

import numpy as np

from .arrays import Floats

Colour = tuple[float, float, float]


def _table(*stops: Colour) -> Floats:
    places = np.linspace(0, len(stops) - 1, 256)
    channels = [np.interp(places, range(len(stops)), channel) for channel in np.transpose(stops)]
    return np.stack(channels, axis=1)


DISPLACEMENT = _table(
    (0.04, 0.02, 0.03),
    (0.33, 0.13, 0.09),
    (0.66, 0.33, 0.14),
    (0.93, 0.62, 0.31),
    (1.00, 0.95, 0.80),
)
"""Copper, with lightness rising steadily: stiff tissue moves least, and is dark."""

DIFFERENCE = _table((0.08, 0.30, 0.95), (0.62, 0.62, 0.62), (0.92, 0.10, 0.10))
"""Blue, grey, red, on a range centred on zero. Red is where the first method reads higher."""

STIFFNESS = _table(
    (0.10, 0.08, 0.40),
    (0.35, 0.15, 0.65),
    (0.78, 0.22, 0.52),
    (0.98, 0.52, 0.22),
    (0.98, 0.95, 0.35),
)
"""Blue to yellow, with lightness rising steadily: stiff tissue is bright."""

QUALITY = _table((0.05, 0.05, 0.35), (0.10, 0.45, 0.75), (0.75, 0.97, 1.00))
GREY = _table((0, 0, 0), (1, 1, 1))

NO_ESTIMATE: Colour = (0.36, 0.58, 0.52)
"""For swept tissue without an estimate, whose dark B-mode would otherwise pass for stiff."""

LESION: Colour = (1.0, 1.0, 0.0)
STIFF_REGION: Colour = (0.6, 1.0, 0.2)
GLAND: Colour = (0.9, 0.9, 0.9)
HEALTHY: Colour = (0.0, 1.0, 1.0)

BMODE_RANGE_DB = (22.0, 64.0)
DISPLACEMENT_RANGE_UM = (0.0, 10.0)
