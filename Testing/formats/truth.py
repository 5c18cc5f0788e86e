"""A tiny sweep from first principles, in which one off-centre target moves after the push."""

from functools import cache

import numpy as np

from ARFIDisplacementLib.scan_conversion import scan_convert

SPEED_M_S, CARRIER_HZ, RADIUS_MM, SHIFT_UM = 1540.0, 5e6, 10.0, 8.0
ANGLE_DEG = np.array([-20.0, -10.0, 0.0, 10.0, 20.0])
LATERAL_MM = 0.25 * np.arange(8) - 0.875
DEPTH_MM = 0.077 * np.arange(96)  # Two samples per period.
TIME_MS = np.array([-0.5, -0.375, 0.0, 0.125, 0.25, 0.375])
TARGET_PLANE, TARGET_LINE = 3, 6


def analytic_echoes(depth_mm=DEPTH_MM, echo_hz=CARRIER_HZ):
    """RF plus j times its Hilbert transform, (plane, frame, line, sample)."""
    rng = np.random.default_rng(1)
    position_mm = rng.uniform(-1, 8.5, (5, 1, 8, 1, 60))
    amplitude = rng.normal(0, 1000, position_mm.shape)
    shift_mm = 1e-3 * displacement_um()[..., :1, None]
    lag_mm = depth_mm[:, None] - position_mm - shift_mm
    pulse = np.exp(-0.5 * (lag_mm / 0.13) ** 2 + 4j * np.pi * echo_hz * lag_mm / (1e3 * SPEED_M_S))
    return np.sum(amplitude * pulse, axis=-1)


def carrier(depth_mm=DEPTH_MM):
    return np.exp(4j * np.pi * CARRIER_HZ * depth_mm / (1e3 * SPEED_M_S))


@cache
def baseband():
    """In whole counts, so that every numeric type holds it exactly."""
    iq = np.round(analytic_echoes() / carrier()).astype(np.complex64)
    iq.flags.writeable = False
    return iq


def displacement_um():
    values = np.zeros((5, 6, 8, 96), np.float32)
    values[TARGET_PLANE, TIME_MS >= 0, TARGET_LINE] = SHIFT_UM
    return values


def pairs(iq):
    return np.stack([iq.real, iq.imag], axis=-1)


def all_iq(acquisition):
    frames = np.flatnonzero(acquisition.usable)
    return np.array([acquisition.read_iq(p, frames) for p in range(acquisition.fan.shape[0])])


def shift_um(acquisition):
    """Each line's mean shift from the last reference to the last frame, (plane, line)."""
    iq = all_iq(acquisition)
    reference = np.sum(acquisition.time_ms[acquisition.usable] < 0) - 1
    phase = np.angle(np.sum(iq[:, -1] * iq[:, reference].conj(), axis=-1))
    return -1e6 * SPEED_M_S * phase / (4 * np.pi * CARRIER_HZ)


def assert_target_is_right_and_superior(values, fan):
    """`values` is (plane, line), and peaks at the target."""
    volume = scan_convert(np.broadcast_to(values[..., None], fan.shape).astype("f4"), fan, 0.125)
    right, anterior, superior = volume.points_ras(volume.array > 0.8 * values.max()).mean(axis=0)
    assert abs(np.degrees(np.arctan2(right, anterior)) - ANGLE_DEG[TARGET_PLANE]) < 0.5
    assert abs(superior - LATERAL_MM[TARGET_LINE]) < 0.07
    assert fan.orientation_known
