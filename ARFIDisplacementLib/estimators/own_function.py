"""A user's function as an estimator."""

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.errors import ArfiError
from ..core.sampling import Sampling
from ..core.settings import MethodFunction
from .frame_pairs import Estimate, Estimator


def prepare(function: MethodFunction, sampling: Sampling) -> Estimator:
    """The function gets a copy of one image at a time. A value that is not finite becomes NaN."""

    def on_one_image(reference: Complexes, tracked: Complexes) -> Floats:
        displacement_um = np.asarray(function(reference.copy(), tracked.copy(), sampling))
        if displacement_um.shape != reference.shape or displacement_um.dtype.kind not in "fiu":
            raise ArfiError(
                f"The method {function.__name__} gave {displacement_um.dtype} of shape "
                f"{displacement_um.shape}. It must give real numbers in µm, in the shape of the "
                f"I/Q: {reference.shape}. Pad with NaN where it has no estimate."
            )
        return np.where(np.isfinite(displacement_um), displacement_um, np.nan)

    return lambda reference, tracked: Estimate(np.array([*map(on_one_image, reference, tracked)]))
