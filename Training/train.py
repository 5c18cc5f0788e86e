"""The training loop that every network shares."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ARFIDisplacementLib.core.errors import ArfiError
from ARFIDisplacementLib.core.files.atomic import atomic_file
from ARFIDisplacementLib.core.progress import Progress, silent

from . import dataset
from .designs import DESIGNS, Design, grown_from_image_network, restore
from .losses import LOSSES

WEIGHTS_FILE = "model.weights.h5"
_RUN_FILE, _CHECKPOINT_FILE, _HISTORY_FILE = "run.json", "checkpoint.npz", "history.csv"
_STEPS_PER_CHECKPOINT = 500
_VALIDATION_CASES = 400


@dataclass(frozen=True)
class Run:
    """All that decides a trained network. What is None comes from its design."""

    network: str
    data: str
    steps: int
    seed: int = 0
    cases: int | None = None
    loss: str | None = None
    learning_rate: float | None = None
    batch_size: int | None = None
    start_from: str | None = None
    bfloat16: bool = False
    grow_from: str | None = None

    @classmethod
    def of(cls, folder: Path) -> "Run":
        if not (folder / _RUN_FILE).is_file():
            raise ArfiError(f"{folder}: there is no training run here. Run `train` first.")
        return cls(**json.loads((folder / _RUN_FILE).read_text()))


def train(run: Run, folder: Path, progress: Progress = silent) -> None:
    """Train into `folder`. A stopped run goes on from its last checkpoint, to the same end."""
    if (folder / _RUN_FILE).exists() and Run.of(folder) != run:
        raise ArfiError(f"{folder}: holds a run with other settings. Choose a new folder.")
    design = DESIGNS[run.network]
    if dataset.Recipe.of(Path(run.data)).name != design.recipe:
        raise ArfiError(f"{run.data}: {run.network} needs data from `generate {design.recipe}`.")
    if run.grow_from and (run.start_from or run.network != "cnn_ensemble"):
        raise ArfiError("Only cnn_ensemble can grow from other weights, and not with --start-from.")
    cases = dataset.load(Path(run.data), "train", run.cases)
    held_out = dataset.load(Path(run.data), "validation", _VALIDATION_CASES)
    validation = design.pool(held_out, np.random.default_rng(0))
    with atomic_file(folder / _RUN_FILE) as draft:
        draft.write_text(json.dumps(asdict(run), indent=2))

    model = _compiled(run, design)
    variables = [*model.weights, *model.optimizer.variables]
    history = _resume(variables, folder / _CHECKPOINT_FILE)
    signature = [
        tf.TensorSpec([None] * (array.ndim - 2) + [None, array.shape[-1]])
        for array in design.batch(validation[:1], np.random.default_rng(0))
    ]
    learn = tf.function(lambda *batch: _learn(model, *batch), input_signature=signature)

    losses: list[float] = []
    for step in range(int(model.optimizer.iterations), run.steps):
        rng = np.random.default_rng([run.seed, step])
        if not losses:
            pool = design.pool(cases, rng)
        chosen = rng.integers(len(pool), size=run.batch_size or design.batch_size)
        losses.append(float(learn(*design.batch([pool[case] for case in chosen], rng))))
        progress((step + 1) / run.steps, f"Loss {np.mean(losses):.3f}")
        if (step + 1) % _STEPS_PER_CHECKPOINT == 0 or step + 1 == run.steps:
            validation_loss = _mean_loss(model, design, validation)
            history.append([step + 1, sum(losses) / len(losses), validation_loss])
            _save(model, variables, history, folder)
            losses = []


def _compiled(run: Run, design: Design) -> keras.Model:
    keras.utils.set_random_seed(run.seed)
    keras.config.set_dtype_policy("mixed_bfloat16" if run.bfloat16 else "float32")
    if run.grow_from:
        model = grown_from_image_network(Path(run.grow_from))
    else:
        model = restore(run.network, Path(run.start_from)) if run.start_from else design.build()
    keras.config.set_dtype_policy("float32")
    warmup_steps = min(200, run.steps // 10)
    rate = run.learning_rate or design.learning_rate
    schedule = keras.optimizers.schedules.CosineDecay(
        rate / 100, run.steps - warmup_steps, 0.005, warmup_target=rate, warmup_steps=warmup_steps
    )
    model.compile(design.optimizer(learning_rate=schedule), LOSSES[run.loss or design.loss])
    model.optimizer.build(model.trainable_variables)
    return model


def _learn(model: keras.Model, inputs: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    with tf.GradientTape() as tape:
        loss = model.loss(targets, tf.cast(model(inputs, training=True), tf.float32))
    model.optimizer.apply(tape.gradient(loss, model.trainable_variables))
    return loss


def _mean_loss(model: keras.Model, design: Design, cases: Sequence[Any]) -> float:
    rng, size = np.random.default_rng(0), design.batch_size
    batches = (design.batch(cases[at : at + size], rng) for at in range(0, len(cases), size))
    losses = [
        model.loss(targets, tf.cast(model(inputs), tf.float32)) for inputs, targets in batches
    ]
    return float(np.mean(losses))


def _resume(variables: list[keras.Variable], path: Path) -> list[list[float]]:
    if not path.exists():
        return []
    with np.load(path) as checkpoint:
        for index, variable in enumerate(variables):
            variable.assign(checkpoint[f"arr_{index}"])
        return checkpoint["history"].tolist()


def _save(
    model: keras.Model, variables: list[keras.Variable], history: list[list[float]], folder: Path
) -> None:
    with atomic_file(folder / WEIGHTS_FILE) as draft:
        # A view without the optimiser, whose state is larger than the weights.
        keras.Model(model.input, model.output).save_weights(draft)
    with atomic_file(folder / _HISTORY_FILE) as draft:
        header = "step,training_loss,validation_loss"
        np.savetxt(draft, history, "%.6g", ",", header=header, comments="")
    with atomic_file(folder / _CHECKPOINT_FILE) as draft:
        np.savez(draft, *(variable.numpy() for variable in variables), history=history)
