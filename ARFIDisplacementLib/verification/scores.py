"""How well each method did in the trials."""

from typing import Any

import numpy as np

from ..core.acquisition import Acquisition
from ..core.arrays import Floats
from .accuracy import depth_bands, mean, quantile, rms_um, scale
from .bias import clutter_bias_um, recovery_bias_um, unexplained_um
from .planting import CONTRAST
from .recovery import kept_and_clarity, smallest_lesion_mm
from .trials import Trials

_MIN_DEPTH_SHARE = 0.5  # Of the share that is measured at the best depth.


def score_methods(case: Acquisition, trials: Trials) -> dict[str, Any]:
    """Fields of `Verification`. NaN stands for None."""
    bias_um = clutter_bias_um(trials) + recovery_bias_um(case, trials)
    scores: dict[str, Any] = {"std_um": {}, "within_two_std": {}}
    for method, error_um in trials.error_um.items():
        error_um = error_um + bias_um
        if (seen_um := rms_um(error_um)) > 0:
            error_um *= np.hypot(1, unexplained_um(case, trials, method) / seen_um)
        for name, value in _score(case, trials, method, error_um).items():
            scores.setdefault(name, {})[method] = value
    return scores | {
        "tuned_kernel": trials.tuned_kernel,
        "lesion_contrast": CONTRAST,
        "lesion_sizes_mm": trials.layout.sizes_mm,
        "lesion_depths_mm": trials.layout.depths_mm,
    }


def _score(case: Acquisition, trials: Trials, method: str, error_um: Floats) -> dict[str, Any]:
    layout, bands = trials.layout, depth_bands(case.fan.depth_mm)
    planted = trials.planted[method]
    kept, clarity = kept_and_clarity(planted, error_um, layout, case.fan, case.sampling)
    rows = zip(kept, clarity, strict=True)
    smallest_mm = np.array([smallest_lesion_mm(layout.sizes_mm, *row) for row in rows])
    by_depth_um = np.array([np.sqrt(mean(error_um[..., band] ** 2)) for band in bands])
    score = {
        "error_um": rms_um(error_um),
        "error_um_by_depth": by_depth_um,
        "scale": scale(trials.error_um[method], trials.push_um),
        "contrast_kept": kept,
        "smallest_lesion_mm": quantile(smallest_mm),
        "smallest_lesion_mm_by_depth": smallest_mm,
        "usable_depth_mm": _usable_depth_mm(case, trials, by_depth_um, smallest_mm),
    }
    if (std_um := trials.std_um.get(method)) is not None:
        excess_um = np.abs(error_um) - 2 * std_um
        score["within_two_std"] = mean(np.heaviside(-excess_um, 1))
        score["std_um"] = rms_um(std_um + 0 * error_um)
    return score


def _usable_depth_mm(
    case: Acquisition, trials: Trials, error_um: Floats, smallest_mm: Floats
) -> float:
    """As deep as tissue is measured, with less error than a lesion's contrast, and lesions show."""
    bands, rows_mm = depth_bands(case.fan.depth_mm), np.array(trials.layout.depths_mm)
    shares = np.array([trials.is_measured[..., band].mean() for band in bands])
    pushes_um = np.array([mean(np.abs(trials.push_um[..., band])) for band in bands])
    is_usable = (shares >= _MIN_DEPTH_SHARE * shares.max()) & (error_um < CONTRAST * pushes_um)
    bottoms_mm = np.array([case.fan.depth_mm[band][-1] for band in bands])
    if trials.layout.groups:
        nearest_row = np.abs(bottoms_mm[:, None] - rows_mm).argmin(axis=1)
        is_usable &= np.isfinite(smallest_mm[nearest_row])
    return float(bottoms_mm[is_usable].max()) if is_usable.any() else np.nan
