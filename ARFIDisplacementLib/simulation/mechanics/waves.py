"""Waves for whole cases: the exact response of uniform tissue, at an effective speed.

Until a wave has passed a beam, the speed that counts is that along its path from the push. After
it, the displacement is set by a growing shell of tissue, from which echoes of the wave return.
This gives the lesions' contrast and the waves' arrival times, but no separate reflected wave.
"""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...core.arrays import Floats
from ...core.errors import ArfiError
from ..beam import Scan
from ..cloud import to_ras
from ..push import Push
from ..scatterers import Points
from ..sequence import Sequence
from ..tissue import Tissue
from .field import NODE_ELEVATION_MM, NODE_LATERAL_MM, Field
from .interpolation import cubic_weights, product
from .uniform import DEPTH_MM, force_strength, uniform_response

# These constants were fitted to the solver's curves up to 2 ms, in 5 spheres and 25 prostates.
# The shell is a sum of three Gaussians, each narrower than the last by the ratio.
_SHELL_WEIGHTS, _RATIO = np.array([4.334, -4.74, 1.406], np.float32), 1.5
_SIGMA_PER_TRAVEL, _SIGMA_LAG_MM, _WIDEST_SIGMA_MM = 0.381, 0.146, 6.0
_PATH_SHARE = 0.466  # of the way to the beam, which the wave travels before the shell grows
_NARROWEST_SIGMA_MM, _FRESNEL_MM = 0.712, 0.41  # A wave feels a wider path the further it goes.
_LOCAL_SIGMA_MM, _DEPTH_STRETCH, _MEAN_POWER = 1.9, 0.949, 0.739
_LATERAL_NODES_MM, _NODE_OF = np.unique(NODE_LATERAL_MM, return_inverse=True)
_CELL_MM, _MARGIN_MM = 0.5, 8.0
_ELEVATION_MM = 1.5 * np.sinh(np.linspace(-2.4, 2.4, 15))
_LOG_SPEEDS = np.linspace(-1.0, 1.0, 21)  # relative to ordinary tissue


def wave_field(tissue: Tissue, sequence: Sequence, angle_deg: float) -> Field:
    """The field of the plane at this angle."""
    scan, push = sequence.scan, sequence.push
    half_mm = scan.lateral_mm[-1] + np.abs([*sequence.off_axis_mm, _MARGIN_MM]).max()
    lateral_mm = _CELL_MM * np.arange(-(half_mm // _CELL_MM) - 1, half_mm // _CELL_MM + 2)
    depth_mm = np.arange(-4, scan.depth_mm[-1] + _MARGIN_MM, _CELL_MM)
    axes = [axis.astype(np.float32) for axis in (lateral_mm, _ELEVATION_MM, depth_mm)]
    points = Points(*np.meshgrid(*axes, indexing="ij", sparse=True))
    log_speed = np.log(tissue.shear_speed_m_s(to_ras(points, angle_deg)) / tissue.speed_m_s)
    if np.abs(log_speed).max() > _LOG_SPEEDS[-1]:
        raise ArfiError(
            f"Shear waves in this {tissue.name} are over 2.7 times as fast or slow as in its "
            'ordinary tissue, which is too much for mechanics="waves". Choose mechanics="solver".'
        )
    to_samples = cubic_weights(depth_mm, scan.depth_mm).T.copy()
    strength = force_strength(push, tissue.speed_m_s, tissue.relaxation_ms)
    shape = replace(push, peak_um=1)
    push_mm, start_ms = scan.push_lateral_mm, float(push.start_times_ms.min())
    middle_ms = float(push.start_times_ms.mean()) + push.duration_ms / 2
    powered = np.exp(_MEAN_POWER * log_speed)
    lateral_weights, elevation_weights, depth_weights = map(_Gaussians, axes)

    @lru_cache(maxsize=32)
    def mean_log_speed(sigma_mm: float, offset_mm: float) -> Floats:
        """Over a Gaussian halfway from each push to its nodes, as (node, push, depth)."""
        sigma_mm = math.sqrt(sigma_mm**2 + _NARROWEST_SIGMA_MM**2 + _FRESNEL_MM * abs(offset_mm))
        halfway_mm = push_mm + (offset_mm + _LATERAL_NODES_MM[:, None]) / 2
        in_plane = elevation_weights(np.zeros(()), sigma_mm) @ powered
        in_plane = product(in_plane, depth_weights(depth_mm, _DEPTH_STRETCH * sigma_mm).T)
        mean = product(lateral_weights(halfway_mm, sigma_mm), in_plane)
        return np.log(mean, out=mean) / _MEAN_POWER

    @lru_cache(maxsize=2)  # The shell stops growing, so the late frames share one.
    def effective_speed(sigma_mm: float, offset_mm: float) -> Floats:
        """Its logarithm, as (lateral node, push, sample)."""
        means = np.stack([mean_log_speed(sigma_mm * _RATIO**n, offset_mm) for n in (1, 0, -1, -2)])
        wider, usual = (
            np.einsum("s,snpz", _SHELL_WEIGHTS, each) for each in (means[:3], means[1:])
        )
        # The shell grows faster where the tissue is stiffer.
        faster = mean_log_speed(_LOCAL_SIGMA_MM, offset_mm) / math.log(_RATIO)
        return product(usual + faster * (wider - usual), to_samples)

    def field(time_ms: float, offset_mm: float) -> Floats:
        if time_ms <= start_ms:
            return np.zeros((5, len(push_mm), scan.samples), np.float32)
        travel_mm = tissue.speed_m_s * (time_ms - middle_ms) - _PATH_SHARE * abs(offset_mm)
        sigma_mm = min(max(_SIGMA_PER_TRAVEL * travel_mm - _SIGMA_LAG_MM, 0), _WIDEST_SIGMA_MM)
        table = _table(shape, tissue.speed_m_s, tissue.relaxation_ms, scan, time_ms, offset_mm)
        return _look_up(strength * table, effective_speed(sigma_mm, offset_mm))

    return field


class _Gaussians:
    """Weights on one grid that sum to 1, as (..., grid), for any centres and width."""

    def __init__(self, grid_mm: Floats) -> None:
        self._grid_mm, self._cell_mm = grid_mm, np.gradient(grid_mm)

    def __call__(self, centres_mm: Floats, sigma_mm: float) -> Floats:
        weights = self._grid_mm - centres_mm.astype(np.float32)[..., None]
        weights *= weights
        weights *= -0.5 / sigma_mm**2
        # The floor keeps out subnormal numbers, which are slow.
        np.exp(np.maximum(weights, -25, out=weights), out=weights)
        weights *= self._cell_mm
        weights *= 1 / np.einsum("...g->...", weights)[..., None]
        return weights


@lru_cache(maxsize=1024)
def _table(
    push: Push, speed_m_s: float, relaxation_ms: float, scan: Scan, time_ms: float, offset_mm: float
) -> Floats:
    """The response of uniform tissue as (node, speed, sample)."""
    nodes_mm = np.column_stack([offset_mm + NODE_LATERAL_MM, NODE_ELEVATION_MM])
    speeds_m_s = speed_m_s * np.exp(_LOG_SPEEDS)
    response = uniform_response(push, speeds_m_s, relaxation_ms, time_ms, nodes_mm)
    at_samples = product(response.astype(np.float32), cubic_weights(DEPTH_MM, scan.depth_mm).T)
    return np.ascontiguousarray(at_samples.transpose(1, 0, 2))


def _look_up(table: Floats, log_speed: Floats) -> Floats:
    """By a parabola through the three nearest speeds. Nodes at one lateral place share a speed."""
    first, step = float(_LOG_SPEEDS[0]), float(_LOG_SPEEDS[1] - _LOG_SPEEDS[0])
    place = np.clip((log_speed - first) / step, 0, len(_LOG_SPEEDS) - 1)
    nearest = np.clip(np.rint(place), 1, len(_LOG_SPEEDS) - 2)
    samples, rest = table.shape[-1], place - nearest
    index = ((nearest - 1) * samples + np.arange(samples, dtype=np.float32)).astype(np.intp)
    at = table[:, 1:-1]
    terms = at, (table[:, 2:] - table[:, :-2]) / 2, (table[:, 2:] + table[:, :-2]) / 2 - at
    moved_um = np.empty((len(table), *log_speed.shape[1:]), np.float32)
    for node, lateral in enumerate(_NODE_OF):
        value, slope, bend = (term[node].take(index[lateral], mode="wrap") for term in terms)
        moved_um[node] = value + rest[lateral] * (slope + rest[lateral] * bend)
    return moved_um
