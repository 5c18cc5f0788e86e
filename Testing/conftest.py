"""Fixtures that tests share. Those of session scope are made once: do not change them."""

from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib import cli

settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of outside data, which lies beside the project. Skips where it is absent."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the shared data is absent")
    return folder


@pytest.fixture(scope="session")
def small_case():
    """The part of the simulated prostate that holds "Lesion" and its mirror image, "Healthy"."""
    from ARFIDisplacementLib.simulation import prostate_case

    return prostate_case(
        planes=17,
        sweep_deg=80.0,
        lines=80,
        samples=128,
        track_times_ms=(0.25, 0.5, 0.75),
        mechanics="prescribed",
    )


@pytest.fixture(scope="session")
def small_case_file(small_case, tmp_path_factory):
    """`small_case` as a native file, with `case.seg.nrrd` beside it."""
    from ARFIDisplacementLib.simulation import write_case

    path = tmp_path_factory.mktemp("small_case") / "case.h5"
    write_case(small_case, path)
    return path


@pytest.fixture(scope="session")
def small_result(small_case_file):
    """Both methods at all three times, on 0.4 mm voxels."""
    return arfi.process(arfi.read(small_case_file), method="both", all_times=True, spacing_mm=0.4)


@pytest.fixture(scope="session")
def small_result_folder(small_result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small_result")
    arfi.write_folder(small_result, folder)
    return folder


@pytest.fixture
def run_arfi():
    """Run the `arfi` command in this process. Only an error that it does not handle is raised."""
    return lambda *words: CliRunner().invoke(cli.main, map(str, words), catch_exceptions=False)
