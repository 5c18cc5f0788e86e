"""The real rotating disk: a rigid body, whose axial displacement is a plane."""

from pathlib import Path

import numpy as np

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib.estimators.run import prepare

_CENTRE_LATERAL_MM, _CENTRE_DEPTH_MM, _RADIUS_MM = -0.8, 22.6, 7.0


def slope_and_rms(path: Path, method: str, model: Path | None = None) -> tuple[float, float]:
    """The slope in µm per lateral mm, and the RMS about the plane in µm, over one frame."""
    acquisition = arfi.read(path)
    assert isinstance(acquisition, arfi.Acquisition)
    reference, tracked = acquisition.read_iq(0, [0, 1])
    estimator = prepare(method, acquisition.sampling, model=model)
    lateral_mm, depth_mm = np.meshgrid(
        acquisition.fan.lateral_mm - _CENTRE_LATERAL_MM,
        acquisition.fan.depth_mm - _CENTRE_DEPTH_MM,
        indexing="ij",
    )
    inside = np.hypot(lateral_mm, depth_mm) < _RADIUS_MM
    measured_um = estimator(reference, tracked).displacement_um[inside]
    terms = np.stack([lateral_mm[inside], depth_mm[inside], np.ones(inside.sum())], axis=1)
    plane = np.linalg.lstsq(terms, measured_um)[0]
    return float(plane[0]), float(np.std(measured_um - terms @ plane))
