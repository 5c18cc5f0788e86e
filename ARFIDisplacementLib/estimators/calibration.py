"""The ensemble network's standard deviation, corrected for the kind of tissue that it is in.

The network sees a few millimetres, and its deviation is right on average over all tissue. So it is
too large where a whole region is smooth, and too small where noise hides a region's texture.
"""

import numpy as np
from scipy.ndimage import uniform_filter

from ..core.arrays import Floats
from ..core.sampling import Sampling

_REGION_MM = 7.0
# The log of the deviation over one sample's scatter: where tissue is smooth, where its texture is
# half hidden, and where that is plain. The changes were fitted on simulated phantoms.
_LOG_DEVIATIONS = -3.0, -2.6, -1.5
_CHANGES = -0.27, 0.18, -0.15


def calibrated(log_deviation: Floats, sampling: Sampling) -> Floats:
    """From the network's output for the first component, as (line, sample)."""
    spacings_mm = sampling.line_spacing_mm or _REGION_MM, sampling.sample_spacing_mm
    regional = uniform_filter(log_deviation, [round(_REGION_MM / mm) for mm in spacings_mm])
    # An edge in smooth tissue is judged by itself.
    return log_deviation + np.interp(np.maximum(log_deviation, regional), _LOG_DEVIATIONS, _CHANGES)
