"""The experiments of Chan et al. (2021), on our simulation of their recipe."""

from pathlib import Path

from ARFIDisplacementLib.core.files.atomic import atomic_file
from ARFIDisplacementLib.core.progress import Progress, part_of
from ARFIDisplacementLib.executors import Executor

from .. import dataset
from ..tables import markdown
from ..yardsticks import stacked, tuned_kernel
from . import accuracy, learning, phantom, timing


def reproduce(
    folder: Path,
    executor: Executor,
    progress: Progress,
    *,
    steps: int,
    repeats: int,
    bfloat16: bool,
) -> str:
    """Write the figures and `tables.md`, and return the tables. Finished runs are reused."""
    data = folder / "data"
    recipe, counts = dataset.Recipe("paper"), dataset.DEFAULT_CASES["paper"]
    dataset.generate(recipe, counts, data, executor, part_of(progress, 0, 0.2))
    test = stacked(dataset.load(data, "test"))
    kernel = tuned_kernel(test)
    runs = learning.Runs(data, folder / "runs", steps, bfloat16)
    tables = [
        accuracy.errors(test, kernel, folder / "lines.png"),
        learning.curve(runs, repeats, folder / "learning.png", part_of(progress, 0.2, 0.8)),
        learning.losses(runs, part_of(progress, 0.8, 1)),
        accuracy.bounds(test),
        *phantom.experiments(kernel, folder / "phantom.png"),
        timing.times(test),
    ]
    text = "\n\n".join(map(markdown, tables)) + "\n"
    with atomic_file(folder / "tables.md") as draft:
        draft.write_text(text, encoding="utf-8")
    return text
