"""The steps from a sweep to its maps of shear-wave speed."""

from dataclasses import replace

import numpy as np

from ...core.acquisition import Acquisition, Sweep
from ...core.arrays import Floats
from ...core.progress import Progress
from ...core.quantities import SHEAR_WAVE_QUALITY, SHEAR_WAVE_SPEED, YOUNGS_MODULUS
from ...core.settings import Settings
from ...executors.threads import in_order
from ...result import Result
from ..ensemble import Schedule
from ..ensemble.survey import spread_planes, survey
from ..storage import empty_map
from .delays import delays_of
from .drift import slowest_m_s, without_drift
from .motion import Cells, Motion, read_motion
from .pixels import Equations, Pixels
from .pooling import Pool
from .record import Recorder
from .speed_map import fit_speed
from .timing import Timing, fitted_to
from .tracks import tracks_of

_KPA_PER_SPEED_SQUARED = 3.0  # For incompressible, elastic tissue of 1000 kg/m³.
_SURVEYED_PLANES, _PLANES_PER_RUN = 3, 32
_STEP = "Following shear waves"


class WaveSetup:
    """What is settled before any long work. It refuses a sweep that cannot show shear waves."""

    def __init__(self, case: Sweep, settings: Settings) -> None:
        self.case, self.settings, self.tracks = case, settings, tracks_of(case)
        self.cells = Cells(case.fan.depth_mm)
        self.pool = Pool(self.tracks.push_lateral_mm, self.cells.depth_mm)
        self.usable = np.ones(len(case.time_ms), bool)
        if isinstance(case, Acquisition):
            self.usable &= np.asarray(case.usable, bool)
        Timing.of(case.time_ms, self.usable)

    def motion(self, plane: int, timing: Timing) -> Motion:
        motion = read_motion(self.case, self.tracks, plane, timing.reference, timing.frames)
        is_relative_to_end = timing.reference is None and isinstance(self.case, Acquisition)
        if is_relative_to_end or not self.settings.motion_filter:
            return motion
        return without_drift(motion, self.tracks, timing, self.pool)

    def surveyed_timing(self, threads: int | None) -> Timing:
        case, usable = self.case, self.usable.copy()
        if isinstance(case, Acquisition):
            stated = Schedule.of(case, self.settings, usable)
            usable[survey(case, stated, self.settings, threads)[1]] = False
        timing, planes = Timing.of(case.time_ms, usable), spread_planes(case.fan, _SURVEYED_PLANES)
        motions = list(in_order(lambda plane: self.motion(plane, timing), planes, threads))
        return fitted_to(motions, timing, self.pool)


def with_shear_waves(
    result: Result, setup: WaveSetup, progress: Progress, threads: int | None
) -> Result:
    """The result with the speed, its quality, Young's modulus and the waves for plots."""
    fan, tracks, cells = setup.case.fan, setup.tracks, setup.cells
    planes, pixels = fan.shape[0], Pixels(fan, tracks, cells)
    progress(0, _STEP)
    timing = setup.surveyed_timing(threads)
    recorder = Recorder(planes, tracks, timing, cells, setup.pool)
    maps = speeds, qualities, moduli = [empty_map(fan.shape) for _ in range(3)]
    region, known_share = np.zeros((planes, 2, cells.count)), np.empty(planes)
    equations: dict[int, Equations] = {}

    def follow(plane: int) -> None:
        motion = setup.motion(plane, timing)
        equations[plane] = pixels.equations(delays_of(motion, tracks, timing, cells, setup.pool))
        recorder.add(plane, motion)

    def fit(plane: int) -> None:
        speed, quality = fit_speed(equations, plane, pixels, slowest_m_s(tracks, timing))
        speeds[plane] = speed_m_s = pixels.on_samples(speed)
        qualities[plane] = pixels.on_samples(quality)
        moduli[plane] = _KPA_PER_SPEED_SQUARED * speed_m_s**2
        own, known_share[plane] = equations[plane], np.isfinite(speed_m_s).mean()
        region[plane] = np.sum([own.right, own.matrix.sum(-1)], axis=-1, where=np.isfinite(speed))

    # In runs of neighbouring angles, so that only their equations take memory.
    by_angle = np.argsort(fan.angle_deg).tolist()
    for start in range(0, planes, _PLANES_PER_RUN):
        run = by_angle[start : start + _PLANES_PER_RUN]
        needed = {other for plane in run for other in pixels.neighbours(plane)}
        for plane in equations.keys() - needed:
            del equations[plane]
        for work, some in ((follow, sorted(needed - equations.keys())), (fit, run)):
            for _ in in_order(work, some, threads):
                progress(start / planes, _STEP)

    first_ms, last_ms = timing.dense_ms[[0, -1]]
    notes = {
        "Shear waves": f"followed in {known_share.mean():.0%} of the samples, from {first_ms:.3g} "
        f"to {last_ms:.3g} ms, smoothed over {timing.sigma_ms:.2g} ms (sigma)"
    }
    if len(tracks.push_lateral_mm) == 1 and region.any():
        notes["Region's speed"] = _region_speed(region.sum(axis=0), cells.depth_mm)
    keys = (SHEAR_WAVE_SPEED, SHEAR_WAVE_QUALITY, YOUNGS_MODULUS)
    return replace(
        result,
        maps={**result.maps, **dict(zip(keys, maps, strict=True))},
        waves=recorder.waves,
        provenance=replace(result.provenance, processing={**result.provenance.processing, **notes}),
    )


def _region_speed(sums: Floats, depth_mm: Floats) -> str:
    """One fit to all the delays, and the depths that hold the middle 80% of their weight."""
    weighted, weight = sums
    speed_m_s, below = weight.sum() / weighted.sum(), np.cumsum(weight) / weight.sum()
    low_mm, high_mm = (depth_mm[np.argmax(below >= share)] for share in (0.1, 0.9))
    return (
        f"{speed_m_s:.2f} m/s ({_KPA_PER_SPEED_SQUARED * speed_m_s**2:.3g} kPa), "
        f"mostly from depths of {low_mm:.0f} to {high_mm:.0f} mm"
    )
