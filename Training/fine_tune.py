"""The shipped ensemble network, adapted to one probe."""

from pathlib import Path

from ARFIDisplacementLib.core.progress import Progress, part_of
from ARFIDisplacementLib.executors import Executor

from . import dataset
from .designs import shipped_weights
from .export import export_run
from .probe import Probe
from .train import Run, train

_LEARNING_RATE = 4e-4


def fine_tune(
    probe: Probe,
    folder: Path,
    executor: Executor,
    progress: Progress,
    *,
    cases: int,
    steps: int,
    seed: int,
    bfloat16: bool,
) -> Path:
    """Simulate, train and export in `folder`, and return the model's path."""
    data, model = folder / "data", folder / "model.onnx"
    recipe, counts = dataset.Recipe("stacks", seed, probe), (cases, max(1, cases // 20), 0)
    dataset.generate(recipe, counts, data, executor, part_of(progress, 0, 0.3))
    run = Run(
        "cnn_ensemble",
        str(data),
        steps,
        seed,
        cases,
        learning_rate=_LEARNING_RATE,
        start_from=str(shipped_weights("cnn_ensemble")),
        bfloat16=bfloat16,
    )
    train(run, folder / "run", part_of(progress, 0.3, 1))
    export_run(folder / "run", model)
    return model
