import subprocess
import sys

import h5py
import numpy as np
import pytest

from ARFIDisplacementLib.formats import can_read, case_files
from ARFIDisplacementLib.formats.discovery import find_cases

from . import truth, writers

CASES = ["1_IQreal.bin", "a.h5", "array.npy", "named.toml", "res.mat", "swif", "more/b.uff"]
OTHERS = ["transform.h5", "notes.txt", "mask.npy", "rig.toml", "more", "absent.h5"]


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder, iq = tmp_path_factory.mktemp("cohort"), truth.baseband()[0]
    for name in ("swif", "more", "out"):
        (folder / name).mkdir()
    for stamp in (1, 2):
        writers.write_swif(folder / "swif", stamp, iq, par_name="parameters.mat")
    (folder / "swif/arfi.toml").write_text('angle_deg = "angles.csv"\nbmode = "b.h5"')
    (folder / "swif/angles.csv").write_text("0\n1")
    writers.write_duke_bmode(folder / "swif/b.h5", abs(iq), np.arange(6), truth.LATERAL_MM)
    for name in ("res.mat", "swif/res_1.mat"):
        writers.write_duke_result(folder / name, truth.displacement_um()[0])
    writers.write_qiba(folder, 1, iq)
    writers.write_uff(folder / "more/b.uff", iq)
    whole = writers.write_native(folder / "a.h5").read_bytes()
    (folder / "cut.h5").write_bytes(whole[:5000])
    for name in ("empty.h5", "notes.txt", "._a.h5"):
        (folder / name).touch()
    for name in ("array", "mask", "part"):
        np.save(folder / f"{name}.npy", iq)
    (folder / "array.toml").write_text('axes = ["frame", "line", "sample"]')
    (folder / "named.toml").write_text('data = "part.npy"')
    (folder / "rig.toml").write_text("probe_radius_mm = 10")
    with h5py.File(folder / "transform.h5", "w") as file:
        file["TransformGroup/0/TransformParameters"] = np.eye(3)
    with h5py.File(folder / "out/result.h5", "w") as file:
        file.attrs["format"] = "arfi-result"
    return folder


def test_a_cohort_lists_each_case_once_and_the_damaged_too(cohort):
    found = [path.relative_to(cohort).as_posix() for path in find_cases(cohort)]
    assert sorted(found) == sorted([*CASES, "cut.h5", "empty.h5"])


def test_options_that_a_cohort_shares_make_cases_of_plain_arrays(cohort):
    assert set(find_cases(cohort, axes=["sample"])) - set(find_cases(cohort)) == {
        cohort / "mask.npy",
        cohort / "transform.h5",
    }


def test_a_case_knows_all_of_its_files(cohort):
    names = {path.name for path in case_files(cohort / "swif")}
    assert names == {path.name for path in (cohort / "swif").iterdir()} - {"res_1.mat"}


def test_cases_are_told_from_other_files(cohort):
    names = [*CASES, *OTHERS, "out/result.h5", "cut.h5"]
    assert [name for name in names if can_read(cohort / name)] == CASES


def test_cases_are_told_apart_before_the_dependencies_are_installed(cohort):
    script = (
        "import sys; sys.modules.update(h5py=None, onnxruntime=None)\n"
        "from ARFIDisplacementLib.formats import can_read\n"
        "print(*filter(can_read, sys.argv[1:]))"
    )
    command = [sys.executable, "-c", script, *CASES, *OTHERS]
    assert subprocess.check_output(command, cwd=cohort, text=True).split() == CASES


def test_an_empty_toml_file_marks_a_folder_as_one_sweep(tmp_path):
    for stamp in (1, 2):
        writers.write_qiba(tmp_path, stamp, truth.baseband()[0])
    (tmp_path / "arfi.toml").touch()
    (source,) = find_cases(tmp_path, angle_deg=[0, 1], probe_radius_mm=10).values()
    assert source.read().fan.shape[0] == 2
