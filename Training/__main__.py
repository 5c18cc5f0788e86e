"""The commands. Each imports TensorFlow only if it needs it."""

from pathlib import Path
from typing import Any

import click

from ARFIDisplacementLib.cli import PlainErrors
from ARFIDisplacementLib.cli._progress import progress_bar
from ARFIDisplacementLib.core.errors import ArfiError
from ARFIDisplacementLib.estimators import METHODS, network
from ARFIDisplacementLib.executors import LocalExecutor, choose_executor

from . import dataset
from .evaluate import SECTIONS, Evaluation
from .probe import Probe
from .tables import markdown

_NETWORK = click.Choice(["cnn_ensemble", "cnn_image", "cnn_line", "chan2021"])
_COUNT = click.IntRange(1)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)

_out_folder = click.option("--out", required=True, type=_FOLDER, help="Rerun with it to resume.")
_seed = click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
_scheduler = click.option("--scheduler", help="Simulate on the Dask cluster at this address.")
_bfloat16 = click.option(
    "--bfloat16", is_flag=True, help="Faster on processors that have it, much slower on others."
)


@click.group(cls=PlainErrors)
def main() -> None:
    """Make data, and train, evaluate and export the networks. A GPU is used if there is one."""


@main.command()
@click.argument("recipe", type=click.Choice(list(dataset.DEFAULT_CASES)))
@_out_folder
@click.option("--cases", nargs=3, type=click.IntRange(0), help="Training, validation and test.")
@click.option("--probe", type=_FILE, help="A TOML file that describes the scanner.")
@click.option("--workers", type=_COUNT, help="Local processes.  [default: one for each core]")
@_seed
@_scheduler
def generate(
    recipe: str,
    out: Path,
    cases: tuple[int, ...] | None,
    probe: Path | None,
    workers: int | None,
    seed: int,
    scheduler: str | None,
) -> None:
    """Simulate a dataset: "stacks" for cnn_ensemble, "paper" for chan2021, else "broad"."""
    if probe and recipe == "paper":
        raise ArfiError(f"{probe}: the paper's recipe has its own probe. Use another recipe.")
    chosen = dataset.Recipe(recipe, seed, Probe.read(probe) if probe else None)
    counts, executor = cases or dataset.DEFAULT_CASES[recipe], choose_executor(scheduler, workers)
    with progress_bar() as progress:
        dataset.generate(chosen, counts, out, executor, progress)


@main.command()
@click.argument("network", type=_NETWORK)
@click.option("--data", required=True, type=click.Path(exists=True), help="From `generate`.")
@_out_folder
@click.option("--steps", required=True, type=_COUNT)
@click.option("--cases", type=_COUNT, help="Use only the first so many training cases.")
@click.option("--batch-size", type=_COUNT)
@click.option("--learning-rate", type=click.FloatRange(0, 1, min_open=True))
@click.option("--start-from", type=click.Path(exists=True), help="A .weights.h5 file.")
@click.option("--pool-shards", type=_COUNT, help="Make batches of so many shards at a time.")
@click.option(
    "--pool-steps", type=_COUNT, default=500, show_default=True, help="Use them this long."
)
@click.option("--workers", type=_COUNT, help="Processes that make the batches.  [default: none]")
@_seed
@_bfloat16
def train(out: Path, workers: int | None, **settings: Any) -> None:
    """Train a network. The folder gets its weights, its loss history and a checkpoint."""
    from .train import Run, train

    with progress_bar() as progress:
        train(Run(**settings), out, progress, LocalExecutor(workers) if workers else None)


@main.command()
@click.argument("run", type=_FOLDER)
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path))
def export(run: Path, out: Path) -> None:
    """Write a training run's weights as an ONNX model, for `arfi process --model`."""
    from .export import export_run

    export_run(run, out)


@main.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option(
    "--method",
    type=click.Choice([name for name, each in METHODS.items() if each.networks]),
    default="cnn",
    show_default=True,
)
@click.option("--model", type=_FILE, help="An exported model, in place of a shipped method.")
@click.option("--disk", type=_FILE, help="The real rotating disk, as a native file.")
@click.option("--seed", type=click.IntRange(0), default=Evaluation.seed, show_default=True)
def evaluate(
    sections: tuple[str, ...], method: str, model: Path | None, disk: Path | None, seed: int
) -> None:
    """Print a model's errors on held-out trials. Without a section's name, all of them run."""
    if model:
        kind = network.read(model).kind
        method = next(name for name, each in METHODS.items() if kind in each.networks)
    evaluation = Evaluation(method, model, seed, disk)
    for name in sections or SECTIONS:
        click.echo(markdown(SECTIONS[name](evaluation)) + "\n")


@main.command("fine-tune")
@click.argument("probe", type=_FILE)
@_out_folder
@click.option("--cases", type=_COUNT, default=500, show_default=True)
@click.option("--steps", type=_COUNT, default=3000, show_default=True)
@_seed
@_scheduler
@_bfloat16
def fine_tune(probe: Path, out: Path, scheduler: str | None, **settings: Any) -> None:
    """Adapt the default network to the probe that a TOML file describes."""
    ranges = Probe.read(probe)
    from .fine_tune import fine_tune

    with progress_bar() as progress:
        model = fine_tune(ranges, out, choose_executor(scheduler), progress, **settings)
    click.echo(f"Use it with: arfi process CASE --out DIR --model {model}")


@main.command()
@_out_folder
@click.option("--steps", type=_COUNT, default=600, show_default=True, help="For each run.")
@click.option("--repeats", type=_COUNT, default=2, show_default=True, help="For each size.")
@_scheduler
@_bfloat16
def paper(out: Path, scheduler: str | None, **settings: Any) -> None:
    """Repeat the experiments of Chan et al. (2021), as tables.md and figures."""
    from .paper import reproduce

    with progress_bar() as progress:
        click.echo(reproduce(out, choose_executor(scheduler), progress, **settings))


if __name__ == "__main__":
    main()
