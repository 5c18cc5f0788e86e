"""Echoes of waves that have a closed form. None of this uses the library's simulator."""

from functools import lru_cache

import numpy as np
from scipy.interpolate import RectBivariateSpline
from scipy.ndimage import gaussian_filter1d
from scipy.special import j0

from ARFIDisplacementLib.core.acquisition import Acquisition, OffAxisBeams
from ARFIDisplacementLib.core.fan import Fan

OFFSETS_MM = 0.8 * np.array([-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6])
ON_AXIS_MM = 0.16 * np.arange(-1.5, 2)
PUSHES_MM = 0.64 * np.arange(-8, 8)
RAD_PER_UM = 4 * np.pi / 308  # At 5 MHz.
_GRID_MM = 0.08  # Between the columns of scatterers.


@lru_cache
def cylindrical_wave(speed_m_s, viscosity_pa_s=0.5, push_ms=0.2, width_mm=0.6, peak_um=12.0):
    """`u(r, t)` in µm around a Gaussian line force in a Kelvin-Voigt solid, by Hankel transform."""
    k = np.arange(0.005, 5 / width_mm, 0.01)
    stiffness = (speed_m_s * k) ** 2
    decay = viscosity_pa_s * k**2 / 2
    root = np.sqrt(decay**2 - stiffness + 1e-12j)

    def after_step(time_ms):
        t = np.maximum(time_ms, 0)[:, None]
        slow, fast = root - decay, -root - decay
        return (
            1 - ((slow * np.exp(fast * t) - fast * np.exp(slow * t)) / (2 * root)).real
        ) / stiffness

    r_mm, t_ms = np.arange(0, 22, 0.1), np.append(np.arange(-1, 2, 0.02), np.arange(2, 12, 0.05))
    force = k * np.exp(-0.5 * (k * width_mm) ** 2)
    um = (j0(np.outer(r_mm, k)) * force) @ (after_step(t_ms + push_ms) - after_step(t_ms)).T
    return RectBivariateSpline(r_mm, t_ms, um * peak_um / um.max())


def group_speed_m_s(wave, distances_mm=OFFSETS_MM[7:]):
    """As QIBA's scripts define it: from a line through the times of peak particle velocity."""
    time_ms = np.arange(-0.5, 11, 0.002)
    peak_ms = time_ms[wave(distances_mm, time_ms, dy=1).argmax(axis=1)]
    return 1 / np.polyfit(distances_mm, peak_ms, 1)[0]


def uniform(wave):
    """A field: from a push's position, places (place, 1), depths and times to µm."""
    return lambda push_mm, x_mm, z_mm, t_ms: wave.ev(np.abs(x_mm - push_mm), t_ms[:, None, None])


def acquire(
    field,
    *,
    push_mm=PUSHES_MM,
    offsets_mm=OFFSETS_MM,
    image_mm=ON_AXIS_MM,
    rate_khz=8.0,
    first_ms=None,
    last_ms=5.5,
    samples=96,
    snr_db=22.0,
    drift_um_per_ms=0.0,
    echogenicity=lambda x_mm, z_mm: 1.0,
    seed=0,
):
    """One plane. Each column of scatterers moves by itself, so speckle biases the beams."""
    rng, push_mm = np.random.default_rng(seed), np.asarray(push_mm, float)
    tracked_ms = np.arange(first_ms or 1 / rate_khz, last_ms + 1e-6, 1 / rate_khz)
    time_ms = np.append([-0.6 - 1 / rate_khz, -0.6], tracked_ms)
    depth_mm, beams_mm = 10 + 0.154 * np.arange(samples), np.append(image_mm, offsets_mm)
    reach_mm = np.abs(push_mm).max() + np.abs(beams_mm).max() + 1
    x_mm = np.arange(-reach_mm, reach_mm, _GRID_MM)[:, None]
    columns = gaussian_filter1d(_noise(rng, (len(x_mm), samples)), 0.7, axis=1)
    columns *= echogenicity(x_mm, depth_mm) / columns.std()
    iq = np.empty((len(time_ms), len(push_mm), len(beams_mm), samples), np.complex64)
    for push, at_mm in enumerate(push_mm):
        near = np.abs(x_mm[:, 0] - at_mm) < np.abs(beams_mm).max() + 0.8
        profiles = np.exp(-0.5 * ((at_mm + beams_mm[:, None] - x_mm[near, 0]) / 0.2) ** 2)
        profiles /= np.linalg.norm(profiles, axis=1, keepdims=True)
        um = field(at_mm, x_mm[near], depth_mm, time_ms)
        um = um + drift_um_per_ms * rng.standard_normal() * time_ms[:, None, None]
        iq[:, push] = profiles @ (columns[near] * np.exp(-1j * RAD_PER_UM * um))
    iq += 10 ** (-snr_db / 20) * _noise(rng, iq.shape)
    image, beside = np.split(iq, [len(image_mm)], axis=2)
    offset_mm = np.tile(offsets_mm, (len(push_mm), 1))
    return Acquisition(
        Fan(np.zeros(1), np.add.outer(push_mm, image_mm).ravel(), depth_mm, 10.0),
        time_ms,
        np.ones(len(time_ms), bool),
        5e6,
        1540.0,
        lambda plane, frames: image[list(frames)].reshape(len(frames), -1, samples),
        lines_per_push=len(image_mm),
        push_lateral_mm=push_mm,
        off_axis=OffAxisBeams(push_mm, offset_mm, lambda plane, frames: beside[list(frames)])
        if len(offsets_mm)
        else None,
    )


def _noise(rng, shape):
    return rng.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0] / 2**0.5
