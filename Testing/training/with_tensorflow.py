"""Run by test_commands.py, in a process that never loads VTK."""

from dataclasses import replace

import numpy as np
import pytest

from ARFIDisplacementLib.estimators import network
from ARFIDisplacementLib.estimators.ensemble_features import CHANNELS
from ARFIDisplacementLib.estimators.features import Channel
from ARFIDisplacementLib.executors import LocalExecutor
from ARFIDisplacementLib.simulation.pairs import paper_pair
from Testing.estimators.speckle import estimate, shifted
from Training import dataset, train
from Training.broad import broad_pair
from Training.designs import DESIGNS, grown_from_image_network, restore, shipped_weights
from Training.export import export_run
from Training.stacks import random_stack


@pytest.mark.parametrize("name", DESIGNS)
def test_the_keras_weights_and_the_shipped_model_agree(name):
    rng = np.random.default_rng(0)
    design = DESIGNS[name]
    case = {"paper": paper_pair, "broad": broad_pair, "stacks": random_stack}[design.recipe](rng)
    inputs, _ = design.batch(design.pool([case], rng)[:1], rng)
    by_keras = restore(name, shipped_weights(name))(inputs).numpy()
    shipped = network.load(name, None, threads=1)
    if name != "chan2021":
        inputs, by_keras = np.moveaxis(inputs, -1, 1).copy(), np.moveaxis(by_keras, -1, 1)
    np.testing.assert_allclose(shipped(inputs), by_keras, atol=1e-3)


def test_a_grown_network_starts_as_the_image_network():
    inputs = np.random.default_rng(0).standard_normal((1, 8, 24, CHANNELS), np.float32)
    weights = shipped_weights("cnn_image")
    expected = restore("cnn_image", weights)(inputs[..., : len(Channel)])
    np.testing.assert_allclose(grown_from_image_network(weights)(inputs), expected, atol=1e-3)


def test_a_stopped_run_ends_as_an_unbroken_one_does_and_exports(tmp_path, monkeypatch):

    def stop_at_step_12(fraction, step):
        if fraction >= 12 / 20:
            raise KeyboardInterrupt

    monkeypatch.setattr(train, "_STEPS_PER_CHECKPOINT", 10)
    dataset.generate(dataset.Recipe("paper"), (8, 2, 0), tmp_path / "data", LocalExecutor(1))
    run = train.Run("chan2021", str(tmp_path / "data"), steps=20, batch_size=4)
    train.train(run, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train.train(run, tmp_path / "stopped", stop_at_step_12)
    train.train(run, tmp_path / "stopped")
    whole, stopped = (
        np.loadtxt(tmp_path / name / "history.csv", delimiter=",", skiprows=1)
        for name in ("whole", "stopped")
    )
    np.testing.assert_allclose(stopped, whole, rtol=1e-3)
    assert whole[1, 1] < whole[0, 1]
    with pytest.raises(Exception, match="other settings"):
        train.train(replace(run, seed=1), tmp_path / "whole")

    export_run(tmp_path / "whole", tmp_path / "model.onnx")
    frames = shifted(3, lines=2)
    own_um = estimate(frames, "chan2021", model=tmp_path / "model.onnx")
    assert np.isfinite(own_um).all()
    assert not np.allclose(own_um, estimate(frames, "chan2021"))
