"""Interpolation as a matrix, to apply to many arrays on one grid."""

import numpy as np

from ...core.arrays import Floats


def cubic_weights(grid: Floats, wanted: Floats) -> Floats:
    """(wanted, grid): Lagrange's cubic through the four nearest points of an ascending grid."""
    wanted = np.clip(wanted, grid[0], grid[-1])
    near = np.clip(np.searchsorted(grid, wanted) - 2, 0, len(grid) - 4)[:, None] + np.arange(4)
    weights = np.zeros((len(wanted), len(grid)), np.float32)
    for own in range(4):
        others = grid[np.delete(near, own, axis=1)]
        factors = (wanted[:, None] - others) / (grid[near[:, own, None]] - others)
        weights[np.arange(len(wanted)), near[:, own]] = factors.prod(axis=1)
    return weights
