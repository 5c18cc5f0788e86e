import json

import nrrd
import numpy as np
import pytest

from ARFIDisplacementLib import Volume


@pytest.fixture
def files(tmp_path):
    """Label 1 holds 1 and 3, label 2 holds 5 and 9, and a quarter of each has no estimate."""
    values, labels = np.full((4, 4, 8), np.nan, np.float32), np.ones((4, 4, 8), np.uint8)
    values[1:], labels[..., 4:] = [1, 3, 1, 3, 5, 9, 5, 9], 2
    Volume(values, np.eye(4), "µm", {"method": "loupas"}).write(tmp_path / "v.nrrd")
    header = {"space": "right-anterior-superior", "space directions": np.eye(3)}
    nrrd.write(str(tmp_path / "labels.nrrd"), labels, header, index_order="C")
    return tmp_path / "v.nrrd", tmp_path / "labels.nrrd"


def test_json_has_every_number(run_arfi, files):
    found = json.loads(run_arfi("cnr", *files, "--lesion", 1, "--background", 2, "--json").stdout)
    assert (found["cnr"], found["contrast"], found["gcnr"]) == pytest.approx((5**0.5, -5 / 7, 1))
    assert found["background"] == pytest.approx(
        {"name": "2", "mean": 7, "std": 2, "voxels": 48, "volume_mm3": 64, "measured_share": 0.75}
    )
    assert (found["unit"], found["settings"]) == ("µm", {"method": "loupas"})


def test_text_gives_the_contrast_and_settings_with_the_cnr(run_arfi, files):
    text = run_arfi("cnr", *files, "--lesion", "1.0", "--background", 2).stdout
    assert all(part in text for part in ("2.236", "-0.714", "75.0% measured", "method=loupas"))


@pytest.mark.parametrize(("label", "cause"), [(3, "It has '0', '1', '2'"), (0, "is empty")])
def test_an_error_names_the_file_and_the_cause(run_arfi, files, label, cause):
    done = run_arfi("cnr", *files, "--lesion", label, "--background", 2)
    assert (done.exit_code, done.stdout) == (1, "")
    assert "labels.nrrd" in done.stderr
    assert cause in done.stderr
