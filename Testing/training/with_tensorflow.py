"""Run by test_commands.py, in a process that never loads VTK."""

from dataclasses import replace

import keras
import numpy as np
import pytest

from ARFIDisplacementLib import ArfiError
from ARFIDisplacementLib.estimators import network
from ARFIDisplacementLib.executors import LocalExecutor
from ARFIDisplacementLib.simulation.pairs import paper_pair
from Testing.estimators.speckle import estimate, shifted
from Training import dataset, train
from Training.broad import broad_pair
from Training.designs import DESIGNS, restore, shipped_weights
from Training.export import export_run
from Training.layers import conv
from Training.stacks import random_stack


@pytest.mark.parametrize("name", DESIGNS)
def test_the_keras_weights_and_the_shipped_model_agree(name):
    rng = np.random.default_rng(0)
    design = DESIGNS[name]
    case = {"paper": paper_pair, "broad": broad_pair, "stacks": random_stack}[design.recipe](rng)
    inputs, _ = design.batching.of_cases([case], 1, rng)[0]
    inputs = keras.tree.map_structure(np.float32, inputs)
    by_keras = keras.tree.flatten(restore(name, shipped_weights(name))(inputs))
    inputs = keras.tree.flatten(inputs)
    if name != "chan2021":
        inputs, by_keras = (
            [np.moveaxis(a, -1, 1).copy() for a in each] for each in (inputs, by_keras)
        )
    shipped = network.load(name, None, threads=1).run(*inputs)
    for found, expected in zip(shipped, by_keras, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-3)


def test_a_dilated_layer_trains_what_it_exports_on_any_count_of_lines():
    layers = [conv(3, (1, 3), dilation_rate=(1, 4)), conv(3, (3, 1), dilation_rate=(2, 1))]
    model = keras.Sequential([keras.Input((None, None, 2)), *layers])
    model.compile("sgd", "mse")
    for lines in 8, 3, 5:
        inputs = np.random.default_rng(lines).standard_normal((2, lines, 12, 2), np.float32)
        assert model.train_on_batch(inputs, model(inputs)) < 1e-10


def test_the_weights_of_another_design_are_refused():
    with pytest.raises(ArfiError, match="not the weights of this release's cnn_ensemble"):
        restore("cnn_ensemble", shipped_weights("cnn_image"))


def test_a_stopped_run_ends_as_an_unbroken_one_does_and_exports(tmp_path, monkeypatch):

    def stop_at_step_12(fraction, step):
        if fraction >= 12 / 20:
            raise KeyboardInterrupt

    monkeypatch.setattr(train, "_MIN_STEPS_PER_CHECKPOINT", 10)
    dataset.generate(dataset.Recipe("paper"), (8, 2, 0), tmp_path / "data", LocalExecutor(1))
    run = train.Run(
        "chan2021", str(tmp_path / "data"), steps=20, batch_size=4, pool_shards=2, pool_steps=7
    )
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
    np.savez(tmp_path / "stopped" / "checkpoint.npz", np.zeros(3), history=whole)
    with pytest.raises(ArfiError, match="another release started this run"):
        train.train(run, tmp_path / "stopped")

    export_run(tmp_path / "whole", tmp_path / "model.onnx")
    frames = shifted(3, lines=2)
    own_um = estimate(frames, "chan2021", model=tmp_path / "model.onnx")
    assert np.isfinite(own_um).all()
    assert not np.allclose(own_um, estimate(frames, "chan2021"))
