import json
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError, Settings
from ARFIDisplacementLib.cli.process import command


def test_the_defaults_are_those_that_users_rely_on():
    settings = Settings()
    assert (settings.methods, settings.spacing_mm) == (("cnn",), 0.2)
    assert (settings.kernel_wavelengths, settings.kernel_lines) == (1.5, 1)


def test_numpy_scalars_and_paths_survive_json():
    settings = Settings(
        time_ms=np.float32(0.25), kernel_lines=np.int8(3), mask=np.False_, model=Path("a/ü.onnx")
    )
    assert Settings(**json.loads(json.dumps(settings.to_dict()))) == settings
    assert settings.to_dict(include_paths=False)["model"] == "ü.onnx"


@pytest.mark.parametrize(
    "values",
    [
        {"method": "cnn,,loupas"},
        {"method": []},
        {"method": lambda *frames: 0},
        {"time_ms": np.nan},
        {"time_ms": "0.5"},
        {"spacing_mm": 0},
        {"spacing_mm": 200},
        {"kernel_lines": 0.5},
        {"motion_order": 3},
        {"recovery_ms": -1},
        {"mask": "false"},
        {"normalize": True},
        {"model": ""},
        {"spacing": 0.2},
    ],
    ids=lambda values: next(iter(values)),
)
def test_a_bad_setting_is_refused_by_name(values):
    with pytest.raises(ArfiError, match=next(iter(values))):
        Settings().changed(**values)


def test_every_setting_has_an_option_and_is_documented():
    manual = (Path(__file__).parents[2] / "docs/processing.md").read_text(encoding="utf-8")
    options = {option.name for option in command.params}
    for field in fields(Settings):
        assert field.name in options
        assert f"`{field.name}`" in manual
