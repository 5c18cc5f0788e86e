"""A stored B-mode sweep becomes a linear envelope on its own fan."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core.acquisition import BMode
from ..core.arrays import Floats
from ..core.errors import ArfiError
from . import axes, validation
from .recording import Recording
from .sidecar.keys import ORIENTATION_KEYS, lines

GREY_RANGE_DB = 50
_SHARED_WITH_ARFI = (
    "angle_deg",
    "angle_column",
    "angle_unit",
    "counts_per_turn",
    "probe_radius_mm",
)
# The brightest value of a picture in dB above its black level, whose range is 20 to 100 dB.
_DB_PEAK = 20, 100


def assemble_bmode(
    bmode: Recording, parent: Recording, facts: dict[str, Any], source: Path
) -> tuple[BMode, str]:
    """The sweep, and the scale that its values were taken to be on.

    `facts` belong to `parent`, which is the ARFI recording or else the B-mode itself.
    """
    validation.check_size(bmode.shape)
    own = {key: facts[key] for key in (*_SHARED_WITH_ARFI, *ORIENTATION_KEYS) if key in facts}
    own = dict(facts) if bmode is parent else own | dict(bmode.stated)
    is_dukes = bmode is not parent and "bmode" in facts and "bmode_angle_deg" not in facts
    if is_dukes:  # Its own angles are in degrees, whatever the encoder's unit is.
        own.pop("counts_per_turn", None)
        if own.get("angle_unit") == "rad":
            del own["angle_unit"]
    own["angle_deg"] = facts.get("bmode_angle_deg", own["angle_deg"])
    own["angle_offset_deg"] = facts.get("bmode_angle_offset_deg", 0)
    oriented = replace(bmode, orientation_known=parent.orientation_known)
    layout = axes.layout(oriented, own, "B-mode ")
    read = layout.arranged(bmode.read, source)

    middle = read(bmode.shape[0] // 2, [0])
    if np.iscomplexobj(middle):
        raise ArfiError("the B-mode is complex. Store its envelope.")
    scale = facts.get("bmode_scale") or own.get("bmode_scale") or _scale_of(middle)
    if scale == "linear" and _is_mostly_negative(middle):
        raise ArfiError(
            'the B-mode is mostly negative, so it is no amplitude. For dB, set bmode_scale = "db".'
        )

    def read_envelope(plane: int) -> Floats:
        values = read(plane, [0])[0].astype(np.float32, copy=False)
        if scale == "linear":
            return values
        decibels = values * (GREY_RANGE_DB / 255) if scale == "grey" else values
        return 10 ** (decibels / 20)

    return BMode(layout.fan, read_envelope), scale


def _is_mostly_negative(image: Floats) -> bool:
    return bool(np.sum(image < 0) > np.isfinite(image).sum() / 2)


def _scale_of(image: Floats) -> str:
    """Scanners export a display's grey levels, which MATLAB often stores as floats."""
    if _is_mostly_negative(image):
        return "db"
    values = image[np.isfinite(image) & (image != 0)]
    if not values.size:
        return "linear"
    peak, is_grey = values.max(), np.isin(values, np.arange(256)).all()
    # The amplitude of speckle has its median under a third of its peak. Its logarithm does not.
    is_compressed = 0.45 * peak < np.median(values) < 0.99 * peak
    if is_compressed and not is_grey and _DB_PEAK[0] <= peak <= 1.5 * _DB_PEAK[1]:
        return "db"
    if _DB_PEAK[0] <= peak <= _DB_PEAK[1]:
        raise ArfiError(
            f"the B-mode reaches {peak:.3g}, which could be dB, grey levels or amplitude. "
            f"State which:\n{lines(['bmode_scale'])}"
        )
    return "grey" if is_grey else "linear"
