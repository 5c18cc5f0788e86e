"""Copies of recorded planes in which the displacement is known.

Each frame is the plane's mean echo plus a residual, which holds its noise, its decorrelation and
its interference. The part of the residual that changes the echo's phase cannot be told from
motion. The part that changes its amplitude can, and has the same statistics. Multiplying the
residual by i exchanges the two. Moved by a known field, the frames are then a second recording
of the same tissue, with the case's own speckle and an independent half of its own noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.acquisition import Acquisition
from ..core.arrays import Complexes, Floats, Mask
from ..executors.threads import in_order
from ..pipeline.ensemble import PlaneEnsemble, Schedule
from ..pipeline.ensemble.carrier import Carrier
from ..pipeline.ensemble.motion import Background
from .alignment import AlignedPlane, align
from .clipping import clipped_like
from .echoes import Echoes, describe_echoes
from .motion import Motion, fit_motion, over_time
from .smoothing import EPSILON

_MAX_REFERENCES = 3


@dataclass(frozen=True, eq=False)
class Replica:
    """Of one block. The lists have an entry for each plane, and `iq` holds the usable frames."""

    case: Acquisition
    motion: Motion
    carriers: list[Carrier]
    iq: list[Complexes]
    echoes: list[Echoes]

    def read_iq(self, position: int, frames: Sequence[int]) -> Complexes:
        return self.iq[position][np.searchsorted(np.flatnonzero(self.case.usable), frames)]

    def pair(self, position: int, frame: int) -> tuple[Complexes, Complexes]:
        """The mean of the references and one tracked frame, between which only the push acts."""
        usable, time_ms = np.flatnonzero(self.case.usable), self.case.time_ms
        references = usable[time_ms[usable] < 0][:_MAX_REFERENCES].tolist() or [usable[-1]]
        frames = [*references, frame]
        iq = np.nan_to_num(self.read_iq(position, frames), posinf=0, neginf=0)
        drift_um = over_time(self.motion.backgrounds[position], time_ms[frames])
        still = self.carriers[position].undo(iq / (np.abs(iq).max() or 1), drift_um)
        return still[:-1].mean(axis=0), still[-1]


def replicate(
    case: Acquisition,
    schedule: Schedule,
    planes: list[int],
    is_measured: Mask,
    time_ms: float,
    threads: int | None,
) -> Replica:
    """`is_measured` is (plane, line, sample), and `time_ms` is the time that is shown."""

    def filtered(plane: int) -> Background | None:
        return PlaneEnsemble(case, plane, schedule, kept=[]).background

    aligned = list(in_order(lambda plane: align(case, plane), planes, threads))
    backgrounds = list(in_order(filtered, planes, threads))
    motion = fit_motion(aligned, is_measured, backgrounds, schedule, case.sampling, threads)

    def copy(position: int) -> tuple[Complexes, Echoes]:
        plane = aligned[position]
        moved_um = motion.total_um(position, plane)
        echoes = describe_echoes(plane, moved_um, time_ms, case.sampling)
        unknown = np.where(is_measured[position], np.float32(0), np.nan)
        echoes = echoes._replace(
            decorrelation=echoes.decorrelation + unknown,
            clutter=echoes.clutter + unknown,
            missed_um_per_ms=echoes.missed_um_per_ms + unknown,
        )
        return _moved(plane, moved_um, is_measured[position]), echoes

    iq, echoes = zip(*in_order(copy, range(len(planes)), threads), strict=True)
    return Replica(case, motion, [plane.carrier for plane in aligned], list(iq), list(echoes))


def _moved(plane: AlignedPlane, displacement_um: Floats, is_measured: Mask) -> Complexes:
    """What is missing or was not measured stays as recorded, since it troubles its neighbours."""
    iq = np.empty_like(plane.recorded)
    used = plane.echo * (is_measured & plane.is_whole)
    power = np.vecdot(used, used).real.sum() + EPSILON
    for frame, recorded in enumerate(plane.recorded):
        # A frame that is fainter throughout, as after interpolation, would turn into a shift.
        fading = np.vecdot(used, plane.residual[frame]).real.sum() / power
        at_rest = plane.echo + 1j * (plane.residual[frame] - fading * plane.echo)
        moved = plane.carrier.undo(at_rest, -displacement_um[frame])
        is_copied = is_measured & np.isfinite(recorded) & (recorded != 0)
        iq[frame] = np.where(is_copied, clipped_like(moved * plane.gain, recorded), recorded)
    return iq
