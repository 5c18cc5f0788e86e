"""Displacement in proportion to compliance, with a fixed course in time and no waves."""

from functools import lru_cache

import numpy as np

from ...core.arrays import Floats
from ..cloud import to_ras
from ..scatterers import Points
from ..sequence import Sequence
from ..tissue import Tissue
from .field import NODE_ELEVATION_MM, NODE_LATERAL_MM, Field

_RISE_MS, _RECOVERY_MS = 0.3, 1.0


def prescribed_field(tissue: Tissue, sequence: Sequence, angle_deg: float) -> Field:
    """The field of the plane at this angle. Stiffer tissue moves less and recovers sooner."""
    scan, recovery_ms = sequence.scan, sequence.recovery_ms or _RECOVERY_MS
    push_mm = scan.push_lateral_mm[:, None]

    def course(time_ms: Floats) -> Floats:
        return (1 - 0.8 * np.exp(-time_ms / _RISE_MS)) * np.exp(-time_ms / recovery_ms)

    @lru_cache(maxsize=1)
    def peak_um_and_pace(offset_mm: float) -> Floats:
        lateral_mm = push_mm + offset_mm + NODE_LATERAL_MM[:, None, None]
        points = Points(lateral_mm, NODE_ELEVATION_MM[:, None, None], scan.depth_mm)
        compliance = tissue.properties(to_ras(points, angle_deg)).compliance
        peak_um = compliance * sequence.push.displacement_um(points, push_mm)
        return np.stack([peak_um, compliance**-0.25], dtype=np.float32)

    highest = float(course(np.linspace(0, 2, 201)).max())

    def field(time_ms: float, offset_mm: float) -> Floats:
        peak_um, pace = peak_um_and_pace(offset_mm)
        return peak_um / highest * course(time_ms * pace) if time_ms >= 0 else 0 * peak_um

    return field
