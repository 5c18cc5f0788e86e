"""What release 0.1.1 stored opens whole. `expected.json` has what that release read from it."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import ARFIDisplacementLib as arfi

STORED = Path(__file__).with_name("version_1")
EXPECTED = json.loads((STORED / "expected.json").read_text())


def test_the_native_file_and_the_toml_description():
    with arfi.read(STORED / "case.h5") as native, arfi.read(STORED / "iq.npy") as described:
        for case in native, described:
            np.testing.assert_array_equal(case.read_iq(0, range(4)), np.load(STORED / "iq.npy"))
            assert case.time_ms == pytest.approx([-0.85, -0.725, 0.25, 0.5])
            assert case.fan.lateral_mm == pytest.approx(0.16 * np.arange(8) - 0.56)
            assert case.fan.depth_mm == pytest.approx(0.154 * np.arange(24))
            assert case.lines_per_push == 4
        assert native.bmode.read_envelope(1).mean() == pytest.approx(EXPECTED["bmode_mean"], 1e-4)


def test_the_result_file_also_after_saving_it_again(tmp_path):
    arfi.Result.load(STORED / "result.h5").save(tmp_path / "result.h5")
    for folder, good_to in (STORED, 1e-4), (tmp_path, 1e-3):  # Saving rounds the values.
        result = arfi.Result.load(folder)
        means = {name: np.nanmean(result.volume(name)) for name in result.names}
        assert means == pytest.approx(EXPECTED["mean"], abs=good_to)
        assert result.methods == ("cnn", "loupas", "loupas_matched")
        assert result.settings == arfi.Settings("both", None, True, 0.4, normalize="self")
        assert result.provenance.read_notes["simulated"] == "sphere phantom"
        assert result.provenance.matched_kernel


def test_the_manifest_tells_the_runs_files_from_the_users(tmp_path):
    folder = shutil.copytree(STORED / "folder", tmp_path / "folder")
    for name, (_, time_ns) in json.loads((folder / ".arfi-run.json").read_text())["files"].items():
        os.utime(folder / name, ns=(time_ns, time_ns))
    if (folder / name).stat().st_mtime_ns != time_ns:
        pytest.skip("this disk rounds the times that were recorded on another")
    (folder / "bmode.nrrd").write_text("edited")
    arfi.write_folder(arfi.Result.load(STORED / "result.h5"), folder)
    assert [path.read_text() for path in folder.glob("earlier-*/*")] == ["edited"]


def test_the_model_file():
    with arfi.read(STORED / "case.h5") as case:
        frames = case.read_iq(0, [1, 3])
    rates = {"sampling_frequency_hz": 5e6, "demodulation_frequency_hz": 5e6}
    found_um = arfi.estimate(*frames, model=STORED / "model.onnx", **rates)
    assert found_um[4] == pytest.approx(EXPECTED["model_um"], abs=1e-3)
