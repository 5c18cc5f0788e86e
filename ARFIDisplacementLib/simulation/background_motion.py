"""Axial motion that the push did not cause: drift, breathing and pulsation."""

from collections.abc import Callable

import numpy as np

from ..core.arrays import Floats
from ..core.fan import Fan
from .cloud import to_ras
from .scatterers import Points
from .sequence import Sequence

_PUSH_INTERVAL_MS, _TURN_MS = 8.0, 300.0
_BREATH_MS, _TREMOR_MS, _HEARTBEAT_MS = 4000.0, 130.0, 850.0
_SYSTOLE_SIGMA_MS = 60.0
_VESSELS = 3
_HELD_DEPTH_MM = 8.0  # The probe holds back the tissue that it touches.


def background_motion(
    sequence: Sequence, fan: Fan, plane: int, lateral_mm: Floats
) -> Callable[[float], Floats]:
    """From a time in ms to the µm moved since time 0, at one place for each push: (push, sample).

    The pushes follow one another, so each meets another phase of the breath and the heartbeat.
    """
    troubles, pushes = sequence.troubles, len(lateral_mm)
    draws = np.random.default_rng([sequence.seed, 2, plane]).standard_normal(pushes, np.float32)
    drift_um_per_ms = sequence.drift_um_per_ms * 0.5**0.5 * (1 + draws[:, None])
    rng = np.random.default_rng([sequence.seed, 8])
    start_ms = rng.uniform(0, 1e5) + plane * (_TURN_MS + pushes * _PUSH_INTERVAL_MS)
    clock_ms = start_ms + _PUSH_INTERVAL_MS * np.arange(pushes)[:, None]
    free = (1 - 0.5 * np.exp(-fan.depth_mm / _HELD_DEPTH_MM)).astype(np.float32)
    near_vessel = _near_vessels(rng, fan, plane, lateral_mm) if troubles.pulsation_um_per_ms else 0

    def whole_um(at_ms: Floats) -> Floats:
        breath, tremor = 2 * np.pi / _BREATH_MS, 2 * np.pi / _TREMOR_MS
        slow_um = troubles.breathing_um_per_ms / breath * np.sin(breath * at_ms)
        return slow_um + troubles.acceleration_um_per_ms2 / tremor**2 * np.sin(tremor * at_ms)

    def pulse_um(at_ms: Floats) -> Floats:
        sigmas = (at_ms % _HEARTBEAT_MS - _HEARTBEAT_MS / 2) / _SYSTOLE_SIGMA_MS
        return troubles.pulsation_um_per_ms * _SYSTOLE_SIGMA_MS * np.exp(0.5 - 0.5 * sigmas**2)

    def moved_um(time_ms: float) -> Floats:
        whole, pulse = (
            (course(clock_ms + time_ms) - course(clock_ms)).astype(np.float32)
            for course in (whole_um, pulse_um)
        )
        return drift_um_per_ms * time_ms + whole * free + pulse * near_vessel

    return moved_um


def _near_vessels(rng: np.random.Generator, fan: Fan, plane: int, lateral_mm: Floats) -> Floats:
    """1 at a vessel and 0 far away. Each is a short stretch of artery that the sweep crosses."""
    points = Points(lateral_mm[:, None], np.zeros(()), fan.depth_mm)
    position_mm = np.stack(np.broadcast_arrays(*to_ras(points, fan.angle_deg[plane])), axis=-1)
    nearness = np.zeros(position_mm.shape[:2])
    for _ in range(_VESSELS):
        along_mm, depth_mm = (np.array(rng.choice(mm)) for mm in (fan.lateral_mm, fan.depth_mm))
        place = Points(along_mm, np.zeros(()), depth_mm)
        from_centre_mm = position_mm - np.array(to_ras(place, float(rng.choice(fan.angle_deg))))
        direction, sigma_mm = rng.standard_normal(3), rng.uniform(1.5, 3)
        along_mm = from_centre_mm @ direction / np.linalg.norm(direction)
        squared_mm2 = (from_centre_mm**2).sum(axis=-1) - 0.75 * along_mm**2
        nearness = np.maximum(nearness, np.exp(-0.5 * np.minimum(squared_mm2 / sigma_mm**2, 50)))
    return nearness.astype(np.float32)
