"""Random displacement fields: as many kinds as tissue shows."""

import numpy as np

from ARFIDisplacementLib.core.arrays import Floats
from ARFIDisplacementLib.simulation.beam import Beam, Scan
from ARFIDisplacementLib.simulation.ellipsoids import ellipsoid_field
from ARFIDisplacementLib.simulation.pairs import Field
from ARFIDisplacementLib.simulation.push import Push
from ARFIDisplacementLib.simulation.scatterers import Points, bounds_mm
from ARFIDisplacementLib.simulation.shapes import Ellipsoid


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def ellipsoids(rng: np.random.Generator, scan: Scan, beam: Beam) -> Field:
    """The paper's kind of field, at other strengths and edge widths."""
    field = ellipsoid_field(
        rng,
        *bounds_mm(scan, beam),
        amplitude_um=log_uniform(rng, 1, 6),
        smoothing_mm=log_uniform(rng, 0.12, 0.25),
    )
    return lambda points, push: field(points)


def rigid(rng: np.random.Generator, scan: Scan, beam: Beam) -> Field:
    """A uniform shift, or a turn and a stretch."""
    per_mm = rng.normal(size=2) * log_uniform(rng, 0.05, 8) * (rng.random(2) < 0.5)
    half_sizes_mm = np.array([scan.lateral_mm[-1] + 1, np.ptp(scan.depth_mm) / 2])
    reach_um = 170 * scan.sampling.wavelength_mm
    lateral_slope, depth_slope = per_mm * min(1, reach_um / (np.abs(per_mm) @ half_sizes_mm + 1e-9))
    shift_um, middle_mm = rng.normal(0, 4), scan.depth_mm.mean()
    return lambda points, push: (
        shift_um + lateral_slope * points.lateral_mm + depth_slope * (points.depth_mm - middle_mm)
    )


def random_ellipsoid(rng: np.random.Generator, scan: Scan, diameter_mm: float) -> Ellipsoid:
    """A soft-edged body that the plane cuts."""
    centre_mm = (
        rng.uniform(-1, 1) * (scan.lateral_mm[-1] + diameter_mm / 3),
        rng.uniform(-0.3, 0.3) * diameter_mm,
        rng.uniform(scan.depth_mm[0], scan.depth_mm[-1]),
    )
    semi_axes_mm = diameter_mm / 2 * rng.uniform(0.8, 1.25, 3)
    return Ellipsoid(centre_mm, semi_axes_mm.tolist(), log_uniform(rng, 0.3, 2.5))


def arfi(rng: np.random.Generator, scan: Scan, beam: Beam, lesions: list[Ellipsoid]) -> Field:
    """A push for each group of lines, with focal gain, lesions and uneven tissue."""
    flat = rng.random() < 0.35
    middle_mm = scan.depth_mm.mean()
    push = Push(
        peak_um=log_uniform(rng, 3, 20),
        focal_depths_mm=tuple(middle_mm + rng.uniform(-14, 14, rng.integers(1, 4))),
        focal_sigma_mm=rng.uniform(3, 12),
        unfocused_share=rng.uniform(0.1, 0.7),
        lateral_sigma_mm=100 if flat else log_uniform(rng, 2.2, 12) * beam.lateral_sigma_mm,
        elevation_sigma_mm=100 if flat else log_uniform(rng, 2.2, 12) * beam.elevation_sigma_mm,
    )
    ratios = [compliance_ratio(rng) for _ in lesions]
    waves = rng.normal(size=(6, 3)) / log_uniform(rng, 0.7, 4), rng.uniform(0, 2 * np.pi, 6)
    unevenness = log_uniform(rng, 0.01, 0.12) * (rng.random() < 0.4)
    # Late frames: the displacement has travelled sideways as a shear wave.
    travelled_mm = rng.uniform(-1, 1) * push.lateral_sigma_mm * (rng.random() < 0.12)

    def field(points: Points, index: np.ndarray) -> Floats:
        values_um = push.displacement_um(points, scan.push_lateral_mm[index] + travelled_mm)
        for body, ratio in zip(lesions, ratios, strict=True):
            values_um = values_um * (1 + (ratio - 1) * body.share(points))
        for wave, phase in zip(*waves, strict=True) if unevenness else ():
            turn = sum(float(per_mm) * axis for per_mm, axis in zip(wave, points, strict=True))
            values_um = values_um * (1 + unevenness * np.sin(turn + float(phase)))
        return values_um

    return field


def with_background(rng: np.random.Generator, field: Field, scan: Scan) -> Field:
    """Sometimes add a large shift, or drift that differs from push to push, or go 2-D."""
    shift_um = rng.uniform(-170, 170) * scan.sampling.wavelength_mm * (rng.random() < 0.25)
    drift_um = log_uniform(rng, 0.2, 8) * (rng.random() < 0.12)
    offsets_um = shift_um + rng.normal(0, drift_um, len(scan.push_lateral_mm))
    elevation_scale = float(rng.random() > 0.22)

    def moved(points: Points, push: np.ndarray) -> Floats:
        seen = points._replace(elevation_mm=elevation_scale * points.elevation_mm)
        return field(seen, push) + offsets_um[push]

    return moved


def random_lesions(rng: np.random.Generator, scan: Scan, half_height_mm: float) -> list[Ellipsoid]:
    """None to five of 1.5 to 12 mm, within this distance of the plane. Small ones are usual."""
    area_mm2 = np.ptp(scan.depth_mm) * (np.ptp(scan.lateral_mm) + 2)
    lesions = []
    for _ in range(min(rng.poisson(area_mm2 / 70), 5)):
        diameter_mm = 1.5 * 8 ** rng.beta(1, 1.6)
        body = random_ellipsoid(rng, scan, diameter_mm)
        lateral_mm, elevation_mm, depth_mm = body.centre_mm
        centre_mm = lateral_mm, elevation_mm + rng.uniform(-0.6, 0.6) * half_height_mm, depth_mm
        edge_mm = min(log_uniform(rng, 0.1, 2.5), diameter_mm / 2)
        lesions.append(Ellipsoid([float(each) for each in centre_mm], body.semi_axes_mm, edge_mm))
    return lesions


def compliance_ratio(rng: np.random.Generator) -> float:
    """Of a lesion to its surroundings. Most are stiff."""
    ratio = rng.uniform(0.2, 0.85)
    return float(ratio**-0.5 if rng.random() < 0.15 else ratio)


def lesion_weights(lesions: list[Ellipsoid], points: Points) -> Floats:
    """Positive in each lesion's core. Each sums to about 1, so that small ones count as much."""
    weights = np.zeros(np.broadcast_shapes(*(np.shape(axis) for axis in points)), np.float32)
    for body in lesions:
        is_core = body.depth_inside_mm(points) > 0.15 * min(body.semi_axes_mm)
        weights += is_core / (is_core.sum() + 25)
    return weights
