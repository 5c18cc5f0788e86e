"""A result from I/Q: every plane's ensemble, through the chosen estimators."""


import numpy as np

from .. import estimators
from ..acquisition import Acquisition
from ..ensemble import PlaneEnsemble, Schedule
from ..estimators import Estimator
from ..parallel import available_cores, in_order
from ..progress import Progress
from ..result import MATCHED_LOUPAS, Provenance, Result
from ..settings import Settings
from ..times import choose_frames, require_in_ensemble
from .bmode import to_decibels
from .edge_width import matched_kernel
from .fusion import fuse_planes
from .quality import describe_processing, plane_quality
from .storage import empty_map
from .survey import spread_planes, survey
from .tracking import Tracker

_EDGE_WIDTH_PLANES = 3


def estimate_case(
    acquisition: Acquisition, settings: Settings, progress: Progress, threads: int | None
) -> Result:
    fan, sampling = acquisition.fan, acquisition.sampling
    planes = fan.shape[0]
    Schedule.of(acquisition.time_ms, acquisition.usable, settings)
    require_in_ensemble(acquisition.time_ms, settings)
    # Planes run side by side. Only cores that no plane takes go to the networks.
    threads = threads or available_cores()
    by_method = {
        method: estimators.prepare(
            method,
            sampling,
            kernel_wavelengths=settings.kernel_wavelengths,
            kernel_lines=settings.kernel_lines,
            model=settings.model,
            threads=max(1, threads // planes),
        )
        for method in settings.methods
    }
    schedule, spoiled = survey(acquisition, settings, threads)
    kept, shown = choose_frames(schedule.time_ms, schedule.tracked, settings)
    kernel = None
    if {"cnn", "loupas"} <= by_method.keys():
        kernel = _matched_kernel(acquisition, schedule, shown, by_method["cnn"])
        wavelengths, lines = kernel = kernel or (settings.kernel_wavelengths, settings.kernel_lines)
        by_method[MATCHED_LOUPAS] = estimators.prepare(
            "loupas", sampling, kernel_wavelengths=wavelengths, kernel_lines=lines
        )

    tracker = Tracker(by_method, sampling, settings)
    maps = {name: empty_map((len(kept), *fan.shape)) for name in tracker.names}
    envelope = None if acquisition.bmode else empty_map(fan.shape)

    def fill_plane(plane: int) -> tuple[float, int]:
        ensemble = PlaneEnsemble(acquisition, plane, schedule, kept)
        for frame, plane_maps in tracker.track(ensemble):
            if frame in kept:
                for name, values in plane_maps.items():
                    maps[name][kept.index(frame), plane] = values
        if envelope is not None:
            envelope[plane] = ensemble.envelope
        speed = ensemble.background.speed_um_per_ms if ensemble.background else np.array(np.nan)
        return float(np.median(np.abs(speed.ravel()[::7]))), len(spoiled) + len(ensemble.spoiled)

    findings = []
    for finding in in_order(fill_plane, range(planes), threads):
        findings.append(finding)
        progress(0.95 * len(findings) / planes, "Estimating displacement")

    if "cnn" in by_method and settings.tracking == "anchored":
        fused = [maps[f"displacement_{m}"] for m in ("cnn", MATCHED_LOUPAS) if m in by_method]
        for time, std_um in enumerate(maps["std_cnn"]):
            progress(0.95 + 0.05 * time / len(kept), "Combining planes")
            fuse_planes(std_um, [values[time] for values in fused], fan, sampling, threads)

    quality = plane_quality(maps, kept.index(shown), *np.transpose(findings))
    if envelope is not None:
        maps["bmode"] = to_decibels(envelope)
    hashes = {
        method: estimators.model_sha256(method, settings.model) for method in settings.methods
    }
    provenance = Provenance(
        model_sha256={method: digest for method, digest in hashes.items() if digest},
        processing=describe_processing(acquisition, schedule, settings, kernel),
        motion_filtered=bool(schedule.fitted),
        matched_kernel=kernel,
    )
    times_ms = schedule.time_ms[kept]
    bmode_fan = None if envelope is None else fan
    shown_ms = float(schedule.time_ms[shown])
    return Result(fan, bmode_fan, times_ms, shown_ms, maps, quality, settings, provenance)


def _matched_kernel(
    acquisition: Acquisition, schedule: Schedule, frame: int, cnn: Estimator
) -> tuple[float, float] | None:
    pairs = [
        pair
        for plane in spread_planes(acquisition.fan, _EDGE_WIDTH_PLANES)
        for pair in PlaneEnsemble(acquisition, plane, schedule, [frame]).anchored_pairs()
    ]
    return matched_kernel(cnn, pairs, acquisition.sampling)
