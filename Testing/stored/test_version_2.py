"""What release 0.2.0 stored opens whole. The JSON files have what that release read from it."""

import json
from pathlib import Path

import numpy as np
import pytest

import ARFIDisplacementLib as arfi

STORED = Path(__file__).with_name("version_2")


def test_the_uncompressed_result_file():
    result = arfi.Result.load(STORED / "result.h5")
    expected = json.loads((STORED / "result_means.json").read_text())
    assert list(result.names) == list(expected)
    for name, means in expected.items():
        found = [np.nanmean(result.volume(name, time_ms)) for time_ms in result.times_ms]
        assert found == pytest.approx(means, abs=1e-4)
    assert result.settings == arfi.Settings("both", all_times=True, spacing_mm=0.4)


def test_the_model_file_for_ensembles():
    with arfi.read(STORED.with_name("version_1") / "case.h5") as case:
        frames = case.read_iq(0, [1, 3])
    rates = {"sampling_frequency_hz": 5e6, "demodulation_frequency_hz": 5e6}
    found_um = arfi.estimate(*frames, model=STORED / "model.onnx", line_spacing_mm=0.16, **rates)
    expected_um = json.loads((STORED / "model_um.json").read_text())
    assert found_um[4] == pytest.approx(expected_um, abs=1e-3)
