"""The whole job on a simulated prostate."""

from pathlib import Path

from . import formats, scene, simulation
from .colours import DISPLACEMENT_RANGE_UM
from .errors import ArfiError
from .pipeline import process
from .progress import Progress, part_of, silent
from .result import replacing_run, write_files
from .review import Reading, Review, review_case
from .review.overview import write_overview
from .review.report import write_review


def run_demo(out: Path, progress: Progress = silent) -> tuple[Review, ArfiError | None]:
    """Fill the folder. Returns what was measured and, if there is no scene, the reason."""
    try:
        scene.require_mrml()
        scene_error = None
    except ArfiError as error:
        scene_error = error
    with replacing_run(out) as draft:
        case = simulation.prostate_case()
        segmentation = simulation.write_case(case, draft / "case.h5", part_of(progress, 0, 0.5))
        acquisition = formats.read(draft / "case.h5")
        result = process(acquisition, method="both", progress=part_of(progress, 0.5, 0.75))
        write_files(result, draft, part_of(progress, 0.75, 0.8))
        progress(0.8, "Drawing")
        review = review_case(result, [Reading(segmentation)])
        write_overview(review, draft / "overlays.png", "Simulated prostate")
        write_review(review, draft / "report.html", "A simulated prostate", DISPLACEMENT_RANGE_UM)
        if not scene_error:
            progress(0.9, "Saving the scene")
            scene.save_mrb(result, draft / "scene.mrb", case.segments(), name="Simulated prostate")
    return review, scene_error
