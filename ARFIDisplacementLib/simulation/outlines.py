"""A tissue's bodies as segments."""

import numpy as np

from ..formats.segmentation import Segment
from .tissue import Tissue


def segments_of(tissue: Tissue, spacing_mm: float) -> list[Segment]:
    """All on one RAS grid that holds them."""
    bodies = [body for body, _ in tissue.bodies.values()]
    low_mm = np.min([np.subtract(body.centre_mm, body.semi_axes_mm) for body in bodies], axis=0)
    high_mm = np.max([np.add(body.centre_mm, body.semi_axes_mm) for body in bodies], axis=0)
    first, last = np.floor(low_mm / spacing_mm), np.ceil(high_mm / spacing_mm)
    axes_mm = [np.arange(a, b + 1) * spacing_mm for a, b in zip(first, last, strict=True)]
    position = np.meshgrid(*axes_mm[::-1], indexing="ij", sparse=True)[::-1]
    ijk_to_ras = np.diag([spacing_mm] * 3 + [1.0])
    ijk_to_ras[:3, 3] = first * spacing_mm
    return [
        Segment(name, body.depth_inside_mm(position) > 0, ijk_to_ras, colour)
        for name, (body, colour) in tissue.bodies.items()
    ]
