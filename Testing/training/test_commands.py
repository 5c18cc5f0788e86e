"""TensorFlow crashes beside VTK, so whatever needs it runs in a process of its own."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import ARFIDisplacementLib as arfi
from ARFIDisplacementLib.estimators import network
from ARFIDisplacementLib.estimators.ensemble_features import CHANNELS, WEAK_CHANNELS
from Testing.estimators.speckle import INNER, banded, estimate, step_found_um
from Testing.pipeline.ensemble.echoes import acquire
from Training import dataset
from Training.__main__ import main

ROOT = Path(__file__).parents[2]


def python(*words):
    done = subprocess.run([sys.executable, *map(str, words)], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def training(*words):
    return CliRunner().invoke(main, map(str, words), catch_exceptions=False)


def test_the_checks_that_need_tensorflow():
    python("-m", "pytest", "-q", Path(__file__).with_name("with_tensorflow.py"))


def test_fine_tuning_gives_a_model_for_a_probe_that_the_shipped_one_refuses(tmp_path):
    (tmp_path / "probe.toml").write_text("carrier_hz = 18e6\nline_spacing_mm = [0.04, 0.06]\n")
    sizes = "--cases", 4, "--steps", 3
    python("-m", "Training", "fine-tune", tmp_path / "probe.toml", "--out", tmp_path, *sizes)
    rates = {"demodulation_frequency_hz": 18e6, "sampling_frequency_hz": 18e6}
    (frames, is_high), rates["line_spacing_mm"] = banded(2, 2, 8, **rates), 0.05
    found_um = estimate(frames, "cnn", model=tmp_path / "model.onnx", **rates)
    assert found_um[INNER].mean() == pytest.approx(2, rel=0.05)
    assert step_found_um(found_um, is_high) > 0.5 * 2
    shapes, rng = [(1, CHANNELS, 8, 32), (2, WEAK_CHANNELS, 8, 16)], np.random.default_rng(0)
    inputs = [rng.standard_normal(shape, np.float32) for shape in shapes]
    tuned, shipped = (
        network.load("cnn_ensemble", own, 1) for own in (tmp_path / "model.onnx", None)
    )
    assert not np.allclose(tuned.run(*inputs)[1], shipped.run(*inputs)[1], atol=1e-3), (
        "it was trained"
    )
    case = acquire(lines=8, samples=48)
    fan = replace(case.fan, lateral_mm=case.fan.lateral_mm / 3.2, depth_mm=case.fan.depth_mm / 3.6)
    case = replace(case, fan=fan, demodulation_frequency_hz=18e6)
    result = arfi.process(case, model=tmp_path / "model.onnx")
    assert np.nanmean(result.samples("cnn")) == pytest.approx(8 / 3.6, rel=0.05)
    for refused in rates, {"model": tmp_path / "model.onnx"}:
        with pytest.raises(arfi.ArfiError, match="Use Loupas"):
            estimate(frames, "cnn", **refused)
    assert "nan" in training("evaluate", "cut", "--model", tmp_path / "model.onnx").stdout


def test_a_dataset_grows_without_changing_its_cases_and_its_splits_differ(tmp_path):
    training("generate", "paper", "--out", tmp_path, "--cases", 2, 1, 1, "--workers", 1)
    before = dataset.load(tmp_path, "train")
    training("generate", "paper", "--out", tmp_path, "--cases", 3, 1, 1, "--workers", 1)
    after = [pair for split in dataset.SPLITS for pair in dataset.load(tmp_path, split)]
    np.testing.assert_array_equal(before[1].tracked, after[1].tracked)
    assert len({pair.truth_um.tobytes() for pair in after}) == 5
    other_seed = training("generate", "paper", "--out", tmp_path, "--seed", 1)
    assert "Choose a new folder" in other_seed.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("carrier_hz = 7.5", "carrier_hz is 7.5. Give a number"),
        ("snr_db = [30, 10]", "snr_db is [30, 10]"),
        ("frequency = 5e6", "no setting frequency"),
        ("carrier_hz: 5e6", "not a TOML file"),
    ],
)
def test_a_bad_probe_file_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "probe.toml").write_text(text)
    refusal = training("fine-tune", tmp_path / "probe.toml", "--out", tmp_path / "out").stderr
    assert "probe.toml" in refusal
    assert message in refusal


def test_evaluation_prints_a_table():
    *_, deep, shallow = training("evaluate", "cut").stdout.strip().splitlines()
    assert all(float(row.split("|")[2]) < 1e-3 for row in (deep, shallow))
