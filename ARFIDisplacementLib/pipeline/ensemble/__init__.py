"""From a plane's frames to clean pairs that any estimator can take.

Phases on coarse cells do the work that needs many frames. What they find is taken out of the
I/Q, so the chosen estimator runs once for each time that is kept.

- `schedule` and `survey` decide which frames serve which purpose, in all planes.
- `inspection` finds a plane's usable frames and samples, and the cause of each that is not.
- `motion` fits the background motion to the `path` of the usable cells.
- `plane` makes the pairs, and `tracking` runs the estimators on them.
- `averaging` and `fusion` lower the noise, from neighbouring times and planes.
"""

from .plane import FramePair, PlaneEnsemble
from .schedule import Schedule

__all__ = ["FramePair", "PlaneEnsemble", "Schedule"]
