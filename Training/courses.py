"""Random tissue in three dimensions, and its displacement at several times after a push."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ARFIDisplacementLib.core.arrays import Floats
from ARFIDisplacementLib.simulation.beam import Beam, Scan
from ARFIDisplacementLib.simulation.ellipsoids import ellipsoid_field
from ARFIDisplacementLib.simulation.mechanics.field import across_beam
from ARFIDisplacementLib.simulation.mechanics.waves import wave_field
from ARFIDisplacementLib.simulation.population import random_anatomy
from ARFIDisplacementLib.simulation.prostate import prostate
from ARFIDisplacementLib.simulation.push import Push
from ARFIDisplacementLib.simulation.scatterers import Points, bounds_mm
from ARFIDisplacementLib.simulation.sequence import Sequence
from ARFIDisplacementLib.simulation.shapes import Ellipsoid, soft_step
from ARFIDisplacementLib.simulation.tissue import PROBE_RADIUS_MM, Position, Properties, Tissue

from . import fields
from .fields import log_uniform

_WAVE_TIMES_MS = np.array([0.15, 0.3, 0.5, 0.72, 1.0, 1.5, 2.3])
# The library takes the push's profile out of the lines, if it knows which of them share a push.
_STRIPED_SHARE = 0.15
_FIRST_GLAND_SEED = 10**6  # Tests and benchmarks have smaller seeds.


@dataclass(frozen=True)
class Course:
    """`at(points, push, plane_mm)` is µm as (time, ...), for points in that plane's coordinates."""

    at: Callable[[Points, np.ndarray, float], Floats]
    lesions: list[Ellipsoid] = field(default_factory=list)
    echogenicity: Callable[[Points], Floats | float] = lambda place: 1.0


def in_tissue(points: Points, plane_mm: float) -> Points:
    """From the coordinates of the plane at this elevation."""
    return points._replace(elevation_mm=points.elevation_mm + plane_mm)


def rough(rng: np.random.Generator, scan: Scan, beam: Beam, half_height_mm: float) -> Course:
    """The paper's ellipsoids. Sometimes other ones follow, which the first say nothing about."""
    low, high = bounds_mm(scan, beam)
    taller_mm = np.array([0, half_height_mm, 0])
    is_paper = rng.random() < 0.5
    amplitude_um, smoothing_mm = log_uniform(rng, 1, 6), log_uniform(rng, 0.12, 0.25)
    box_mm = low - taller_mm, high + taller_mm
    values = (
        ellipsoid_field(rng, *box_mm)
        if is_paper
        else ellipsoid_field(rng, *box_mm, amplitude_um=amplitude_um, smoothing_mm=smoothing_mm)
    )
    at_times = [values]
    if rng.random() < 0.4:
        later_um = amplitude_um * log_uniform(rng, 0.03, 0.7)
        at_times.append(ellipsoid_field(rng, *box_mm, amplitude_um=later_um, smoothing_mm=0.25))
    return Course(
        lambda points, push, mm: np.stack([each(in_tissue(points, mm)) for each in at_times])
    )


def rigid(rng: np.random.Generator, scan: Scan, beam: Beam, half_height_mm: float) -> Course:
    """No push: a shift, a turn or a stretch."""
    motions = [fields.rigid(rng, scan, beam) for _ in range(2)]
    later = log_uniform(rng, 0.003, 0.3)
    return Course(
        lambda points, push, _: np.stack(
            [motions[0](points, push), later * motions[1](points, push)]
        )
    )


def prescribed(rng: np.random.Generator, scan: Scan, beam: Beam, half_height_mm: float) -> Course:
    """Displacement that follows compliance, with sharp edges, and rings as of reflected waves."""
    times = np.array([0.2, 0.5, 0.9, 1.5, 2.6], np.float32)
    across_push = _across_push(rng, scan, beam)
    push = Push(
        peak_um=log_uniform(rng, 1.5, 20),
        focal_depths_mm=tuple(scan.depth_mm.mean() + rng.uniform(-14, 14, rng.integers(1, 4))),
        focal_sigma_mm=rng.uniform(3, 12),
        unfocused_share=1 if rng.random() < 0.2 else rng.uniform(0.1, 0.7),
    )
    sigmas_mm = log_uniform(rng, 3, 14) * np.array([beam.lateral_sigma_mm, beam.elevation_sigma_mm])
    widening = 1 + times * rng.uniform(0, 2) * (rng.random() < 0.6)
    lesions = fields.random_lesions(rng, scan, half_height_mm)
    log_ratios = [np.log(fields.compliance_ratio(rng)) for _ in lesions]
    unevenness, speeding = _unevenness(rng), rng.uniform(0, 0.5) * (rng.random() < 0.7)
    # Viscosity can change a lesion's pace, whatever its stiffness.
    log_paces = rng.normal(0, 0.3, len(lesions)) * (rng.random(len(lesions)) < 0.3)
    ring_mm, ring = rng.uniform(1, 4), rng.uniform(0, 0.25) * (rng.random() < 0.3)

    def at(points: Points, index: np.ndarray, plane_mm: float) -> Floats:
        place = in_tissue(points, plane_mm)
        log_compliance = unevenness(place)
        time = times.reshape(-1, *[1] * log_compliance.ndim)
        gain, log_pace = np.ones_like(time), np.zeros_like(log_compliance)
        for body, log_ratio, own_pace in zip(lesions, log_ratios, log_paces.tolist(), strict=True):
            inside_mm = body.depth_inside_mm(place)
            share = soft_step(inside_mm, body.edge_mm)
            log_compliance = log_compliance + np.log1p(float(np.expm1(log_ratio)) * share)
            log_pace = log_pace + own_pace * share
            if ring:
                travelled = (np.abs(inside_mm) - ring_mm * time) / (0.5 + time)
                gain = gain * (1 + ring * float(log_ratio) * np.exp(-(travelled**2)))
        x2, y2 = across_push(points, index)
        off_axis = x2 / float(sigmas_mm[0]) ** 2 + y2 / float(sigmas_mm[1]) ** 2
        gain = gain * np.exp(-0.5 * off_axis / widening.reshape(time.shape) ** 2)
        own_time = time * np.exp(log_pace - speeding * log_compliance)
        course = 1.9 * (1 - 0.8 * np.exp(-own_time / 0.3)) * np.exp(-own_time)
        focal_gain = np.interp(points.depth_mm, scan.depth_mm, push.focal_gain(scan.depth_mm))
        return push.peak_um * focal_gain.astype(np.float32) * np.exp(log_compliance) * gain * course

    return Course(at, lesions)


def waves(rng: np.random.Generator, scan: Scan, beam: Beam, half_height_mm: float) -> Course:
    """Viscoelastic tissue. `scan` must have the pushes of the prostate sequence."""
    lesions = fields.random_lesions(rng, scan, half_height_mm)
    ratios, unevenness = [fields.compliance_ratio(rng) for _ in lesions], _unevenness(rng)

    def compliance(place: Points) -> Floats:
        found = np.exp(2 * unevenness(place))
        for body, ratio in zip(lesions, ratios, strict=True):
            found = found * (1 + (ratio**1.4 - 1) * body.share(place))
        return found

    speed_m_s, top_mm = log_uniform(rng, 1.5, 6.5), rng.uniform(0, 24) - float(scan.depth_mm[0])
    return Course(_under_waves(rng, scan, beam, compliance, speed_m_s, top_mm), lesions)


def gland(rng: np.random.Generator, scan: Scan, beam: Beam, half_height_mm: float) -> Course:
    """The same for a part of a random prostate, with its capsule, zones and nodules."""
    anatomy = random_anatomy(int(rng.integers(_FIRST_GLAND_SEED, 2**31)))
    tissue, top_mm = prostate(anatomy), rng.uniform(0, 24) - float(scan.depth_mm[0])
    angle_rad, along_mm = rng.uniform(-0.8, 0.8), rng.uniform(-18, 18)
    if anatomy.lesions and rng.random() < 0.5:
        right, anterior, superior = anatomy.lesions[0].centre_mm
        angle_rad, along_mm = math.atan2(right, anterior), superior + rng.uniform(-4, 4)
        depth_mm = math.hypot(right, anterior) - PROBE_RADIUS_MM
        top_mm = max(depth_mm - rng.uniform(*scan.depth_mm[[0, -1]]), -float(scan.depth_mm[0]))

    def properties(place: Points) -> Properties:
        radius_mm, across_mm = place.depth_mm + top_mm + PROBE_RADIUS_MM, place.elevation_mm
        sine, cosine = math.sin(angle_rad), math.cos(angle_rad)
        right, anterior = (
            radius_mm * sine + across_mm * cosine,
            radius_mm * cosine - across_mm * sine,
        )
        return tissue.properties((right, anterior, place.lateral_mm + along_mm))

    speed_m_s = tissue.speed_m_s * log_uniform(rng, 0.7, 1.2)
    at = _under_waves(
        rng, scan, beam, lambda place: properties(place).compliance, speed_m_s, top_mm
    )
    return Course(at, echogenicity=lambda place: properties(place).echogenicity)


def _under_waves(
    rng: np.random.Generator,
    scan: Scan,
    beam: Beam,
    compliance: Callable[[Points], Floats],
    speed_m_s: float,
    top_mm: float,
) -> Callable[[Points, np.ndarray, float], Floats]:
    """The `at` of a course whose depths start `top_mm` below the probe."""
    relaxation_ms = log_uniform(rng, 0.03, 0.25)
    across_push = _across_push(rng, scan, beam)
    push = Push(
        peak_um=log_uniform(rng, 2, 16),
        focal_depths_mm=((15.0, 22.5, 30.0), (rng.uniform(12, 28),))[int(rng.random() < 0.25)],
        lateral_sigma_mm=rng.uniform(1.1, 2),
    )
    spacing_mm = Sequence().scan.sampling.sample_spacing_mm
    samples = int((top_mm + scan.depth_mm[-1]) / spacing_mm) + 8
    sequence = Sequence(lines=scan.lines, samples=samples, push=push, off_axis_mm=())
    times_ms = _WAVE_TIMES_MS * rng.uniform(0.8, 1.25)

    def at(points: Points, index: np.ndarray, plane_mm: float) -> Floats:
        def properties(position: Position) -> Properties:
            right, anterior, superior = position
            place = Points(superior, right + plane_mm, anterior - PROBE_RADIUS_MM - top_mm)
            return Properties(np.clip(compliance(place), 0.15, 6), np.ones(()))

        if plane_mm not in terms:
            solved = wave_field(Tissue("", properties, {}, speed_m_s, relaxation_ms), sequence, 0)
            nodes_um = np.stack([solved(time_ms, 0.0) for time_ms in times_ms.tolist()], axis=1)
            terms[plane_mm] = np.concatenate([nodes_um[:1], across_beam(nodes_um)])
        x = points.lateral_mm - scan.push_lateral_mm.astype(np.float32)[index]
        y, (x2, y2) = points.elevation_mm, across_push(points, index)
        row = np.clip((points.depth_mm + top_mm) / spacing_mm, 0, samples - 2)
        lower = index * samples + row.astype(np.intp)
        table = terms[plane_mm].reshape(5, len(times_ms), -1)
        centre, *others = table.take(lower, axis=-1)
        centre = centre + (table[0].take(lower + 1, axis=-1) - centre) * (row % 1)
        return centre + x * others[0] + x2 * others[1] + y * others[2] + y2 * others[3]

    terms: dict[float, Floats] = {}
    return at


def _across_push(
    rng: np.random.Generator, scan: Scan, beam: Beam
) -> Callable[[Points, np.ndarray], tuple[Floats | float, Floats]]:
    """The squares of the points' distances from their push, in the plane and across it, in mm².

    A beam reads low by the mean of the second. That mean is taken out, or the network would add a
    gain of its own to every push. The truth is taken where the distance is exactly zero.
    """
    is_striped, mean_mm2 = rng.random() < _STRIPED_SHARE, beam.elevation_sigma_mm**2 / 2

    def at(points: Points, push: np.ndarray) -> tuple[Floats | float, Floats]:
        x, y = (
            points.lateral_mm - scan.push_lateral_mm.astype(np.float32)[push],
            points.elevation_mm,
        )
        return x**2 if is_striped else 0.0, (y**2 - mean_mm2) * (y != 0)

    return at


def with_uneven_pushes(rng: np.random.Generator, course: Course, scan: Scan) -> Course:
    """Sometimes the strength varies by plane, pushes have offsets, or a plane has no thickness."""
    spread = log_uniform(rng, 0.01, 0.15) * (rng.random() < 0.12)
    offset_um = log_uniform(rng, 0.1, 5) * (rng.random() < 0.08)
    thickness, seed = float(rng.random() > 0.25), int(rng.integers(2**32))

    def at(points: Points, push: np.ndarray, plane_mm: float) -> Floats:
        of_plane = np.random.default_rng([seed, round(1e4 * plane_mm) % 2**32])
        seen = points._replace(elevation_mm=thickness * points.elevation_mm)
        offsets_um = offset_um * of_plane.standard_normal(len(scan.push_lateral_mm), np.float32)
        return course.at(seen, push, plane_mm) * (1 + spread * of_plane.normal()) + offsets_um[push]

    return replace(course, at=at)


def _unevenness(rng: np.random.Generator) -> Callable[[Points], Floats]:
    """The log of compliance: in half of all tissues a texture, and sometimes a zone's border."""
    size = log_uniform(rng, 0.008, 0.14) * (rng.random() < 0.45)
    per_mm = (rng.normal(size=(11, 3)) / log_uniform(rng, 0.55, 3.5)).tolist()
    phases = rng.uniform(0, 2 * np.pi, 11).tolist()
    step, edge = rng.normal(0, 0.15) * (rng.random() < 0.25), log_uniform(rng, 0.1, 1)

    def at(place: Points) -> Floats:
        def turn(wave: int) -> Floats:
            return phases[wave] + sum(k * axis for k, axis in zip(per_mm[wave], place, strict=True))

        border = step * np.tanh(np.sin(turn(0) / 4) / edge)
        return border + sum(size * np.sin(turn(wave)) for wave in range(1, 11) if size)

    return at
