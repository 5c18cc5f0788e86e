"""What every model of the mechanics gives: the displacement across a tracking beam."""

from collections.abc import Callable

import numpy as np

from ...core.arrays import Floats

LATERAL_STEP_MM, ELEVATION_STEP_MM = 0.3, 0.6
NODE_LATERAL_MM = LATERAL_STEP_MM * np.array([0, -1, 1, 0, 0])
NODE_ELEVATION_MM = ELEVATION_STEP_MM * np.array([0, 0, 0, -1, 1])

Field = Callable[[float, float], Floats]
"""From a time in ms and a distance from the push's axis in mm, to µm as (node, push, sample).

The five nodes lie in a cross around that distance, and fix a parabola in each direction.
"""


def across_beam(nodes_um: Floats) -> Floats:
    """The coefficients of x, x², y and y², where x is lateral and y elevation in mm."""
    centre, left, right, below, above = nodes_um
    return np.stack(
        [
            (right - left) / (2 * LATERAL_STEP_MM),
            (right + left - 2 * centre) / (2 * LATERAL_STEP_MM**2),
            (above - below) / (2 * ELEVATION_STEP_MM),
            (above + below - 2 * centre) / (2 * ELEVATION_STEP_MM**2),
        ]
    )


def on_lines(nodes_um: Floats, line_offset_mm: Floats) -> Floats:
    """The displacement on lines this far from the middle node, as (push, line, sample)."""
    if not line_offset_mm.any():
        return nodes_um[0][:, None]
    slope, curvature = across_beam(nodes_um)[:2, :, None]
    x = line_offset_mm.astype(np.float32)[:, None]
    return nodes_um[0][:, None] + x * (slope + x * curvature)
