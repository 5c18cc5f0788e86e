"""The default network's training images: many scanners, tissues, motions and flaws."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import fft

from ARFIDisplacementLib.core.arrays import Complexes, Floats
from ARFIDisplacementLib.core.sampling import Sampling
from ARFIDisplacementLib.estimators import working_rate
from ARFIDisplacementLib.simulation.beam import Beam, Scan
from ARFIDisplacementLib.simulation.imaging import Imager, complex_noise, rms
from ARFIDisplacementLib.simulation.pairs import (
    PAPER_BEAM,
    PAPER_SNR_DB,
    Field,
    SimulatedPair,
    image_pair,
    paper_field,
    true_um,
)
from ARFIDisplacementLib.simulation.scatterers import Points, line_points, scatter
from ARFIDisplacementLib.simulation.shapes import Ellipsoid

from . import fields
from .fields import log_uniform
from .probe import Probe

LINES, SAMPLES = 64, 96
_PAPER_SHARE = 0.3
_PROSTATE_PROBE_SHARE = 0.35
PROSTATE_PROBE = Probe(
    (4.6e6, 5.4e6), (0.95, 1.1), (0.15, 0.17), (8, 45), (0.3, 0.45), (0.5, 0.9), (1.0, 1.8)
)


@dataclass(frozen=True, eq=False)
class PairWithLesions(SimulatedPair):
    lesion_weights: Floats


def broad_pair(rng: np.random.Generator, probe: Probe | None = None) -> PairWithLesions:
    """One image at the network's working rate. By default, the prostate probe is favoured."""
    if probe is None:
        draw = rng.random()
        if draw < _PAPER_SHARE:
            scan = Scan(LINES, SAMPLES)
            snr_db = rng.uniform(*PAPER_SNR_DB)
            pair = image_pair(rng, paper_field(rng, scan), scan, PAPER_BEAM, snr_db)
            return PairWithLesions(**vars(pair), lesion_weights=np.zeros_like(pair.truth_um))
        probe = PROSTATE_PROBE if rng.random() < _PROSTATE_PROBE_SHARE else Probe()

    scan, beam = scanner(rng, probe)
    kind = rng.choice(3, p=(0.4, 0.53, 0.07))
    lesions = fields.random_lesions(rng, scan, half_height_mm=0) if kind == 1 else []
    makers = fields.ellipsoids, partial(fields.arfi, lesions=lesions), fields.rigid
    field = fields.with_background(rng, makers[kind](rng, scan, beam), scan)
    frames = _frames(rng, field, lesions, scan, beam, rng.uniform(*probe.snr_db))
    reference, tracked, sampling = working_rate.split(frames[0], frames[1], scan.sampling)[0]
    step = working_rate.decimation(scan.sampling)
    weights = step * fields.lesion_weights(lesions, line_points(scan))[:, ::step]
    return PairWithLesions(reference, tracked, true_um(field, scan)[:, ::step], sampling, weights)


def scanner(rng: np.random.Generator, probe: Probe) -> tuple[Scan, Beam]:
    def sometimes(chance: float, low: float, high: float, otherwise: float = 0) -> float:
        return rng.uniform(low, high) if rng.random() < chance else otherwise

    carrier_hz = log_uniform(rng, *probe.carrier_hz)
    low, high = probe.samples_per_period
    # Most scanners sample at a small whole multiple of the carrier.
    per_period = (
        np.clip(rng.choice([1, 1, 1, 2, 2, 4, 8]), low, high)
        if rng.random() < 0.6
        else log_uniform(rng, low, max(low, min(high, 5)))
    )
    scan = Scan(
        lines=LINES,
        line_spacing_mm=log_uniform(rng, *probe.line_spacing_mm),
        sampling_frequency_hz=float(per_period * carrier_hz),
        demodulation_frequency_hz=carrier_hz,
        sound_speed_m_s=rng.uniform(1470, 1580),
    )
    per_push = [size for size in (1, 2, 4, 4, 4, 4, 8) if (size - 1) * scan.line_spacing_mm < 1]
    scan = replace(
        scan,
        samples=SAMPLES * working_rate.decimation(scan.sampling),
        lines_per_push=int(rng.choice(per_push)),
    )
    wavelength_mm = scan.sampling.wavelength_mm
    low, high = probe.axial_sigma_wavelengths
    axial_wavelengths = low * (high / low) ** rng.beta(1.3, 2)
    beam = Beam(
        frequency_hz=carrier_hz * (1 + sometimes(0.5, -0.15, 0.18)),
        axial_sigma_mm=axial_wavelengths * wavelength_mm,
        lateral_sigma_mm=log_uniform(rng, *probe.lateral_sigma_wavelengths) * wavelength_mm,
        elevation_sigma_mm=log_uniform(rng, *probe.elevation_sigma_wavelengths) * wavelength_mm,
        downshift_hz_per_mm=sometimes(0.4, 0, 0.08) * carrier_hz / scan.depth_mm[-1],
        pulse_exponent=sometimes(0.3, 1.5, 3.5, otherwise=2),
        ringing=sometimes(0.3, 1, 1.6, otherwise=1),
        chirp_rad=sometimes(0.25, -0.25, 0.25),
        curvature_rad=sometimes(0.4, -0.7, 0.7),
        tilt_rad=sometimes(0.25, -0.8, 0.8),
        side_lobes=sometimes(0.3, 0.2, 1),
    )
    return scan, beam


def _frames(
    rng: np.random.Generator,
    field: Field,
    lesions: list[Ellipsoid],
    scan: Scan,
    beam: Beam,
    snr_db: float,
) -> Complexes:
    """Both frames, with each flaw of real echoes in some share of the images."""
    sigmas_mm = beam.axial_sigma_mm, beam.lateral_sigma_mm, beam.elevation_sigma_mm
    per_cell = rng.uniform(2, 5) if rng.random() < 0.12 else rng.uniform(8, 20)
    points = scatter(rng, scan, beam, per_cell / ((2 * np.pi) ** 1.5 * np.prod(sigmas_mm)))
    imager = Imager(scan, beam, points, amplitudes(rng, points, scan, lesions))
    slide_um = rng.normal(size=2) * 100 * np.array(sigmas_mm[1:]) * (rng.random() < 0.15)
    tracked = imager.echo(
        field(imager.points, imager.push),
        lateral_um=float(slide_um[0]),
        elevation_um=float(slide_um[1]),
    )
    frames = np.stack([imager.echo(), tracked])
    level = float(np.median(np.abs(frames))) / np.sqrt(np.log(2))

    def other_speckle() -> Complexes:
        """Scrambled phases give independent speckle with the same spectrum."""
        turns = rng.random(len(imager.push), np.float32)
        speckle = imager.echo(turns * 500 * scan.sampling.wavelength_mm)
        return np.roll(speckle, rng.integers(scan.samples), axis=-1) / rms(speckle)

    frames /= level
    if rng.random() < 0.3:
        frames *= 10 ** (np.linspace(1, -1, scan.samples) * rng.uniform(0, 7) / 20)
    if rng.random() < 0.08:
        frames += other_speckle() * 10 ** (rng.uniform(-35, -16) / 20)  # stationary clutter
    kind = rng.random()
    if kind < 0.15:
        noise = np.stack([other_speckle(), other_speckle()])
    else:
        noise = complex_noise(rng, frames.shape, 1)
        noise = band_limited(rng, noise, scan.sampling) if kind < 0.45 else noise
    if rng.random() < 0.15:
        noise[0] *= rng.uniform(0.3, 1)  # averaged references
    frames += noise * 10 ** (-snr_db / 20)
    if rng.random() < 0.08:
        frames *= np.exp(2j * np.pi * rng.random((scan.lines, 1)))  # a phase for each line
    if rng.random() < 0.04:
        limit = rng.uniform(1.5, 3)
        frames = np.clip(frames.view(np.float32), -limit, limit).view(np.complex64)
    return frames


def amplitudes(
    rng: np.random.Generator, points: Points, scan: Scan, lesions: list[Ellipsoid]
) -> Floats:
    """Speckle, sometimes with dark lesions, cysts, bright bodies, reflectors and a shadow."""
    amplitude = rng.standard_normal(len(points.depth_mm), np.float32)
    for body in lesions:
        if rng.random() < 0.5:
            amplitude *= 1 + (10 ** (rng.uniform(-19, 4) / 20) - 1) * body.share(points)
    if rng.random() < 0.55:
        return amplitude
    for _ in range(rng.integers(1, 4)):
        body = fields.random_ellipsoid(rng, scan, log_uniform(rng, 1, 6))
        gain = 0 if rng.random() < 0.25 else 10 ** (rng.uniform(-15, 15) / 20)
        amplitude *= 1 + (gain - 1) * body.share(points)
    if rng.random() < 0.4:
        amplitude[: rng.integers(2, 30)] *= log_uniform(rng, 8, 60)
    if rng.random() < 0.15:
        edge_mm, start_mm = (
            rng.choice(scan.lateral_mm),
            rng.choice(scan.depth_mm[scan.samples // 3 :]),
        )
        shaded = (points.lateral_mm > edge_mm) & (points.depth_mm > start_mm)
        amplitude[shaded] *= log_uniform(rng, 0.01, 0.3)
    return amplitude


def band_limited(rng: np.random.Generator, noise: Complexes, sampling: Sampling) -> Complexes:
    """Noise that has passed the receive filter."""
    carriers = fft.fftfreq(noise.shape[-1]) * sampling.samples_per_period
    passed = np.exp(-0.5 * (carriers / rng.uniform(0.2, 0.5)) ** 2).astype(np.float32)
    filtered = fft.ifft(fft.fft(noise) * passed)
    return filtered / rms(filtered)
