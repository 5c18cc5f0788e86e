"""What the data is like, and whether the networks were trained on such data."""

from statistics import mode
from typing import Any

import numpy as np

from ..core.acquisition import Acquisition
from ..core.arrays import Floats
from ..core.settings import Settings
from ..estimators.run import model_sha256
from ..executors.threads import in_order
from ..pipeline.ensemble.schedule import EARLIEST_RECOVERY_MS
from ..pipeline.ensemble.survey import spread_planes
from .accuracy import depth_bands, mean, quantile, ratio_and_error
from .bias import since_rest_ms
from .echoes import has_two_frames_at_rest, snr_db
from .motion import late_frames
from .training_ranges import TRAINING_RANGES
from .trials import Trials

_STRONG_PUSH_QUANTILE = 0.95
_SNR_PLANES = 15
# Standard errors. With larger ones, clean data could seem to lie outside the CNN's training.
_MAX_CLUTTER_ERROR, _MAX_DECORRELATION_ERROR = 0.008, 0.004
_LEAST_CLUTTER = 1e-4

_NO_FRAMES_AT_REST = (
    "The ensemble is too short to tell noise from decorrelation, which takes two frames at rest. "
    "The SNR includes both."
)
_NOISE_HIDES_DECORRELATION = "The echoes are too noisy to show their decorrelation."
_NO_LATE_FRAMES = (
    "The ensemble is too short to tell background motion from the push, which takes a reference "
    f"and a frame from {EARLIEST_RECOVERY_MS:g} ms on. The error leaves that motion out."
)
_CLUTTER_UNKNOWN = (
    "The ensemble is too short, too noisy or moves too little to show clutter. The error leaves "
    "out the bias that clutter causes."
)


def describe_data(case: Acquisition, trials: Trials, threads: int | None) -> dict[str, Any]:
    """Fields of `Verification`. NaN stands for None."""
    time_ms, is_measured = case.time_ms[case.usable], trials.is_measured
    planes, maps_db = _snr_over_sweep(case, trials, threads)
    usual_snr_db = quantile(maps_db)
    decorrelations = np.array([each.decorrelation for each in trials.echoes])
    decorrelation, count = quantile(decorrelations), max(np.isfinite(decorrelations).sum(), 1)
    decorrelation_error = 2 * 10 ** (-usual_snr_db / 10) / np.sqrt(count)
    has_drift = (time_ms < 0).any() and late_frames(time_ms).any()
    clutter, clutter_error = ratio_and_error(np.stack([each.clutter for each in trials.echoes], 1))
    figures = {
        "snr_db": usual_snr_db,
        "decorrelation": max(decorrelation, 0),
        "clutter_db": 10 * np.log10(min(max(clutter, clutter_error, _LEAST_CLUTTER), 1)),
        "clipped_share": mean(np.array([each.clipped_share for each in trials.echoes])),
        "background_um_per_ms": quantile(np.abs(trials.drift_um_per_ms[is_measured])),
        "push_um": quantile(np.abs(trials.push_um), _STRONG_PUSH_QUANTILE),
    }
    notes = []
    if not has_two_frames_at_rest(time_ms):
        notes.append(_NO_FRAMES_AT_REST)
    elif not decorrelation_error < max(_MAX_DECORRELATION_ERROR, decorrelation / 3):
        notes.append(_NOISE_HIDES_DECORRELATION)
        figures["decorrelation"] = np.nan
    if not has_drift:
        notes.append(_NO_LATE_FRAMES)
        figures["background_um_per_ms"] = np.nan
    if not clutter_error < max(_MAX_CLUTTER_ERROR, clutter / 3):
        notes.append(_CLUTTER_UNKNOWN)
        figures["clutter_db"] = np.nan
    ranges = _training_ranges(case, trials)
    bands = depth_bands(case.fan.depth_mm)
    return figures | {
        "notes": notes,
        "measured_share": trials.is_measured.mean(),
        "training_ranges": ranges,
        "inside_training": {
            method: {
                name: None if np.isnan(figures[name]) else bool(low <= figures[name] <= high)
                for name, (low, high) in limits.items()
            }
            for method, limits in ranges.items()
        },
        "depths_mm": [case.fan.depth_mm[band].mean() for band in bands],
        "snr_db_by_depth": [quantile(maps_db[..., band]) for band in bands],
        "planes": planes,
        "snr_db_by_plane": [quantile(plane) for plane in maps_db],
        "processed_planes": trials.blocks.planes.ravel(),
        "processed_correlation": trials.recorded.quality.correlation,
    }


def _snr_over_sweep(
    case: Acquisition, trials: Trials, threads: int | None
) -> tuple[list[int], Floats]:
    """Two frames of a plane are enough for this, so more planes can be sampled."""
    usable = tuple(np.flatnonzero(case.usable)[:2])
    frames = mode([each.quietest for each in trials.echoes if each.quietest] or [usable])
    planes = sorted(spread_planes(case.fan, _SNR_PLANES))
    return planes, np.stack(list(in_order(lambda at: snr_db(case, at, frames), planes, threads)))


def _training_ranges(case: Acquisition, trials: Trials) -> dict[str, dict[str, Floats]]:
    """In this case's units. Those of a network that the user trained are not known."""
    result, wavelength_um = trials.recorded, 1e3 * case.sampling.wavelength_mm
    converted = {
        "push_wavelengths": ("push_um", wavelength_um),
        "background_wavelengths": (
            "background_um_per_ms",
            wavelength_um / abs(since_rest_ms(case, result.time_ms)),
        ),
    }
    ranges: dict[str, dict[str, Floats]] = {}
    for method, digest in result.provenance.model_sha256.items():
        if method in TRAINING_RANGES and model_sha256(Settings(method))[method] == digest:
            for stated, limits in TRAINING_RANGES[method].items():
                name, factor = converted.get(stated, (stated, 1))
                ranges.setdefault(method, {})[name] = np.multiply(limits, factor)
    return ranges
