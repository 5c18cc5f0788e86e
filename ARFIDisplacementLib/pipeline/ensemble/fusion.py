"""A better estimate in each plane, from the planes on either side of it.

The CNN sees one plane, and three tell noise from structure better. Two Wiener filters follow:

- A plane's departure from the line between its neighbours is removed as far as it is noise.
- What the CNN smoothed away is still in the echoes' phase. It is put back as far as it stands
  out of the noise in all three planes together, which saves small lesions.

The CNN's standard deviation says where the noise is larger. Its level is measured on the data.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.fan import Fan
from ...core.sampling import Sampling
from ...estimators.shift import phasor
from ...executors.threads import in_order
from ...scan_conversion.axis import Axis
from ..storage import Map
from . import FramePair
from .windows import EPSILON, box_mean, lines_across

_DETAIL_MM, _STRUCTURE_MM = 1.0, 2.0
_MAX_DISTANCE_MM = 1.5  # Planes that are farther apart see other tissue.
# How many times the usual power counts as noise still.
_DEPARTURE_MARGIN, _RESIDUAL_MARGIN = 2.0, 3.0
_MEDIAN_OF_SQUARED_NORMAL = 0.455
_MEDIAN_STRIDE = 7  # Neighbouring samples say the same.


class _Plane(NamedTuple):
    """The mean of what was recorded at one angle, each as (line, sample)."""

    displacement_um: Floats
    residual_um: Floats
    std_um: Floats


def measure_residual_um(pair: FramePair, found_um: Floats, sampling: Sampling) -> Floats:
    """The displacement that `found_um` leaves in a pair, smoothed over about a millimetre."""
    left = pair.denoised() * pair.reference.conj() * phasor(-found_um / pair.um_per_rad)
    for _ in range(2):
        left = _window_mean(left, _DETAIL_MM, sampling)
    return left.imag / (np.abs(left) + EPSILON) * pair.um_per_rad


def fuse_planes(
    displacement_um: Map,
    residual_um: Map,
    std_um: Map,
    time: int,
    fan: Fan,
    sampling: Sampling,
    threads: int | None,
) -> None:
    """Filter one time of `displacement_um` in place. A plane needs both its neighbours."""
    axis = Axis.angular(fan.angle_deg)
    radius_mm = fan.probe_radius_mm + fan.depth_mm

    def neighbourhoods() -> Iterator[tuple[int, list[_Plane]]]:
        """Each plane is read before any filtered one is written over it."""
        window: list[_Plane] = []
        for node in range(len(axis.nodes)):
            at = time, axis.node_of == node
            means = (values[at].mean(axis=0) for values in (displacement_um, residual_um, std_um))
            window = [*window[-2:], _Plane(*means)]
            if node >= 2 and axis.bridged[node - 2 : node].all():
                yield node - 1, window

    def fuse(neighbourhood: tuple[int, list[_Plane]]) -> tuple[int, Floats]:
        node, (before, own, after) = neighbourhood
        steps_deg = np.diff(axis.nodes[node - 1 : node + 2])
        is_near = radius_mm * np.radians(steps_deg.max()) <= _MAX_DISTANCE_MM
        share_after = float(steps_deg[0] / steps_deg.sum())
        change_um = _change_um(own, before, after, share_after, sampling)
        return node, np.where(is_near & np.isfinite(change_um), change_um, 0)

    for node, change_um in in_order(fuse, neighbourhoods(), threads):
        displacement_um[time, axis.node_of == node] += change_um


def _change_um(
    own: _Plane, before: _Plane, after: _Plane, share_after: float, sampling: Sampling
) -> Floats:
    share_before = 1 - share_after
    between_um = share_before * before.displacement_um + share_after * after.displacement_um
    departure_um = own.displacement_um - between_um
    own_variance = own.std_um**2
    variance = own_variance + (share_before * before.std_um) ** 2
    variance += (share_after * after.std_um) ** 2 + EPSILON
    noise = _noise_share(departure_um**2 / variance, _DEPARTURE_MARGIN, _STRUCTURE_MM, sampling)

    lost_um = (before.residual_um + own.residual_um + after.residual_um) / 3
    detail = 1 - _noise_share(lost_um**2 / variance, _RESIDUAL_MARGIN, _DETAIL_MM, sampling)
    return detail * lost_um - noise * own_variance / variance * departure_um


def _noise_share(power: Floats, margin: float, window_mm: float, sampling: Sampling) -> Floats:
    """0 to 1. Most of a plane holds no structure, so the median power is that of the noise."""
    is_known = np.isfinite(power)
    if not is_known.any():
        return np.ones_like(power)
    usual = np.median(power[is_known][::_MEDIAN_STRIDE]) / _MEDIAN_OF_SQUARED_NORMAL
    local = _window_mean(np.where(is_known, power, usual), window_mm, sampling)
    return np.minimum(margin * usual / (local + EPSILON), 1)


def _window_mean(values: np.ndarray, size_mm: float, sampling: Sampling) -> np.ndarray:
    lines = lines_across(size_mm, sampling, at_least=1)
    return box_mean(values, lines, size_mm / sampling.sample_spacing_mm)
