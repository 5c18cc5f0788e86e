"""The wave equation in 3-D, by finite differences: `u'' = div(c² grad(u + τ u')) + f`.

This is a Kelvin-Voigt solid of uniform density, for the axial displacement alone. Its viscosity
is τ times its shear modulus. Waves reflect and refract wherever the speed c changes.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ...core.arrays import Floats
from ...executors.threads import in_order
from ..cloud import to_ras
from ..push import Push
from ..scatterers import Points
from ..sequence import Sequence
from ..tissue import Tissue
from .field import ELEVATION_STEP_MM, NODE_ELEVATION_MM, NODE_LATERAL_MM, Field
from .interpolation import cubic_weights, product
from .uniform import force_strength

_CELL_MM = (0.3, 0.3, 0.5)
_GROWTH, _BORDER_MM = 1.2, 22.0
_DAMPING_PER_MM = 0.35


def solved_field(tissue: Tissue, sequence: Sequence, angle_deg: float) -> Field:
    """The field of the plane at this angle. The equation is solved once for each push."""
    scan = sequence.scan
    reach_mm = float(np.abs([*sequence.off_axis_mm, 3]).max()) + 0.6
    spans_mm = (-reach_mm, reach_mm), (-1.5, 1.5), (0, float(scan.depth_mm[-1]))
    axes_mm = [grid_axis(*span, cell) for span, cell in zip(spans_mm, _CELL_MM, strict=True)]
    x, y, z = np.meshgrid(*axes_mm, indexing="ij", sparse=True)
    strength = force_strength(sequence.push, tissue.speed_m_s, tissue.relaxation_ms)
    to_heights = cubic_weights(axes_mm[1], ELEVATION_STEP_MM * np.arange(-1, 2))
    to_samples = cubic_weights(axes_mm[2], scan.depth_mm).T
    heights = np.rint(NODE_ELEVATION_MM / ELEVATION_STEP_MM).astype(int) + 1
    recorded_ms = tuple(sorted(sequence.time_ms.tolist()))

    @lru_cache(maxsize=2)
    def solved(times_ms: tuple[float, ...]) -> Floats:
        def one_push(push_mm: float) -> Floats:
            speed_m_s = tissue.shear_speed_m_s(to_ras(Points(x + push_mm, y, z), angle_deg))
            return solve(
                axes_mm,
                speed_m_s,
                tissue.relaxation_ms,
                sequence.push,
                times_ms,
                lambda u: strength * to_heights @ u,
            )

        return np.stack(list(in_order(one_push, scan.push_lateral_mm.tolist())), axis=1)

    def field(time_ms: float, offset_mm: float) -> Floats:
        times_ms = recorded_ms if time_ms in recorded_ms else (time_ms,)
        near_plane_um = solved(times_ms)[times_ms.index(time_ms)]
        to_nodes = cubic_weights(axes_mm[0], offset_mm + NODE_LATERAL_MM)
        return product(
            np.einsum("nx,pxnz->npz", to_nodes, near_plane_um[:, :, heights]), to_samples
        )

    return field


def grid_axis(low_mm: float, high_mm: float, cell_mm: float) -> Floats:
    """Even cells over the span, then a border of growing cells in which the waves are absorbed."""
    even_mm = np.arange(np.floor(low_mm / cell_mm), np.ceil(high_mm / cell_mm) + 1) * cell_mm
    border_mm = np.cumsum(cell_mm * _GROWTH ** np.arange(1, 40))
    border_mm = border_mm[: np.searchsorted(border_mm, _BORDER_MM) + 1]
    return np.concatenate([even_mm[0] - border_mm[::-1], even_mm, even_mm[-1] + border_mm])


def solve(
    axes_mm: list[Floats],
    speed_m_s: Floats,
    relaxation_ms: float,
    push: Push,
    times_ms: tuple[float, ...],
    record: Callable[[Floats], Floats],
) -> Floats:
    """`record(displacement)` at each of the ascending times, under a force of unit strength.

    The grid is (lateral, elevation, depth), with the push on the depth axis.
    """
    grid = np.meshgrid(*axes_mm, indexing="ij", sparse=True)
    stiffness = np.broadcast_to(speed_m_s**2, [len(axis) for axis in axes_mm]).astype(np.float32)
    highest = 2 * float(speed_m_s.max()) * np.sqrt(sum(np.diff(a).min() ** -2 for a in axes_mm))
    step_ms = 0.95 * (float(np.hypot(relaxation_ms, 2 / highest)) - relaxation_ms)  # Stability.
    divergence = _divergence(axes_mm, stiffness, step_ms)
    kept = np.exp(-step_ms * np.sqrt(stiffness) * _damping_per_mm(grid)).astype(np.float32)
    sigma_x, sigma_y = push.force_sigmas_mm
    across = np.exp(-0.5 * ((grid[0] / sigma_x) ** 2 + (grid[1] / sigma_y) ** 2))
    across = np.where(across > 1e-6, across, 0)
    profiles, starts_ms = push.force_profiles(axes_mm[2]), push.start_times_ms

    # A tiny uneven start keeps subnormal numbers, which are slow, out of the quiet cells.
    u = 1e-15 * np.random.default_rng(0).random(stiffness.shape, np.float32)
    velocity = np.zeros_like(u)
    now_ms, records = float(starts_ms.min()) - step_ms, []
    for time_ms in times_ms:
        while now_ms < time_ms:
            velocity += divergence(u + relaxation_ms * velocity)
            begun = np.clip(now_ms + step_ms / 2 - starts_ms, 0, push.duration_ms)
            on_ms = begun - np.clip(now_ms - step_ms / 2 - starts_ms, 0, push.duration_ms)
            if on_ms.any():
                velocity += across * (on_ms @ profiles)
            velocity *= kept
            u += step_ms * velocity
            now_ms += step_ms
        records.append(record(u - (now_ms - time_ms) * velocity))
    return np.stack(records)


def _divergence(
    axes_mm: list[Floats], stiffness: Floats, step_ms: float
) -> Callable[[Floats], Floats]:
    """`step_ms * div(stiffness grad w)` by finite volumes, on flat arrays for speed."""
    widths_mm = np.meshgrid(*map(np.gradient, axes_mm), indexing="ij", sparse=True)
    gaps_mm = np.meshgrid(*(np.diff(a, append=np.inf) for a in axes_mm), indexing="ij", sparse=True)
    volume_mm3 = widths_mm[0] * widths_mm[1] * widths_mm[2]
    faces = []
    for axis, stride in enumerate(np.array(stiffness.strides) // stiffness.itemsize):
        between = 2 / (1 / stiffness + 1 / np.roll(stiffness, -1, axis))
        conductance = between * volume_mm3 / widths_mm[axis] / gaps_mm[axis]
        faces.append((stride, conductance.astype(np.float32).ravel()[:-stride]))
    scale = (step_ms / volume_mm3).astype(np.float32)
    total, scratch = np.empty((2, stiffness.size), np.float32)

    def divergence(w: Floats) -> Floats:
        flat = w.ravel()
        total.fill(0)
        for stride, conductance in faces:
            flux = np.subtract(flat[stride:], flat[:-stride], out=scratch[:-stride])
            flux *= conductance
            total[:-stride] += flux
            total[stride:] -= flux
        return np.multiply(total, scale.ravel(), out=total).reshape(w.shape)

    return divergence


def _damping_per_mm(grid: tuple[Floats, ...]) -> Floats:
    """It rises from nothing, a third of the way into the border, to the grid's faces."""
    reach_mm = _BORDER_MM * 2 / 3
    to_face_mm = [np.minimum(axis - axis.min(), axis.max() - axis) for axis in grid]
    x, y, z = (np.clip(1 - each / reach_mm, 0, 1) ** 2 for each in to_face_mm)
    return _DAMPING_PER_MM * (x + y + z)
