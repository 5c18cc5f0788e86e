"""The same jobs as a SciPy user would write them, vectorised over the whole plane or volume."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.interpolate import CubicSpline, make_interp_spline
from scipy.ndimage import map_coordinates, uniform_filter1d
from scipy.signal import resample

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


def ncc(reference, tracked, sampling):
    """On RF with our lags of a twelfth of a wavelength, in single precision, and with our fit."""
    factor, reach = round(6 / sampling.samples_per_period), 4
    samples = factor * reference.shape[-1]
    cycles = np.arange(samples) / (factor * sampling.samples_per_period)
    fine = resample(np.stack([reference, tracked]), samples, axis=-1)
    reference, tracked = (fine * np.exp(2j * np.pi * cycles).astype(np.complex64)).real
    tracked = np.pad(tracked, ((0, 0), (reach, reach)))
    kernel = round(2 * KERNEL_WAVELENGTHS * factor * sampling.samples_per_period)
    power = uniform_filter1d(tracked**2, kernel)
    at_lags, power = (sliding_window_view(each, samples, axis=-1) for each in (tracked, power))
    products = uniform_filter1d(reference[:, None] * at_lags, kernel)[..., ::factor]
    rho = products / np.sqrt(np.maximum(power[..., ::factor], 1e-30))
    best = 1 + rho[:, 1:-1].argmax(axis=1, keepdims=True)
    before, peak, after = (np.take_along_axis(rho, best + side, 1)[:, 0] for side in (-1, 0, 1))
    with np.errstate(invalid="ignore", divide="ignore"):
        rad_per_lag = np.arccos((before + after) / (2 * peak))
        fraction = np.arctan((after - before) / (2 * peak * np.sin(rad_per_lag))) / rad_per_lag
    return (best[:, 0] - reach + fraction) * 1e3 * sampling.sample_spacing_mm / factor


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
