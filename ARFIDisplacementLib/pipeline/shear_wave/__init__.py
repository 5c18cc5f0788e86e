"""Shear-wave speed, from the beams beside each push.

`tracks` picks the beams, `motion` follows them, `drift` removes background motion, `timing` finds
the wave, `delays` measures how long it takes from beam to beam, and `speed_map` fits one image to
all those delays.
"""

from .run import WaveSetup, with_shear_waves

__all__ = ["WaveSetup", "with_shear_waves"]
