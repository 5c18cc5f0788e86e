"""The courses in time that a case shows, and those that it may hold without showing them.

Each is a column of a matrix of (frame, term). That matrix times its transpose is a covariance.
"""

import numpy as np

from ...core.arrays import Floats, Mask

_CHANCE_MARGIN = 1.2
_TERMS_JUDGED, _MIN_POWER_OVER_NOISE = 3, 3.0
_PACES, _PACE_SHARE = (0.6, 0.8, 1.25, 1.6), 0.1
_BEND_SHARE, _BEND_LOG_TIME = 0.05, 1.5
_PUSH_MS = 0.05  # Added to each time, so that time 0 has a logarithm.


def shown_um(
    signal_um2: Floats, anchored: Floats, time_ms: Floats, is_tracked: Mask, mean_noise_um: float
) -> Floats:
    """What stands out of the noise in this covariance, the strongest term first.

    `anchored` takes out of a curve what is no response. Noise is white only before that, so the
    signal is told from it there. Curves that are rougher than any signal are left out, since they
    hold most of the noise.
    """
    visible = np.linalg.pinv(anchored, 1e-6) @ anchored
    smoothest_first = _smooth_curves(time_ms[is_tracked], 1.0)[1]
    space = np.linalg.qr(visible[:, is_tracked] @ smoothest_first)[0]
    space = space[:, : max(round(np.trace(visible)), 1)]
    covariance = space.T @ (signal_um2 + signal_um2.T) / 2 @ space
    power_um2 = (_significant(covariance)[:, :_TERMS_JUDGED] ** 2).mean(axis=1)
    count = int(np.cumsum(power_um2 - _MIN_POWER_OVER_NOISE * mean_noise_um**2).argmax()) + 1
    return anchored @ space[:, :count] @ _significant(covariance[:count, :count])


def likely_um(usual_um: Floats, time_ms: Floats, is_tracked: Mask) -> Floats:
    """What noise may hide, or a lesion in another plane may have, given the usual curve.

    Stiffer tissue goes through that curve sooner. Waves from other depths bend it a little. A
    trace of each frame completes the terms.
    """
    after_ms, usual_um = time_ms[is_tracked], usual_um[is_tracked]
    paced_um = [np.interp(pace * after_ms, after_ms, usual_um) for pace in _PACES]
    sizes, bends = _smooth_curves(after_ms, _BEND_LOG_TIME)
    terms_um = [
        _PACE_SHARE * np.transpose(paced_um),
        _BEND_SHARE * usual_um[:, None] * bends * sizes,
        np.diag(1e-3 * (np.abs(usual_um).max() + 1) / (1 + after_ms)),
    ]
    return np.eye(len(time_ms))[:, is_tracked] @ np.hstack(terms_um)


def smooth_correlation(since_ms: Floats, log_time: float) -> Floats:
    """Between positive times, for a Matérn process in the log of time with this length."""
    apart = np.log(since_ms) / log_time
    apart = np.abs(apart - apart[:, None])
    return (1 + apart) * np.exp(-apart)


def _smooth_curves(after_ms: Floats, log_time: float) -> tuple[Floats, Floats]:
    """The sizes and modes of that process, the smoothest first."""
    values, vectors = np.linalg.eigh(smooth_correlation(after_ms + _PUSH_MS, log_time))
    return np.sqrt(np.maximum(values[::-1], 0)), vectors[:, ::-1]


def _significant(covariance: Floats) -> Floats:
    """Its square root. Negative eigenvalues show how large chance makes them."""
    values, vectors = np.linalg.eigh(covariance)
    sizes = np.sqrt(np.maximum(values + _CHANCE_MARGIN * min(values[0], 0), 0))
    return (vectors * sizes)[:, ::-1]
