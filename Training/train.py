"""The training loop that every network shares. Keras may run it on TensorFlow or on JAX."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import KerasTensor as Tensor

from ARFIDisplacementLib.core.errors import ArfiError
from ARFIDisplacementLib.core.files.atomic import atomic_file
from ARFIDisplacementLib.core.progress import Progress, silent
from ARFIDisplacementLib.executors import Executor

from . import dataset
from .batches import Batch
from .designs import DESIGNS, Design, restore
from .losses import LOSSES
from .soap import Soap

WEIGHTS_FILE = "model.weights.h5"
_RUN_FILE, _CHECKPOINT_FILE, _HISTORY_FILE = "run.json", "checkpoint.npz", "history.csv"
_MIN_STEPS_PER_CHECKPOINT, _MAX_CHECKPOINTS = 500, 30
_VALIDATION_CASES = 400


@dataclass(frozen=True)
class Run:
    """All that decides a trained network. What is None comes from its design.

    Batches are made from `pool_shards` shards at a time, and serve for `pool_steps` steps.
    """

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
    pool_shards: int | None = None
    pool_steps: int = 500

    @classmethod
    def of(cls, folder: Path) -> "Run":
        if not (folder / _RUN_FILE).is_file():
            raise ArfiError(f"{folder}: there is no training run here. Run `train` first.")
        stored = json.loads((folder / _RUN_FILE).read_text())
        stored.pop("grow_from", None)  # A setting of release 0.2.0.
        return cls(**stored)


def train(
    run: Run, folder: Path, progress: Progress = silent, executor: Executor | None = None
) -> None:
    """Train into `folder`. A stopped run goes on from its last checkpoint, to the same end.

    With an `executor`, its workers make the batches.
    """
    if (folder / _RUN_FILE).exists() and Run.of(folder) != run:
        raise ArfiError(f"{folder}: holds a run with other settings. Choose a new folder.")
    design, data = DESIGNS[run.network], Path(run.data)
    if dataset.Recipe.of(data).name != design.recipe:
        raise ArfiError(f"{run.data}: {run.network} needs data from `generate {design.recipe}`.")

    def batches_of(shards: Sequence[dataset.Shard], *seed: int) -> list[Batch]:
        made = design.batching.of_shards(
            shards, run.batch_size or design.batch_size, [*seed], executor
        )
        on_device = {
            at: keras.tree.map_structure(keras.ops.convert_to_tensor, each) for at, each in made
        }
        return [batch for at in sorted(on_device) for batch in on_device[at]]

    shards = dataset.shards(data, "train", run.cases)
    validation = batches_of(dataset.shards(data, "validation", _VALIDATION_CASES), 0)
    with atomic_file(folder / _RUN_FILE) as draft:
        draft.write_text(json.dumps(asdict(run), indent=2))
    learner = _compiled(run, design)
    variables = [*learner.network.weights, *learner.optimizer.variables]
    history = _resume(variables, folder / _CHECKPOINT_FILE)
    steps_per_checkpoint = max(_MIN_STEPS_PER_CHECKPOINT, run.steps // _MAX_CHECKPOINTS)

    pool: list[Batch] = []
    losses: list[float] = []
    for step in range(int(learner.optimizer.iterations), run.steps):
        pool_number, at = divmod(step, run.pool_steps)
        if at == 0 or not pool:
            pool.clear()  # Two pools may not fit in memory.
            rng = np.random.default_rng([run.seed, pool_number])
            count = min(run.pool_shards or design.pool_shards, run.steps)
            chosen = np.resize(rng.permutation(len(shards)), count)
            pool = batches_of([shards[each] for each in chosen], run.seed, pool_number)
            order = np.argsort(rng.random((run.pool_steps // len(pool) + 1, len(pool)))).ravel()
        losses.append(float(learner.train_on_batch(*pool[order[at]])))
        if isinstance(learner.optimizer, Soap):
            learner.optimizer.renew_bases(step + 1)
        progress((step + 1) / run.steps, f"Loss {sum(losses) / len(losses):.3f}")
        if (step + 1) % steps_per_checkpoint == 0 or step + 1 == run.steps:
            validation_loss = np.mean([learner.test_on_batch(*batch) for batch in validation])
            history.append([step + 1, sum(losses) / len(losses), float(validation_loss)])
            _save(learner.network, variables, history, folder)
            losses = []


class _Learner(keras.Model):
    """A network with one loss for all of its outputs. Keras would give each output its own."""

    def __init__(self, network: keras.Model, loss: str) -> None:
        super().__init__(name="learner", dtype="float32")
        self.network, self._loss_name, self.built = network, loss, True

    def call(self, inputs: Any, training: bool = False) -> Any:
        return keras.tree.map_structure(_as_float32, self.network(inputs, training=training))

    def compute_loss(self, x: Any, y: Any, y_pred: Any, sample_weight: None = None) -> Tensor:
        return LOSSES[self._loss_name](keras.tree.map_structure(_as_float32, y), y_pred)


def _as_float32(values: Tensor) -> Tensor:
    return keras.ops.cast(values, "float32")


def _compiled(run: Run, design: Design) -> _Learner:
    keras.utils.set_random_seed(run.seed)
    keras.config.set_dtype_policy("mixed_bfloat16" if run.bfloat16 else "float32")
    network = restore(run.network, Path(run.start_from)) if run.start_from else design.build()
    keras.config.set_dtype_policy("float32")
    warmup_steps = min(200, run.steps // 10)
    rate = run.learning_rate or design.learning_rate
    schedule = keras.optimizers.schedules.CosineDecay(
        rate / 100, run.steps - warmup_steps, 0.005, warmup_target=rate, warmup_steps=warmup_steps
    )
    learner = _Learner(network, run.loss or design.loss)
    learner.compile(design.optimizer(learning_rate=schedule))
    learner.optimizer.build(learner.trainable_variables)
    return learner


def _resume(variables: list[keras.Variable], path: Path) -> list[list[float]]:
    if not path.exists():
        return []
    with np.load(path) as checkpoint:
        stored = [checkpoint[f"arr_{index}"] for index in range(len(checkpoint) - 1)]
        if [each.shape for each in stored] != [each.shape for each in variables]:
            raise ArfiError(f"{path}: another release started this run. Choose a new folder.")
        for variable, values in zip(variables, stored, strict=True):
            variable.assign(values)
        return checkpoint["history"].tolist()


def _save(
    network: keras.Model, variables: list[keras.Variable], history: list[list[float]], folder: Path
) -> None:
    with atomic_file(folder / WEIGHTS_FILE) as draft:
        network.save_weights(draft)
    with atomic_file(folder / _HISTORY_FILE) as draft:
        header = "step,training_loss,validation_loss"
        np.savetxt(draft, history, "%.6g", ",", header=header, comments="")
    with atomic_file(folder / _CHECKPOINT_FILE) as draft:
        np.savez(draft, *(variable.numpy() for variable in variables), history=history)
