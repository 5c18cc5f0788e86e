"""Ensembles with known motion, from a speckle model that shares no code with the library."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ARFIDisplacementLib.core.acquisition import Acquisition
from ARFIDisplacementLib.core.fan import Fan

SAMPLE_MM, LINE_MM, PULSE_SIGMA_MM = 0.154, 0.16, 0.11
WAVELENGTH_MM = 0.308
QUARTER_WAVELENGTH_UM = 77
SCATTERERS_PER_SAMPLE, REACH_SAMPLES = 2, 6
REFERENCES_MS = (-0.85, -0.725)
SHORT_MS = (*REFERENCES_MS, *np.arange(9) / 8)
LONG_MS = (*REFERENCES_MS, *np.arange(45) / 8)
SPARSE_MS = (*REFERENCES_MS, *np.arange(1, 9) / 8, 1.4, 2, 2.8, 3.9, 5.25, 5.375, 5.5)


def recovering(peak_um=8.0, recovery_ms=1.0):
    """Motion that is `peak_um` at 0.5 ms, and decays."""
    return lambda fan, plane, ms: peak_um * np.exp((0.5 - ms) / recovery_ms) * (ms >= 0)


def drifting(motion, um_per_ms=15.0):
    """Each push of four lines gets its own velocity, of this RMS and a mean that is not zero."""

    def with_drift(fan, plane, ms):
        lines = fan.shape[1]
        draws = np.random.default_rng(plane).standard_normal(lines).repeat(4)[:lines, None]
        return motion(fan, plane, ms) + um_per_ms * (draws - 1) / np.sqrt(2) * ms

    return with_drift


def acquire(
    motion=None,
    time_ms=SHORT_MS,
    *,
    angle_deg=(0.0,),
    lines=24,
    samples=120,
    snr_db=40,
    echogenicity=1.0,
    echo_share=1.0,
    spoil=None,
    seed=0,
):
    """`motion(fan, plane, ms)` is in µm, and `spoil(iq, plane, ms)` changes a finished frame.

    `echo_share` is the echo's frequency over that of the demodulation.
    """
    motion, time_ms = motion or recovering(), np.array(time_ms, dtype=float)
    lateral_mm = (np.arange(lines) - (lines - 1) / 2) * LINE_MM
    fan = Fan(np.array(angle_deg, float), lateral_mm, 5 + np.arange(samples) * SAMPLE_MM, 10.0)
    frames = np.empty((len(angle_deg), len(time_ms), lines, samples), np.complex64)
    for plane in range(len(angle_deg)):
        rng = np.random.default_rng([seed, plane])
        strength = gaussian_filter1d(noise(rng, (lines, samples, SCATTERERS_PER_SAMPLE)), 1, axis=0)
        strength *= np.broadcast_to(echogenicity, fan.shape)[plane, ..., None] / 0.85
        offset_mm = rng.uniform(-0.5, 0.5, strength.shape[1:]) * SAMPLE_MM
        for frame, ms in enumerate(time_ms):
            moved_mm = np.broadcast_to(motion(fan, plane, ms), fan.shape[1:])[..., None] / 1e3
            iq = _echo(strength, offset_mm + moved_mm, echo_share)
            iq += noise(rng, iq.shape) * 10 ** (-snr_db / 20)
            frames[plane, frame] = spoil(iq, plane, ms) if spoil else iq
    usable = np.ones(len(time_ms), bool)
    return Acquisition(fan, time_ms, usable, 5e6, 1540.0, lambda p, f: frames[p][list(f)])


def noise(rng, shape):
    return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)) / np.sqrt(2)


def _echo(strength, offset_mm, echo_share):
    """Each scatterer lies `offset_mm` below its own sample, and adds a pulse to those nearby."""
    lines, samples, _ = strength.shape
    rad_per_mm = 4 * np.pi / WAVELENGTH_MM
    phased = (strength * np.exp(-1j * echo_share * rad_per_mm * offset_mm)).astype(np.complex64)
    phased *= np.exp(-1j * echo_share * rad_per_mm * SAMPLE_MM * np.arange(samples))[:, None]
    offset_mm = offset_mm.astype(np.float32)
    padded = np.zeros((lines, samples + 2 * REACH_SAMPLES), complex)
    for start, lag in enumerate(range(-REACH_SAMPLES, REACH_SAMPLES + 1)):
        pulse = np.exp(-0.5 * ((lag * SAMPLE_MM - offset_mm) / PULSE_SIGMA_MM) ** 2)
        padded[:, start : start + samples] += np.einsum("lsn,lsn->ls", phased, pulse)
    left_rad = (echo_share - 1) * rad_per_mm * SAMPLE_MM * np.arange(samples)
    return padded[:, REACH_SAMPLES:-REACH_SAMPLES] * np.exp(1j * left_rad)


def mean_um(result, method="loupas", time_ms=None):
    return np.nanmean(result.samples(method, time_ms)[..., 8:-8])


def stripes_um(result, method="loupas"):
    """The standard deviation among the means of the lines."""
    return np.nanmean(result.samples(method)[..., 8:-8], axis=-1).std()


def still_speckle(like, level_db, seed=7):
    """One more echo for each plane of a case, as (plane, line, sample), that never moves."""
    planes, lines, samples = like.fan.shape
    shape = {"angle_deg": like.fan.angle_deg, "lines": lines, "samples": samples}
    other = acquire(time_ms=(-1,), snr_db=200, seed=seed, **shape)
    return np.array([other.read_iq(plane, [0])[0] for plane in range(planes)]) * 10 ** (
        level_db / 20
    )


def changed(case, change):
    """The case with `change(iq, plane, ms)` applied to each frame."""
    iq = [
        np.array(
            [change(case.read_iq(plane, [f])[0], plane, ms) for f, ms in enumerate(case.time_ms)]
        )
        for plane in range(case.fan.shape[0])
    ]
    return replace(case, read_iq=lambda plane, frames: iq[plane][list(frames)].astype(np.complex64))
