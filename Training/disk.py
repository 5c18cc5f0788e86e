"""The real rotating disk: a rigid body, whose axial displacement is a plane."""

from pathlib import Path

import numpy as np

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib.core.arrays import Floats, Mask
from ARFIDisplacementLib.core.fan import Fan
from ARFIDisplacementLib.estimators.run import prepare

_CENTRE_LATERAL_MM, _CENTRE_DEPTH_MM, _RADIUS_MM = -0.8, 22.6, 7.0


def slope_and_rms(path: Path, method: str, model: Path | None = None) -> tuple[float, float]:
    """The `plane_fit` of the displacement over one frame."""
    acquisition = arfi.read(path)
    assert isinstance(acquisition, arfi.Acquisition)
    reference, tracked = acquisition.read_iq(0, [0, 1])
    estimator = prepare(method, acquisition.sampling, model=model)
    return plane_fit(estimator(reference, tracked).displacement_um, acquisition.fan)


def inside(fan: Fan) -> Mask:
    """The judged part of the disk, as (line, sample)."""
    across_mm, along_mm = fan.lateral_mm - _CENTRE_LATERAL_MM, fan.depth_mm - _CENTRE_DEPTH_MM
    return np.hypot(across_mm[:, None], along_mm) < _RADIUS_MM


def plane_fit(values_um: Floats, fan: Fan) -> tuple[float, float]:
    """The slope in µm per lateral mm, and the RMS about the plane in µm."""
    is_used = inside(fan) & np.isfinite(values_um)
    terms = np.stack(np.broadcast_arrays(fan.lateral_mm[:, None], fan.depth_mm, 1), -1)[is_used]
    plane = np.linalg.lstsq(terms, values_um[is_used])[0]
    return float(plane[0]), float(np.std(values_um[is_used] - terms @ plane))
