"""Short training runs: the learning curve, and the three losses."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import keras
import numpy as np

from ARFIDisplacementLib.core.progress import Progress, part_of

from .. import dataset
from ..batches import paper_batch
from ..designs import restore
from ..tables import Row
from ..train import WEIGHTS_FILE, Run, train
from .figures import saved_figure

SIZES = (100, 400, 1600, 26_000)
_MEASURED_CASES = 600


@dataclass(frozen=True)
class Runs:
    """Runs of the paper's network, all of one length."""

    data: Path
    folder: Path
    steps: int
    bfloat16: bool

    def errors_um(self, cases: int, loss: str, seed: int, progress: Progress) -> list[float]:
        """Train, and give the mean absolute error on the training and validation cases."""
        folder = self.folder / f"{cases}-{loss}-{seed}"
        run = Run("chan2021", str(self.data), self.steps, seed, cases, loss, bfloat16=self.bfloat16)
        train(run, folder, progress)
        model = restore("chan2021", folder / WEIGHTS_FILE)
        return [
            self._mean_error_um(model, "train", min(cases, _MEASURED_CASES)),
            self._mean_error_um(model, "validation", _MEASURED_CASES),
        ]

    def _mean_error_um(self, model: keras.Model, split: str, cases: int) -> float:
        pairs = dataset.load(self.data, split, cases)
        inputs, truth_um = paper_batch(pairs, np.random.default_rng(0))
        return float(np.abs(model.predict(inputs, verbose=0) - truth_um).mean())


def curve(runs: Runs, repeats: int, figure_path: Path, progress: Progress) -> list[Row]:
    jobs = list(product(SIZES, range(repeats)))
    errors_um = np.reshape(
        [
            runs.errors_um(cases, "l1", seed, _share(progress, done, len(jobs)))
            for done, (cases, seed) in enumerate(jobs)
        ],
        (len(SIZES), repeats, 2),
    )
    means, spreads = errors_um.mean(axis=1), errors_um.std(axis=1)
    splits = "Training", "Validation"
    with saved_figure(figure_path, 5.5, 3.5) as figure:
        axes = figure.subplots()
        for split, mean, spread in zip(splits, means.T, spreads.T, strict=True):
            axes.errorbar(SIZES, mean, spread, marker="o", capsize=3, label=split)
        axes.set(xscale="log", xlabel="Training cases", ylabel="Mean absolute error, µm")
        axes.set_title(f"{repeats} runs of {runs.steps:,} steps at each size")
        axes.legend()
    return [
        {"Training cases": f"{cases:,}"}
        | {f"{split} MAE, µm": f"{mean[at]:.2f}" for at, split in enumerate(splits)}
        for cases, mean in zip(SIZES, means, strict=True)
    ]


def losses(runs: Runs, progress: Progress) -> list[Row]:
    names = "l1", "l2", "log-cosh"
    errors_um = [
        runs.errors_um(SIZES[-1], loss, 0, _share(progress, done, len(names)))[1]
        for done, loss in enumerate(names)
    ]
    return [
        {"Loss": loss, "Validation MAE, µm": f"{error_um:.3f}"}
        for loss, error_um in zip(names, errors_um, strict=True)
    ]


def _share(progress: Progress, done: int, count: int) -> Progress:
    return part_of(progress, done / count, (done + 1) / count)
