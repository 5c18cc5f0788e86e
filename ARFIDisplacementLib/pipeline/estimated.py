"""A result from I/Q: every plane's ensemble, through the chosen estimators."""

from typing import NamedTuple

import numpy as np

from ..core.acquisition import Acquisition
from ..core.arrays import Floats
from ..core.causes import Cause
from ..core.progress import Progress
from ..core.quantities import BMODE, CAUSE
from ..core.settings import MATCHED_LOUPAS, Settings
from ..core.times import choose_frames, require_in_ensemble
from ..estimators import matched_to
from ..estimators.run import methods_of, prepare, prepare_for_components
from ..executors.threads import available_cores
from ..result import Result
from .bmode import to_decibels
from .description import describe_estimation
from .ensemble import PlaneEnsemble, Schedule
from .ensemble.matching import match_to_components, match_to_pairs
from .ensemble.neighbours import with_neighbours
from .ensemble.survey import survey
from .ensemble.tracking import Tracker
from .ensemble.whole import PlaneEvidence, WholeTracker, find_basis
from .quality import plane_quality, require_estimates
from .storage import empty_map


class _Pending(NamedTuple):
    """A plane that waits for its neighbours. `is_measured` is by clean frame, in packed bits."""

    evidence: PlaneEvidence
    is_measured: dict[int, np.ndarray]


def estimate_case(
    acquisition: Acquisition, settings: Settings, progress: Progress, threads: int | None
) -> Result:
    fan, sampling = acquisition.fan, acquisition.sampling
    stated = Schedule.of(acquisition, settings)
    require_in_ensemble(stated.time_ms, settings)
    # Planes run side by side. Only cores that no plane takes go to the networks.
    network_threads = max(1, (threads or available_cores()) // fan.shape[0])
    by_method = {
        method: prepare(method.name, sampling, settings, threads=network_threads)
        for method in methods_of(settings)
    }
    schedule, spoiled = survey(acquisition, stated, settings, threads)
    kept, shown = choose_frames(schedule.time_ms, schedule.tracked, settings)
    named = {method.name: method for method in by_method}
    for_components = {
        name: prepare_for_components(name, sampling, settings, network_threads)
        for name, method in named.items()
        if method.is_denoised and name != MATCHED_LOUPAS
    }
    basis = find_basis(acquisition, schedule, threads) if for_components else None
    summed = [frame for frame in basis.frames if frame in schedule.tracked] if basis else []

    kernel = None
    if MATCHED_LOUPAS in named:
        target = named[str(matched_to(named))]
        if basis and target.is_denoised:
            for_components[MATCHED_LOUPAS] = kernel = match_to_components(
                acquisition, schedule, basis, for_components[target.name], threads
            )
        else:
            kernel = match_to_pairs(acquisition, schedule, shown, by_method[target])
        by_method[named[MATCHED_LOUPAS]] = prepare(
            MATCHED_LOUPAS,
            sampling,
            kernel_wavelengths=kernel.kernel_wavelengths,
            kernel_lines=kernel.kernel_lines,
        )

    tracker = Tracker(by_method, sampling, settings, summed)
    whole = WholeTracker(for_components, basis, kept) if basis and {*kept} & {*summed} else None
    maps = {key: empty_map((len(kept), *fan.shape), key) for key in tracker.keys}
    envelope = None if acquisition.bmode else empty_map(fan.shape)
    background_um_per_ms, dropped_frames = np.empty((2, fan.shape[0]))

    def fill_plane(plane: int) -> _Pending | None:
        ensemble = PlaneEnsemble(acquisition, plane, schedule, kept, summed)
        evidence, is_measured = whole.weigh(ensemble) if whole else None, {}
        for frame in ensemble.spoiled.intersection(kept):
            maps[CAUSE][kept.index(frame), plane] = np.full(fan.shape[1:], Cause.LOST_DATA)
        for frame, plane_maps in tracker.track(ensemble, evidence.causes if evidence else None):
            if frame in kept:
                for key, values in plane_maps.items():
                    maps[key][kept.index(frame), plane] = values
            if evidence and frame in summed:
                causes = plane_maps[CAUSE]
                is_usable = (causes == Cause.MEASURED) | (causes == Cause.METHOD_FAILED)
                is_measured[frame] = np.packbits(is_usable, axis=-1)
        if envelope is not None:
            envelope[plane] = ensemble.envelope
        background = ensemble.background
        background_um_per_ms[plane] = background.speed_um_per_ms if background else np.nan
        dropped_frames[plane] = len(spoiled) + len(ensemble.spoiled)
        return _Pending(evidence, is_measured) if evidence else None

    def fill_from_components(
        plane: int, own: _Pending | None, others: list[tuple[_Pending | None, Floats]]
    ) -> None:
        if not (whole and own):
            return
        near = [(other.evidence, distance_mm) for other, distance_mm in others if other]
        for frame, plane_maps in whole.track(own.evidence, near):
            if (bits := own.is_measured.get(frame)) is not None:
                is_measured = np.unpackbits(bits, axis=-1, count=fan.shape[2]).view(bool)
                for key, values in plane_maps.items():
                    maps[key][kept.index(frame), plane] = np.where(is_measured, values, np.nan)

    for done in with_neighbours(fill_plane, fill_from_components, fan, threads):
        progress(done, "Estimating displacement")
    require_estimates(maps[CAUSE], kept.index(shown))

    quality = plane_quality(maps, kept.index(shown), background_um_per_ms, dropped_frames, threads)
    if envelope is not None:
        maps[BMODE] = to_decibels(envelope, threads)
    return Result(
        fan=fan,
        bmode_fan=None if envelope is None else fan,
        times_ms=schedule.time_ms[kept],
        time_ms=float(schedule.time_ms[shown]),
        maps=maps,
        quality=quality,
        settings=settings,
        provenance=describe_estimation(schedule, spoiled, settings, basis, kernel),
    )
