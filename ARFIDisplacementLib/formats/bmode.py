"""A stored B-mode sweep becomes a linear envelope on its own fan."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core.acquisition import BMode
from ..core.arrays import Floats
from ..core.errors import ArfiError
from . import axes, validation
from .paths import naming
from .recording import Recording
from .sidecar.keys import ORIENTATION_KEYS

GREY_RANGE_DB = 50
_SHARED_WITH_ARFI = ("angle_deg", "angle_column", "angle_unit", "probe_radius_mm")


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
    if is_dukes and own.get("angle_unit") == "rad":
        del own["angle_unit"]  # That is the encoder's unit, and the file's own is degrees.
    own["angle_deg"] = facts.get("bmode_angle_deg", own["angle_deg"])
    own["angle_offset_deg"] = facts.get("bmode_angle_offset_deg", 0)
    oriented = replace(bmode, orientation_known=parent.orientation_known)
    layout = axes.layout(oriented, own, "B-mode ")
    read = layout.arranged(bmode.read)

    middle = read(bmode.shape[0] // 2, [0])
    if np.iscomplexobj(middle):
        raise ArfiError("the B-mode is complex. Store its envelope.")
    scale = facts.get("bmode_scale") or own.get("bmode_scale") or _scale_of(middle)
    if scale == "linear" and _scale_of(middle) == "db":
        raise ArfiError(
            'the B-mode is mostly negative, so it is no amplitude. For dB, set bmode_scale = "db".'
        )

    def read_envelope(plane: int) -> Floats:
        with naming(source):
            values = read(plane, [0])[0].astype(np.float32, copy=False)
        if scale == "linear":
            return values
        decibels = values * (GREY_RANGE_DB / 255) if scale == "grey" else values
        return 10 ** (decibels / 20)

    return BMode(layout.fan, read_envelope), scale


def _scale_of(image: Floats) -> str:
    """Scanners export a display's grey levels, which MATLAB often stores as floats."""
    values = image[np.isfinite(image)]
    if np.sum(values < 0) > values.size / 2:
        return "db"
    return "grey" if values.any() and np.isin(values, np.arange(256)).all() else "linear"
