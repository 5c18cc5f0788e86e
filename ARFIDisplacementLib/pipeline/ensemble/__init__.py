"""From a plane's frames to clean pairs, or to components, that an estimator can take.

Phases on coarse cells do the work that needs many frames. What they find is taken out of the
I/Q, so an estimator runs once for each time that is kept, or for each component.

- `schedule` and `survey` decide which frames serve which purpose, in all planes.
- `inspection` finds a plane's usable frames and samples, and the cause of each that is not.
- `motion` fits the background motion to the `path` of the usable cells. `continuity`, `recovery`
  and `tail` tell it from the push where the frames at rest are too few.
- `plane` makes the pairs, and `tracking` runs the estimators on them.
- `time_basis` and `push_profile` are fitted to the `moments` of a few planes, by way of `curves`.
- `aligning` and `projection` sum all frames into a few components. `whole` runs the CNN on those,
  with each plane's `neighbours`, and masks the `dark_regions` that they rule out.
- `matching` gives Loupas the `edge_width` of another method.
"""

from .plane import FramePair, PlaneEnsemble
from .schedule import Schedule

__all__ = ["FramePair", "PlaneEnsemble", "Schedule"]
