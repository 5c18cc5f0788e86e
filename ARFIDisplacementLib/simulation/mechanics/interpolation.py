"""Interpolation as a matrix, to apply to many arrays on one grid."""

import numpy as np

from ...core.arrays import Floats

_ONE_THREAD_MULTIPLICATIONS = 200_000  # OpenBLAS starts its threads at 262,144.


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


def product(rows: Floats, matrix: Floats) -> Floats:
    """`rows @ matrix`, in blocks too small for BLAS's threads, which would compete with ours."""
    flat, matrix = rows.reshape(-1, len(matrix)), np.ascontiguousarray(matrix)
    step = max(1, _ONE_THREAD_MULTIPLICATIONS // matrix.size)
    whole, columns = len(flat) // step * step, matrix.shape[1]
    result = np.empty((len(flat), columns), np.result_type(rows, matrix))
    blocks = flat[:whole].reshape(-1, step, len(matrix))
    np.matmul(blocks, matrix, out=result[:whole].reshape(-1, step, columns))
    np.matmul(flat[whole:], matrix, out=result[whole:])
    return result.reshape(*rows.shape[:-1], columns)
