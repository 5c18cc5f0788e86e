import shutil

import pytest

from ARFIDisplacementLib import run_batch
from ARFIDisplacementLib.batch import case_review, task
from Testing.batch.running import QUICK, InProcess, write_tiny_case


@pytest.fixture(scope="session")
def tiny_case_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("tiny") / "case.h5"
    write_tiny_case(path)
    return path


@pytest.fixture
def make_cohort(tiny_case_file, tmp_path):
    """Put segmented copies of the tiny case into the folder `cohort`."""

    def make(*names):
        for name in names:
            path = tmp_path / "cohort" / f"{name}.h5"
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(tiny_case_file, path)
            shutil.copy(tiny_case_file.with_suffix(".seg.nrrd"), path.with_suffix(".seg.nrrd"))
        return tmp_path / "cohort"

    return make


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run `cohort` into `out` without drawing. Gives the batch, and the work that was done."""
    work, process = [], task._process

    def spy_on_process(each, threads):
        work.append(f"process {each.case.name}")
        return process(each, threads)

    def write_review(review, path, title, range_um, **more):
        work.append(f"review {title}")
        path.write_text(title)

    monkeypatch.setattr(task, "_process", spy_on_process)
    monkeypatch.setattr(case_review, "write_review", write_review)

    def run(settings=QUICK, cohort="cohort", out="out", **options):
        work.clear()
        options["executor"] = InProcess()
        return run_batch(tmp_path / cohort, tmp_path / out, settings, **options), list(work)

    return run
