"""The same jobs as a SciPy user would write them, vectorised over the whole plane or volume."""

import numpy as np
from scipy.interpolate import CubicSpline, make_interp_spline
from scipy.ndimage import map_coordinates, uniform_filter1d

UPSAMPLING = 5
KERNEL_WAVELENGTHS = 1.5


def loupas(reference, tracked, sampling):
    """By the convention: cubic splines to five times the rate, then the autocorrelator there."""
    samples = np.arange(reference.shape[-1])
    fine = np.arange(UPSAMPLING * len(samples)) / UPSAMPLING
    frames = [CubicSpline(samples, frame, axis=-1)(fine) for frame in (reference, tracked)]
    return _autocorrelator(*frames, sampling, step=1)


def lean_loupas(reference, tracked, sampling):
    """The same with less work: B-splines, single precision, phases at the original samples."""
    samples = np.arange(reference.shape[-1])
    fine = np.arange(UPSAMPLING * len(samples)) / UPSAMPLING
    frames = make_interp_spline(samples, [reference, tracked], axis=-1)(fine)
    return _autocorrelator(*frames.astype(np.complex64, order="C"), sampling, step=UPSAMPLING)


def _autocorrelator(reference, tracked, sampling, step):
    """Displacement in µm, at every `step`-th of the upsampled samples."""
    kernel = round(2 * KERNEL_WAVELENGTHS * sampling.samples_per_period * UPSAMPLING)

    def phase_rad(products):
        return np.angle(uniform_filter1d(products, kernel)[:, ::step])

    lag_one = sum(frame[:, 1:] * frame[:, :-1].conj() for frame in (reference, tracked))
    offset_hz = phase_rad(lag_one) * UPSAMPLING * sampling.sampling_frequency_hz / (2 * np.pi)
    frequency_hz = sampling.demodulation_frequency_hz + offset_hz
    shift_rad = phase_rad(tracked[:, :-1] * reference[:, :-1].conj())
    return -1e6 * sampling.sound_speed_m_s * shift_rad / (4 * np.pi * frequency_hz)


def scan_convert(values, fan, grid):
    """Trilinear, for ascending angles. The polar coordinates are worked out for one slice only."""

    def index(position, axis):
        return np.interp(position, axis, np.arange(len(axis)), left=-1, right=-1)

    right_mm, anterior_mm = np.meshgrid(*grid.axes_ras[:2])
    coordinates = np.empty((3, *grid.shape), np.float32)
    coordinates[0] = index(np.degrees(np.arctan2(right_mm, anterior_mm)), fan.angle_deg)
    coordinates[1] = index(grid.axes_ras[2], fan.lateral_mm)[:, None, None]
    coordinates[2] = index(np.hypot(right_mm, anterior_mm) - fan.probe_radius_mm, fan.depth_mm)
    return map_coordinates(values, coordinates, order=1, cval=np.nan)
