"""What a child process can be asked to do. The imports wait, so that the parent stays light."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...core.progress import Progress
from ...core.settings import Settings

if TYPE_CHECKING:
    from ...contrast.gland import Gland
    from ...contrast.stiff_regions import StiffRegion
    from ...contrast.stiffness_map import StiffnessMap
    from ...core.arrays import Floats
    from ...core.region import Segment
    from ...core.volume import Volume
    from ...verification import Verification


def summarize(source: Path, read_options: dict[str, Any], progress: Progress) -> dict[str, str]:
    from ...formats import read, summary

    progress(0.0, "Reading")
    return summary.summarize(read(source, **read_options))


def process(
    source: Path, read_options: dict[str, Any], settings: Settings, out: Path, progress: Progress
) -> None:
    from ... import formats, pipeline

    result = pipeline.process(formats.read(source, **read_options), settings, progress=progress)
    progress(1.0, "Saving the result")
    result.save(out)


def verify(
    source: Path, read_options: dict[str, Any], settings: Settings, progress: Progress
) -> Verification:
    from ... import formats, verification

    with formats.read(source, **read_options) as acquisition:
        return verification.verify(acquisition, settings, progress=progress)


def copy_result(source: Path, out: Path, progress: Progress) -> None:
    from ...result import RESULT_FILE, Result

    progress(0.0, "Reading")
    Result.load(source)  # So that an error names the user's file, and not the copy.
    shutil.copyfile(source / RESULT_FILE if source.is_dir() else source, out)


def simulate(phantom: str, out: Path, sizes: dict[str, Any], progress: Progress) -> None:
    from ... import simulation

    if phantom == "waves":  # Few planes, since the beams beside each push take room.
        phantom, sizes = "prostate", {**simulation.SHEAR_WAVES, "planes": 15, "lines": 200, **sizes}
    make = {"prostate": simulation.prostate_case, "sphere": simulation.sphere_case}[phantom]
    simulation.write_case(make(**sizes), out, progress)


def report(
    stored: Path,
    out: Path,
    pairs: list[tuple[Segment, Segment, list[Segment]]],
    quantities: list[str],
    time_ms: float,
    range_um: tuple[float, float] | None,
    gland: Gland | None,
    beside: Volume | None,
    beside_title: str,
    verification: Verification | None,
    progress: Progress,
) -> None:
    from ...formats.segmentation import Segmentation
    from ...review import Reading, write_report

    readings = []
    for lesion, background, named in pairs:
        others = [each for each in named if each.name not in (lesion.name, background.name)]
        segmentation = Segmentation(Path("Slicer"), (lesion, background, *others))
        readings.append(Reading(segmentation, "", lesion.name, background.name))
    write_report(
        stored,
        out,
        readings,
        quantities=quantities,
        gland=gland,
        beside=beside,
        beside_title=beside_title,
        verification=verification,
        time_ms=time_ms,
        range_um=range_um,
        progress=progress,
    )


def find(
    stored: Path, time_ms: float, method: str | None, gland: Gland | None, progress: Progress
) -> list[StiffRegion]:
    from ...contrast.stiff_regions import find_stiff_regions
    from ...result import Result

    progress(0.0, "Finding stiff regions")
    return find_stiff_regions(Result.load(stored).at(time_ms), gland, method=method)


def map_stiffness(
    stored: Path, time_ms: float, method: str | None, progress: Progress
) -> StiffnessMap:
    from ...contrast.stiffness_map import StiffnessMap
    from ...result import Result

    progress(0.0, "Preparing to outline")
    stiffness = StiffnessMap.of(Result.load(stored).at(time_ms), method)
    _ = stiffness.seeds  # Found here, and not at the first click.
    return stiffness


def export(
    stored: Path,
    folder: Path,
    time_ms: float,
    segments: list[Segment],
    lesions: list[Segment],
    transform: Floats,
    progress: Progress,
) -> None:
    from ...result import Result
    from ...review.export import export_case

    result = Result.load(stored).at(time_ms)
    export_case(result, folder, segments, lesions=lesions, transform=transform, progress=progress)
