"""The runs of the real pipeline: on the recorded planes, on their replicas, and with lesions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..core.acquisition import Acquisition
from ..core.arrays import Complexes, Floats, Mask
from ..core.errors import ArfiError
from ..core.progress import Progress, part_of
from ..core.quantities import MapKey
from ..core.settings import Settings
from ..pipeline import process
from ..pipeline.ensemble import Schedule
from ..pipeline.ensemble.survey import survey
from ..result import Result
from .blocks import Blocks, ReadBlock
from .echoes import Echoes
from .planting import BEAM_BLUR_WAVELENGTHS, Layout, lost_share, planted_iq
from .record import TUNED_LOUPAS
from .recovery import Planted
from .replica import Replica, replicate
from .tuning import loupas_with, tuned_kernel

_MIN_MEASURED_SHARE = 0.02
_MIN_DEPTH_SHARE = 0.3  # Of the best depth's measured share. Lesions are planted down to there.


@dataclass(frozen=True, eq=False)
class Trials:
    """Maps are (block, line, sample), in the middle plane of each block. Mappings are by method.

    `push_um` is the truth of the replicas, and `error_um` and `std_um` are from them too.
    `echoes` has every plane, and `recorded_um` holds the estimates of the planes as recorded.
    """

    blocks: Blocks
    recorded: Result
    is_measured: Mask
    echoes: list[Echoes]
    push_um: Floats
    drift_um_per_ms: Floats
    tuned_kernel: tuple[float, float]
    recorded_um: dict[str, Floats]
    error_um: dict[str, Floats]
    std_um: dict[str, Floats]
    layout: Layout
    planted: dict[str, list[Planted]]


def run_trials(
    case: Acquisition, settings: Settings, progress: Progress, threads: int | None
) -> Trials:
    """`settings` must hold the method "loupas", whose estimates say what was measured."""
    blocks, recorded = _process_recorded(case, settings, part_of(progress, 0, 0.2), threads)
    frame = int(np.argmin(np.abs(case.time_ms - recorded.time_ms)))
    is_measured, middle = np.isfinite(blocks.by_block(recorded.samples("loupas"))), blocks.middle

    part = blocks.acquisition(blocks.read_iq)
    schedule, _ = survey(part, Schedule.of(part, settings), settings, threads)
    replicas: list[Replica] = []
    for planes, is_used in zip(blocks.planes.tolist(), is_measured, strict=True):
        progress(0.2 + 0.25 * len(replicas) / len(is_measured), "Measuring the echoes")
        replicas.append(replicate(case, schedule, planes, is_used, recorded.time_ms, threads))
    push_um = np.stack([replica.motion.push_um(frame) for replica in replicas])
    push_um[~is_measured[:, middle]] = np.nan
    kernel = tuned_kernel([each.pair(middle, frame) for each in replicas], push_um, case.sampling)
    tuned = loupas_with(*kernel)
    every = settings.changed(
        method=[settings.method, tuned], time_ms=recorded.time_ms, sign_check=False
    )

    def run(read: ReadBlock, how: Settings, start: float, stop: float, step: str) -> Result:
        def report(fraction: float, _: str) -> None:
            part_of(progress, start, stop)(fraction, step)

        return process(blocks.acquisition(read), how, progress=report, threads=threads)

    def judged(result: Result, name: str | MapKey, at: int | slice = middle) -> Floats:
        return blocks.by_block(result.samples(name))[:, at]

    alone = run(blocks.read_iq, every.changed(method=tuned, model=None), 0.45, 0.5, "Tuning Loupas")
    plain = dict.fromkeys(recorded.methods, recorded) | {TUNED_LOUPAS: alone}
    plain_um = {name: judged(result, name) for name, result in plain.items()}
    copied = run(lambda at, *which: replicas[at].read_iq(*which), every, 0.5, 0.7, "Finding errors")

    layout = Layout.within(case.fan, _measured_depths_mm(case, is_measured[:, middle]))
    planted: dict[str, list[Planted]] = {name: [] for name in plain_um}
    blur_mm = BEAM_BLUR_WAVELENGTHS * case.sampling.wavelength_mm
    for group in range(len(layout.groups)):
        lesions = [layout.lesions(group, block) for block in range(len(replicas))]
        blurred = partial(lost_share, case.fan, blur_mm=blur_mm)
        shares = np.stack([*map(blurred, lesions, blocks.turns_deg)])
        start, stop = (0.7 + 0.25 * at / len(layout.groups) for at in (group, group + 1))
        read = partial(_read_planted, blocks, replicas, shares)
        found = run(read, every, start, stop, "Planting lesions")
        # A method that joins planes keeps more of a lesion's middle than of its poles.
        near, turns_deg = blocks.near_middle, blocks.turns_deg[:, blocks.near_middle]
        lost_um = push_um[:, None] * [*map(partial(lost_share, case.fan), lesions, turns_deg)]
        for name, result in plain.items():
            estimates_um = judged(result, name, near), judged(found, name, near)
            planted[name] += map(Planted, lesions, turns_deg, lost_um, *estimates_um)

    return Trials(
        blocks=blocks,
        recorded=recorded,
        is_measured=is_measured[:, middle],
        echoes=[each for replica in replicas for each in replica.echoes],
        push_um=push_um,
        drift_um_per_ms=np.stack([each.motion.backgrounds[middle].um_per_ms for each in replicas]),
        tuned_kernel=kernel,
        recorded_um=plain_um,
        error_um={name: judged(copied, name) - push_um for name in plain_um},
        std_um={key.method: judged(copied, key) for key in copied.keys if key.quantity == "std"},
        layout=layout,
        planted=planted,
    )


def _process_recorded(
    case: Acquisition, settings: Settings, progress: Progress, threads: int | None
) -> tuple[Blocks, Result]:
    """Planes in which nothing can be measured, as without contact, give way to their neighbours."""
    runs = 2 + len(Layout.within(case.fan, case.fan.depth_mm[[0, -1]].tolist()).groups)
    choices = (Blocks.spread_over(case, runs, step) for step in (0, 1, -1))
    errors = []
    for blocks in {each.planes.tobytes(): each for each in choices}.values():
        part = blocks.acquisition(blocks.read_iq)
        try:
            result = process(part, settings, progress=progress, threads=threads)
        except ArfiError as error:
            errors.append(error)
            continue
        is_measured = np.isfinite(blocks.by_block(result.samples("loupas"))[:, blocks.middle])
        if is_measured.mean() > _MIN_MEASURED_SHARE:
            return blocks, result
    if errors:
        raise errors[0]
    raise ArfiError(
        f"{case.source or 'The case'}: almost nothing could be measured in the planes that were "
        "sampled. Process the case, and look at the volume cause.nrrd to see why."
    )


def _read_planted(
    blocks: Blocks,
    replicas: Sequence[Replica],
    shares: Floats,
    block: int,
    position: int,
    frames: Sequence[int],
) -> Complexes:
    replica = replicas[block]
    lost_um = shares[block, position] * replica.motion.push_um(np.asarray(frames))
    return planted_iq(blocks.read_iq(block, position, frames), lost_um, replica.carriers[position])


def _measured_depths_mm(case: Acquisition, is_measured: Mask) -> list[float]:
    share = is_measured.mean(axis=(0, 1))
    return case.fan.depth_mm[share >= _MIN_DEPTH_SHARE * share.max()][[0, -1]].tolist()
