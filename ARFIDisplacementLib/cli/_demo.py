"""The whole job on a simulated prostate."""

from dataclasses import replace
from pathlib import Path

from .. import formats, scene, simulation
from ..contrast.statistics import Contrast
from ..core.errors import ArfiError
from ..core.progress import Progress, part_of, silent
from ..formats.readers import native
from ..formats.segmentation import write_segmentation
from ..pipeline import process
from ..result import replacing_run, write_files
from ..review import Reading, Review, review_case
from ..review.overview import write_overview
from ..review.report import write_review
from ._demo_waves import write_wave_demo

# A short ensemble and coarser voxels than usual: less time and disk space.
_TRACK_TIMES_MS = (0.375, 0.5, 0.625)
_SPACING_MM = 0.25
_SUBJECT = "Simulated prostate"


def run_demo(out: Path, progress: Progress = silent) -> tuple[Review, Contrast, ArfiError | None]:
    """Fill the folder.

    Returns what was measured in the displacement and in the shear-wave speed and, if there is no
    scene, the reason.
    """
    case = simulation.prostate_case(track_times_ms=_TRACK_TIMES_MS)
    segments = case.segments(_SPACING_MM)

    def simulating(fraction: float, step: str) -> None:
        progress(0.45 * fraction, "Simulating")

    with replacing_run(out) as draft:
        native.write(case.acquisition, draft / "case.h5", simulating)
        write_segmentation(segments, draft / "case.seg.nrrd")
        result = process(
            formats.read(draft / "case.h5"),
            method="both",
            spacing_mm=_SPACING_MM,
            progress=part_of(progress, 0.45, 0.7),
        )
        # The draft folder is about to go.
        source = str((out / "case.h5").absolute())
        result = replace(result, provenance=replace(result.provenance, source=source))
        write_files(result, draft, part_of(progress, 0.7, 0.73))
        progress(0.73, "Drawing")
        review = review_case(result, [Reading(draft / "case.seg.nrrd")])
        write_overview(review, draft / "overlays.png", _SUBJECT)
        write_review(review, draft / "report.html", _SUBJECT)
        progress(0.78, "Simulating shear waves")
        speed = write_wave_demo(draft)
        progress(0.85, "Saving the scene")
        try:
            scene.require_mrml()
        except ArfiError as error:
            return review, speed, error
        scene.save_mrb(result, draft / "scene.mrb", segments, name=_SUBJECT, read_options={})
    return review, speed, None
