"""From a plane's frames to clean pairs that any estimator can take.

Cheap phases on coarse cells do the work that needs many frames: finding spoiled frames,
fitting background motion and unwrapping over time. What they find is taken out of the I/Q,
so the chosen estimator runs once for each time that is kept.
"""

from .plane import FramePair, PlaneEnsemble
from .schedule import Schedule

__all__ = ["FramePair", "PlaneEnsemble", "Schedule"]
