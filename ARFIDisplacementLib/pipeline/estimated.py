"""A result from I/Q: every plane's ensemble, through the chosen estimators."""

from collections.abc import Sequence

import numpy as np

from ..core.acquisition import Acquisition
from ..core.causes import Cause
from ..core.progress import Progress, part_of
from ..core.quantities import BMODE, CAUSE, DISPLACEMENT, MapKey
from ..core.settings import MATCHED_LOUPAS, Settings
from ..core.times import choose_frames, require_in_ensemble
from ..estimators import Method, matched_to
from ..estimators.frame_pairs import Estimator
from ..estimators.run import methods_of, prepare
from ..executors.threads import available_cores, in_order
from ..result import Result
from .bmode import to_decibels
from .description import describe_estimation
from .ensemble import PlaneEnsemble, Schedule
from .ensemble.edge_width import matched_kernel
from .ensemble.fusion import fuse_planes
from .ensemble.survey import spread_planes, survey
from .ensemble.tracking import Tracker
from .quality import plane_quality, require_estimates
from .storage import Map, empty_map

_EDGE_WIDTH_PLANES = 3
_TRACKING_SHARE = 0.95


def estimate_case(
    acquisition: Acquisition, settings: Settings, progress: Progress, threads: int | None
) -> Result:
    fan = acquisition.fan
    stated = Schedule.of(acquisition.time_ms, acquisition.usable, settings)
    require_in_ensemble(stated.time_ms, settings)
    by_method = _prepare(acquisition, settings, threads)
    schedule, spoiled = survey(acquisition, stated, settings, threads)
    kept, shown = choose_frames(schedule.time_ms, schedule.tracked, settings)
    kernel = None
    named = {method.name: method for method in by_method}
    if MATCHED_LOUPAS in named:
        target = by_method[named[str(matched_to(named))]]
        measured = _matched_kernel(acquisition, schedule, shown, target)
        kernel = measured or (settings.kernel_wavelengths, settings.kernel_lines)
        by_method[named[MATCHED_LOUPAS]] = prepare(
            MATCHED_LOUPAS,
            acquisition.sampling,
            kernel_wavelengths=kernel[0],
            kernel_lines=kernel[1],
        )

    fused_methods = [
        method.name for method in by_method if method.is_denoised and fan.shape[0] >= 3
    ]
    tracker = Tracker(by_method, acquisition.sampling, settings, fused_methods)
    maps = {key: empty_map((len(kept), *fan.shape)) for key in tracker.keys}
    envelope = None if acquisition.bmode else empty_map(fan.shape)
    background_um_per_ms, dropped_frames = np.empty((2, fan.shape[0]))

    def fill_plane(plane: int) -> None:
        ensemble = PlaneEnsemble(acquisition, plane, schedule, kept)
        for frame in ensemble.spoiled.intersection(kept):
            maps[CAUSE][kept.index(frame), plane] = np.full(fan.shape[1:], Cause.LOST_DATA)
        for frame, plane_maps in tracker.track(ensemble):
            if frame in kept:
                for key, values in plane_maps.items():
                    maps[key][kept.index(frame), plane] = values
        if envelope is not None:
            envelope[plane] = ensemble.envelope
        background = ensemble.background
        background_um_per_ms[plane] = background.speed_um_per_ms if background else np.nan
        dropped_frames[plane] = len(spoiled) + len(ensemble.spoiled)

    for done, _ in enumerate(in_order(fill_plane, range(fan.shape[0]), threads), 1):
        progress(_TRACKING_SHARE * done / fan.shape[0], "Estimating displacement")
    require_estimates(maps[CAUSE], kept.index(shown))
    _fuse(maps, fused_methods, acquisition, part_of(progress, _TRACKING_SHARE, 1), threads)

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
        provenance=describe_estimation(schedule, spoiled, settings, kernel),
    )


def _prepare(
    acquisition: Acquisition, settings: Settings, threads: int | None
) -> dict[Method, Estimator]:
    # Planes run side by side. Only cores that no plane takes go to the networks.
    network_threads = max(1, (threads or available_cores()) // acquisition.fan.shape[0])
    return {
        method: prepare(method.name, acquisition.sampling, settings, threads=network_threads)
        for method in methods_of(settings)
    }


def _matched_kernel(
    acquisition: Acquisition, schedule: Schedule, frame: int, target: Estimator
) -> tuple[float, float] | None:
    pairs = [
        pair
        for plane in spread_planes(acquisition.fan, _EDGE_WIDTH_PLANES)
        for pair in PlaneEnsemble(acquisition, plane, schedule, [frame]).anchored_pairs()
    ]
    if not pairs:
        return None
    reference = np.array([pair.reference for pair in pairs])
    tracked = np.array([pair.denoised() for pair in pairs])
    return matched_kernel(target, reference, tracked, acquisition.sampling)


def _fuse(
    maps: dict[MapKey, Map],
    methods: Sequence[str],
    acquisition: Acquisition,
    progress: Progress,
    threads: int | None,
) -> None:
    """The residuals are used up: they are no part of a result."""
    for done, method in enumerate(methods):
        inputs = (
            maps[MapKey(DISPLACEMENT, method)],
            maps.pop(MapKey("residual", method)),
            maps[MapKey("std", methods[0])],
        )
        times = inputs[0].shape[0]
        for time in range(times):
            progress((done + time / times) / len(methods), "Combining planes")
            fuse_planes(*inputs, time, acquisition.fan, acquisition.sampling, threads)
