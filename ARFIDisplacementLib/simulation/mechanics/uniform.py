"""The exact response of uniform Kelvin-Voigt tissue to the push.

With `u'' = c² (1 + τ d/dt) ∇²u + f`, each spatial frequency k is a damped oscillator. Their sum
over k gives the displacement. Speeds in m/s are also in mm/ms.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...core.arrays import Floats
from ..push import REFERENCE_TIME_MS, Push

DEPTH_MM = np.arange(0, 80, 0.25)
_DIRECTIONS = 24
_GONE_MM = 200.0  # A wave that has travelled this far has left nothing behind.
_HIGHEST_DEPTH_RAD_PER_MM = 1.6
_FORCE_DEPTH_MM = np.arange(-10, 90, 0.5)


def uniform_response(
    push: Push, speed_m_s: Floats, relaxation_ms: float, time_ms: float, points_mm: Floats
) -> Floats:
    """The displacement under a force of unit strength, as (speed, point, depth).

    `points_mm` has rows of lateral position and elevation. The depths are `DEPTH_MM`.
    """
    # The sum over k repeats in space. The period keeps the repeated pushes' waves away.
    travel_mm = speed_m_s * max(time_ms, 0)
    period_mm = 110 + 1.5 * min(float(travel_mm.max()), _GONE_MM)
    step = 2 * np.pi / period_mm
    sigma_mm = np.array(push.force_sigmas_mm)
    radial = np.arange(0.25 * step, 4 / sigma_mm.min(), 0.5 * step)
    axial = np.arange(0.5 * step, _HIGHEST_DEPTH_RAD_PER_MM, step)

    turn = (np.arange(_DIRECTIONS) + 0.5) * np.pi / 2 / _DIRECTIONS
    kx, ky = radial[:, None] * np.cos(turn), radial[:, None] * np.sin(turn)
    spectrum = np.exp(-0.5 * ((kx * sigma_mm[0]) ** 2 + (ky * sigma_mm[1]) ** 2))
    x, y = points_mm.T[..., None, None]
    across = (spectrum * np.cos(kx * x) * np.cos(ky * y)).mean(axis=-1)
    across *= sigma_mm.prod() * radial * 0.5 * step

    profiles = push.force_profiles(_FORCE_DEPTH_MM) * np.gradient(_FORCE_DEPTH_MM)
    along = (
        np.einsum("fz,zk", profiles, np.exp(-1j * np.outer(_FORCE_DEPTH_MM, axial))) * step / np.pi
    )
    to_depth = (along[..., None] * np.exp(1j * np.outer(axial, DEPTH_MM))).real

    # The oscillator depends only on c k, so one curve serves all speeds.
    rad_per_ms = np.multiply.outer(speed_m_s, np.hypot(radial[:, None], axial))
    roots = np.linspace(np.sqrt(rad_per_ms.min()), np.sqrt(rad_per_ms.max()), 2000)
    nearest = np.rint((np.sqrt(rad_per_ms) - roots[0]) / (roots[1] - roots[0])).astype(np.intp)
    total = np.zeros((len(speed_m_s), len(points_mm), len(DEPTH_MM)))
    for start_ms, depths in zip(push.start_times_ms, to_depth, strict=True):
        on, off = (
            _step_response(roots**2, relaxation_ms, time_ms - at_ms)
            for at_ms in (start_ms, start_ms + push.duration_ms)
        )
        total += across @ (on - off)[nearest] @ depths
    return total * (travel_mm < _GONE_MM)[:, None, None]


def _step_response(rad_per_ms: Floats, relaxation_ms: float, time_ms: float) -> Floats:
    """Of `u'' + ω² τ u' + ω² u = 1`, from rest at time 0."""
    time_ms = max(time_ms, 0)
    decay = rad_per_ms**2 * relaxation_ms / 2
    split = np.sqrt(decay**2 - rad_per_ms**2 + 1e-12j)
    slow, fast = split - decay, -split - decay
    left = (slow * np.exp(fast * time_ms) - fast * np.exp(slow * time_ms)) / (2 * split)
    return (1 - left.real) / rad_per_ms**2


def force_strength(push: Push, speed_m_s: float, relaxation_ms: float) -> float:
    """The force, in µm/ms², that moves this tissue by `push.peak_um` at the reference time."""
    return push.peak_um / _unit_peak(replace(push, peak_um=1), speed_m_s, relaxation_ms)


@lru_cache(maxsize=16)
def _unit_peak(push: Push, speed_m_s: float, relaxation_ms: float) -> float:
    speeds, axis = np.array([speed_m_s]), np.zeros((1, 2))
    return float(uniform_response(push, speeds, relaxation_ms, REFERENCE_TIME_MS, axis).max())
