"""Running the methods that take all frames of an ensemble, and the planes beside it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...core.acquisition import Acquisition
from ...core.arrays import Floats
from ...core.quantities import DISPLACEMENT, MapKey
from ...estimators.components import ComponentEstimator
from ...executors.threads import in_order
from .cells import to_samples
from .dark_regions import dark_causes
from .moments import Moments, moments
from .plane import PlaneEnsemble
from .projection import DepthTrend, project
from .schedule import Schedule
from .smoothing import local_part
from .survey import spread_planes
from .time_basis import TimeBasis, candidate_frames, fit_basis

_BASIS_PLANES = 7
_UNCERTAIN_TAIL_SHARE = 0.4  # As found on simulated patients and phantoms.
_MISSED_FLOOR_UM = 0.2
_MISSED_SIGMAS = 6.0  # Every frame is tested, so chance must pass it very seldom.


def find_basis(
    acquisition: Acquisition, schedule: Schedule, threads: int | None
) -> TimeBasis | None:
    """From planes spread over the sweep. None if there is no more to sum than a pair of frames."""
    frames = candidate_frames(schedule)
    tracked = [frame for frame in frames if frame in schedule.tracked]

    def of_plane(plane: int) -> Moments | None:
        return moments(PlaneEnsemble(acquisition, plane, schedule, [], tracked), frames)

    found = in_order(of_plane, spread_planes(acquisition.fan, _BASIS_PLANES), threads)
    basis = fit_basis([each for each in found if each], frames, schedule) if tracked else None
    if not basis or acquisition.fan.shape[0] > 1:
        return basis
    # Two frames that need two components say little about each other.
    return basis if len({*basis.frames} & {*tracked}) > min(basis.curves.shape[1], 2) else None


class PlaneEvidence(NamedTuple):
    """One plane: each method's evidence, by frame what the components miss in its cells, and the
    causes that only the components show."""

    evidence: dict[str, Any]
    missed_um: dict[int, Floats]
    cell_length: int
    trend: DepthTrend
    causes: np.ndarray


@dataclass(frozen=True)
class WholeTracker:
    """Gives the maps of those `kept` frames that the basis has."""

    estimators: Mapping[str, ComponentEstimator]
    basis: TimeBasis
    kept: Sequence[int]

    def weigh(self, ensemble: PlaneEnsemble) -> PlaneEvidence:
        projection, cells = project(ensemble, self.basis), ensemble.inspection.cells
        evidence = {
            name: each.weigh(projection.components) for name, each in self.estimators.items()
        }
        # A response that the basis lacks, such as a jerk in one plane, must not be smoothed away.
        missed_um = {
            frame: local_part(
                cells, values_um, projection.cell_weights, _MISSED_FLOOR_UM, _MISSED_SIGMAS
            )
            for frame, values_um in zip(self.basis.frames, projection.missed_um, strict=True)
            if frame in self.kept
        }
        causes = np.zeros(projection.components.echo.shape, np.uint8)
        if ensemble.schedule.settings.mask:
            noise_gain = float(np.sum(self.basis.weights[-1] ** 2))
            causes = dark_causes(projection.components, noise_gain, cells.sampling)
        return PlaneEvidence(evidence, missed_um, cells.length, projection.trend, causes)

    def track(
        self, own: PlaneEvidence, others: Sequence[tuple[PlaneEvidence, Floats]]
    ) -> Iterator[tuple[int, dict[MapKey, Floats]]]:
        """Frames, each with its maps as (line, sample), not yet masked."""
        found = {
            name: each(own.evidence[name], [(other.evidence[name], mm) for other, mm in others])
            for name, each in self.estimators.items()
        }
        profile = self.basis.profile
        components = {
            name: profile.restored_um(um) if profile else um for name, (um, _) in found.items()
        }
        variances = {name: std**2 for name, (_, std) in found.items() if std is not None}
        for frame, missed_um in own.missed_um.items():
            at = self.basis.frames.index(frame)
            curve, tail_share, maps = self.basis.curves[at], float(self.basis.tail_shares[at]), {}
            for name, components_um in components.items():
                values_um = np.einsum("k,kls->ls", curve, components_um)
                # By the late frames, waves have spread the tail evenly over all depths.
                values_um -= tail_share * own.trend.change_um
                if missed_um.any():
                    values_um += to_samples(missed_um, own.cell_length, values_um.shape[1])
                maps[MapKey(DISPLACEMENT, name)] = values_um
            for name, variances_um2 in variances.items():
                variance_um2 = np.einsum("k,kls->ls", curve**2, variances_um2)
                variance_um2 += (_UNCERTAIN_TAIL_SHARE * tail_share * own.trend.mean_um) ** 2
                if profile:
                    variance_um2 += (profile.uncertain_share(curve) * components[name][0]) ** 2
                maps[MapKey("std", name)] = np.sqrt(variance_um2)
            yield frame, maps
