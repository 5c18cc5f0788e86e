"""What release 0.2.0 stored opens whole. `result_means.json` has what that release read from it."""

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
