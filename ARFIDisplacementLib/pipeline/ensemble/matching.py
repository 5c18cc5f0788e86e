"""Matched Loupas: the kernel with another method's edge width, on the same frames and planes."""

import numpy as np

from ...core.acquisition import Acquisition
from ...core.arrays import Complexes, Floats, Mask
from ...core.sampling import Sampling
from ...estimators.components import ComponentEstimator, Components
from ...estimators.ensemble_loupas import EnsembleLoupas
from ...estimators.evidence import PLANES_ON_EACH_SIDE
from ...estimators.frame_pairs import Estimator
from ...estimators.shift import undo_shift
from ...executors.threads import in_order
from .confidence import MIN_CONFIDENCE, confidence
from .edge_width import box_lengths
from .neighbours import beside, by_angle
from .plane import PlaneEnsemble
from .projection import project
from .schedule import Schedule
from .survey import spread_planes
from .time_basis import TimeBasis

_SPREAD_PLANES, _NEIGHBOURING_PLANES = 3, 2 * PLANES_ON_EACH_SIDE + 2
_MIN_WAVELENGTHS, _MAX_LINES = 0.5, 101


def match_to_pairs(
    acquisition: Acquisition, schedule: Schedule, frame: int, target: Estimator
) -> EnsembleLoupas:
    """On this frame of a few planes. Without any echo, it is the kernel of the settings."""
    pairs = [
        (pair.reference, pair.tracked)
        for plane in spread_planes(acquisition.fan, _SPREAD_PLANES)
        for pair in PlaneEnsemble(acquisition, plane, schedule, [frame]).anchored_pairs()
    ]
    if not pairs:
        return _from_settings(acquisition, schedule)
    reference, tracked = np.stack(pairs, axis=1)
    found = matched_kernel(target, reference, tracked, acquisition.sampling)
    return found or _from_settings(acquisition, schedule)


def matched_kernel(
    target: Estimator, reference: Complexes, tracked: Complexes, sampling: Sampling
) -> EnsembleLoupas | None:
    """From frames shaped (plane, line, sample); None without echo."""
    pairs = zip(reference, tracked, strict=True)
    valid = np.array([confidence(*pair, sampling) >= MIN_CONFIDENCE for pair in pairs])
    if not valid.any():
        return None

    def with_added(added_um: Floats) -> Floats:
        return target(reference, undo_shift(tracked, -added_um, sampling)).displacement_um

    spacings_mm = None, sampling.line_spacing_mm, sampling.sample_spacing_mm
    return _kernel(box_lengths(with_added, valid, spacings_mm), sampling)


def match_to_components(
    acquisition: Acquisition,
    schedule: Schedule,
    basis: TimeBasis,
    target: ComponentEstimator,
    threads: int | None,
) -> EnsembleLoupas:
    """On the first component of neighbouring planes in the middle of the sweep."""
    fan, sampling = acquisition.fan, acquisition.sampling
    order, angle_deg = by_angle(fan)
    first = max(len(order) - _NEIGHBOURING_PLANES, 0) // 2
    middle = slice(first, first + _NEIGHBOURING_PLANES)
    order, angle_deg = order[middle], angle_deg[middle]
    summed = [frame for frame in basis.frames if frame in schedule.tracked]

    def of_plane(plane: int) -> Components:
        return project(PlaneEnsemble(acquisition, plane, schedule, [], summed), basis).components

    planes = list(in_order(of_plane, order, threads))
    valid: Mask = np.array([plane.echo != 0 for plane in planes])
    if not valid.any():
        return _from_settings(acquisition, schedule)

    def with_added(added_um: Floats) -> Floats:
        def weigh(at: int) -> object:
            aligned_um = planes[at].aligned_um.copy()
            aligned_um[0] += added_um[at]
            return target.weigh(planes[at]._replace(aligned_um=aligned_um))

        def estimate(at: int) -> Floats:
            return target(held[at], beside(held, at, angle_deg, fan)).displacement_um[0]

        held = dict(enumerate(in_order(weigh, range(len(planes)), threads)))
        return np.array(list(in_order(estimate, held, threads)))

    radius_mm = fan.probe_radius_mm + fan.depth_mm[len(fan.depth_mm) // 2]
    step_mm = float(radius_mm * np.radians(np.ptp(angle_deg)) / max(len(planes) - 1, 1))
    spacings_mm = step_mm, sampling.line_spacing_mm, sampling.sample_spacing_mm
    return _kernel(box_lengths(with_added, valid, spacings_mm), sampling, step_mm or 1.0)


def _kernel(lengths: list[float], sampling: Sampling, step_mm: float = 1.0) -> EnsembleLoupas:
    planes, lines, samples = lengths
    wavelengths = max(
        samples * sampling.sample_spacing_mm / sampling.wavelength_mm, _MIN_WAVELENGTHS
    )
    thickness_mm = round(planes, 1) * step_mm if planes > 1 else 0.0
    return EnsembleLoupas(
        sampling, round(wavelengths, 1), round(min(lines, _MAX_LINES), 1), thickness_mm, step_mm
    )


def _from_settings(acquisition: Acquisition, schedule: Schedule) -> EnsembleLoupas:
    settings = schedule.settings
    return EnsembleLoupas(acquisition.sampling, settings.kernel_wavelengths, settings.kernel_lines)
