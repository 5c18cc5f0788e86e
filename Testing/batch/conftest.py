import shutil

import pytest

from ARFIDisplacementLib import simulation


@pytest.fixture(scope="session")
def tiny_case_file(tmp_path_factory):
    """Just enough of the prostate to hold the segments "Lesion" and "Healthy"."""
    path = tmp_path_factory.mktemp("tiny") / "case.h5"
    sharp_lesion = simulation.Body((9, 21, 2), (4.6, 3.4, 4.6), edge_mm=0.2, speed_m_s=7.2)
    case = simulation.prostate_case(
        anatomy=simulation.Anatomy(lesions=(sharp_lesion,)),
        planes=7,
        sweep_deg=60.0,
        lines=56,
        samples=112,
        track_times_ms=(0.5, 0.75),
        bmode=False,
        mechanics="prescribed",
    )
    simulation.write_case(case, path)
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
