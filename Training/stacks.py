"""The ensemble network's training cases: nine neighbouring planes, as components without noise."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter

from ARFIDisplacementLib.core.arrays import Complexes, Floats
from ARFIDisplacementLib.core.sampling import Sampling
from ARFIDisplacementLib.estimators import working_rate
from ARFIDisplacementLib.estimators.evidence import PLANES_ON_EACH_SIDE
from ARFIDisplacementLib.estimators.shift import change_per_um
from ARFIDisplacementLib.simulation.beam import Beam, Scan
from ARFIDisplacementLib.simulation.imaging import Imager, rms
from ARFIDisplacementLib.simulation.scatterers import Points, bounds_mm, line_points

from . import broad, courses
from .courses import Course, in_tissue
from .fields import lesion_weights, log_uniform
from .probe import Probe

PLANES, LINES, SAMPLES = 2 * PLANES_ON_EACH_SIDE + 3, 64, 96
COMPONENTS = 4
_PROSTATE_PROBE_SHARE = 0.5
_KINDS = {
    courses.waves: 0.24,
    courses.gland: 0.16,
    courses.prescribed: 0.38,
    courses.rough: 0.14,
    courses.rigid: 0.08,
}
_SMALL_UM = 0.4  # The echo changes in proportion to a displacement of this size.


@dataclass(frozen=True, eq=False)
class Stack:
    """The fields of `Components` and the truth, each with a leading axis of planes."""

    echo: Complexes
    aligned_um: Floats
    changes: Complexes
    truth_um: Floats
    lesion_weights: Floats
    plane_mm: Floats
    snr_db: Floats
    sampling: Sampling


def random_stack(rng: np.random.Generator, probe: Probe | None = None) -> Stack:
    """At the network's working rate. By default, the prostate probe is favoured."""
    kind = list(_KINDS)[rng.choice(len(_KINDS), p=list(_KINDS.values()))]
    is_prostate = probe is None and (rng.random() < _PROSTATE_PROBE_SHARE or kind is courses.gland)
    scan, beam = broad.scanner(rng, broad.PROSTATE_PROBE if is_prostate else probe or Probe())
    step = working_rate.decimation(scan.sampling)
    scan = replace(scan, lines=LINES, samples=SAMPLES * step)
    if is_prostate and rng.random() < 0.4:
        beam = Beam(scan.demodulation_frequency_hz, downshift_hz_per_mm=rng.uniform(0, 2e4))
    has_waves = kind in (courses.waves, courses.gland)
    if has_waves and probe is None:
        scan = replace(scan, line_spacing_mm=0.16, lines_per_push=4)
    elif has_waves and scan.line_spacing_mm * scan.lines_per_push > 1.3:
        kind = courses.prescribed
    plane_mm = np.cumsum(log_uniform(rng, 0.17, 1.4) * rng.uniform(0.7, 1.3, PLANES))
    plane_mm -= plane_mm.mean()
    course = courses.with_uneven_pushes(rng, kind(rng, scan, beam, plane_mm[-1]), scan)

    on_lines = Points(*np.broadcast_arrays(*(a.astype(np.float32) for a in line_points(scan))))
    push = np.broadcast_to(scan.push_of_line[:, None], on_lines.depth_mm.shape)
    at_times_um = np.stack([course.at(on_lines, push, mm) for mm in plane_mm.tolist()], axis=1)
    mix = _mix(at_times_um.reshape(len(at_times_um), -1))
    truth_um = np.einsum("kt,tpls->pkls", mix, at_times_um).astype(np.float32)
    aligned_um = gaussian_filter(truth_um, (0, 0, 2, 4 * step))
    echo, changes = _echoes(rng, course, mix, scan, beam, plane_mm, aligned_um)
    weights = np.stack([lesion_weights(course.lesions, in_tissue(on_lines, mm)) for mm in plane_mm])
    echo, changes = (working_rate.low_pass(iq, step) for iq in (echo, changes))
    at, sampling = working_rate.copies(scan.sampling, scan.samples)[0]
    return Stack(
        echo=echo[..., at],
        aligned_um=aligned_um[..., at],
        changes=changes[..., at],
        truth_um=truth_um[..., at],
        lesion_weights=step * weights[..., at],
        plane_mm=plane_mm,
        snr_db=np.array((probe or Probe()).snr_db),
        sampling=replace(sampling, demodulation_frequency_hz=sampling.carrier_hz),
    )


def _mix(at_times_um: Floats) -> Floats:
    """From times to components, as (component, time). The first is in µm at its peak."""
    vectors = np.linalg.eigh(at_times_um.astype(float) @ at_times_um.T)[1].T[::-1][:COMPONENTS]
    vectors = vectors * vectors[0, np.abs(vectors[0]).argmax()]
    return np.pad(vectors, ((0, COMPONENTS - len(vectors)), (0, 0))).astype(np.float32)


def _echoes(
    rng: np.random.Generator,
    course: Course,
    mix: Floats,
    scan: Scan,
    beam: Beam,
    plane_mm: Floats,
    aligned_um: Floats,
) -> tuple[Complexes, Complexes]:
    """Each plane's echo, and the change that each component's moving scatterers leave in it."""
    points, amplitude = _scatterers(rng, course, scan, beam, plane_mm)
    reach_mm = bounds_mm(scan, beam)[1][1]
    echo, changes = (
        np.empty_like(aligned_um[:, 0], np.complex64),
        np.zeros_like(aligned_um, np.complex64),
    )
    for plane, at_mm in enumerate(plane_mm.tolist()):
        near = np.flatnonzero(np.abs(points.elevation_mm - at_mm) < reach_mm)
        imager = Imager(scan, beam, in_tissue(points.at(near), -at_mm), amplitude[near])
        echo[plane] = imager.echo()
        uniform = imager.echo(np.full(len(imager.push), _SMALL_UM / 2)) - echo[plane]
        for component, moved_um in enumerate(mix @ course.at(imager.points, imager.push, at_mm)):
            if size := rms(moved_um) * 2 / _SMALL_UM:
                changes[plane, component] = (imager.echo(moved_um / size) - echo[plane]) * size
        changes[plane] -= uniform * (2 / _SMALL_UM) * aligned_um[plane]

    gain = np.full(scan.samples, np.sqrt(np.log(2)) / np.median(np.abs(echo)), np.float32)
    if rng.random() < 0.3:
        gain *= 10 ** (np.linspace(1, -1, scan.samples) * rng.uniform(0, 6) / 20)
    echo, changes = echo * gain, changes * gain
    if rng.random() < 0.15:  # Still clutter, which aligning moves the wrong way.
        clutter = np.roll(echo[::-1, ::-1], scan.samples // 2, axis=-1) / rms(echo)
        clutter *= 10 ** (rng.uniform(-35, -16) / 20)
        echo += clutter
        changes -= change_per_um(clutter, scan.sampling)[:, None] * aligned_um
    return echo, changes


def _scatterers(
    rng: np.random.Generator, course: Course, scan: Scan, beam: Beam, plane_mm: Floats
) -> tuple[Points, Floats]:
    """Shared by all planes."""
    low, high = bounds_mm(scan, beam)
    low[1], high[1] = low[1] + plane_mm[0], high[1] + plane_mm[-1]
    cell_mm3 = 15.7 * beam.axial_sigma_mm * beam.lateral_sigma_mm * beam.elevation_sigma_mm
    count = int(rng.uniform(3, 7) / cell_mm3 * np.prod(high - low))
    points = Points(*rng.uniform(low, high, (count, 3)).T.astype(np.float32, "C"))
    return points, broad.amplitudes(rng, points, scan, course.lesions) * course.echogenicity(points)
