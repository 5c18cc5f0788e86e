"""Results painted by formula, under a focal gain, and ellipsoids to outline them with."""

import numpy as np

from ARFIDisplacementLib import Result, Settings
from ARFIDisplacementLib.core.fan import Fan
from ARFIDisplacementLib.core.quantities import MapKey
from ARFIDisplacementLib.core.region import Segment
from ARFIDisplacementLib.result import PlaneQuality, Provenance


def focal_gain_um(depth_mm):
    return 2 + 7 * np.exp(-(((depth_mm - 18) / 11) ** 2))


def within(points_ras, centre_ras, semi_axes_mm):
    return np.linalg.norm((points_ras - centre_ras) / semi_axes_mm, axis=-1) < 1


def painted_result(relative=lambda points: 1, noise_um=0.2, known=True, angle_deg=None):
    """`relative(points_ras)` is the displacement over that of ordinary tissue."""
    angle_deg = np.linspace(-45, 45, 46) if angle_deg is None else np.array(angle_deg, float)
    fan = Fan(angle_deg, np.linspace(-12, 12, 49), np.linspace(0, 30, 76), 10.0, known)
    angle, superior, depth = np.meshgrid(
        np.radians(angle_deg), fan.lateral_mm, fan.depth_mm, indexing="ij"
    )
    points = np.stack([(10 + depth) * np.sin(angle), (10 + depth) * np.cos(angle), superior], -1)
    noise = np.random.default_rng(1).normal(0, noise_um, fan.shape)
    maps = {
        MapKey("displacement", "cnn"): np.float32([focal_gain_um(depth) * relative(points) + noise])
    }
    quality = PlaneQuality(*np.ones((3, len(angle_deg))), np.zeros(len(angle_deg), int))
    return Result(
        fan, None, np.array([0.5]), 0.5, maps, quality, Settings(spacing_mm=0.5), Provenance()
    )


def ellipsoid(name, centre_ras, semi_axes_mm, turn_deg=0):
    """`turn_deg` turns it about the probe, towards the right."""
    ijk_to_ras = np.diag([0.5, 0.5, 0.5, 1])
    ijk_to_ras[:3, 3] = -30, 5, -16
    points = np.moveaxis(np.indices((65, 85, 121))[::-1], 0, -1) * 0.5 + ijk_to_ras[:3, 3]
    cos, sin = np.cos(np.radians(turn_deg)), np.sin(np.radians(turn_deg))
    turned = points @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    return Segment(name, within(turned, centre_ras, semi_axes_mm), ijk_to_ras)
