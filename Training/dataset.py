"""Simulated cases on disk, in seeded shards, so that a stopped run can go on."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ARFIDisplacementLib.core.errors import ArfiError
from ARFIDisplacementLib.core.files.atomic import atomic_file
from ARFIDisplacementLib.core.progress import Progress, silent
from ARFIDisplacementLib.core.sampling import Sampling
from ARFIDisplacementLib.executors import Executor
from ARFIDisplacementLib.simulation.pairs import SimulatedPair, paper_pair

from .broad import PairWithLesions, broad_pair
from .probe import Probe
from .stacks import Stack, random_stack

SPLITS = ("train", "validation", "test")
DEFAULT_CASES = {
    "paper": (26_000, 2_000, 2_000),
    "broad": (10_000, 200, 0),
    "stacks": (2_000, 50, 0),
}
_CASE_TYPES = {"paper": SimulatedPair, "broad": PairWithLesions, "stacks": Stack}
_CASES_PER_SHARD = {"paper": 200, "broad": 200, "stacks": 50}
_RECIPE_FILE = "recipe.json"


@dataclass(frozen=True)
class Recipe:
    """All that decides a dataset's cases. `name` is a key of `DEFAULT_CASES`."""

    name: str
    seed: int = 0
    probe: Probe | None = None

    @classmethod
    def of(cls, folder: Path) -> "Recipe":
        if not (folder / _RECIPE_FILE).is_file():
            raise ArfiError(f"{folder}: there is no dataset here. Run `generate` first.")
        stored = json.loads((folder / _RECIPE_FILE).read_text())
        ranges = {name: (low, high) for name, (low, high) in (stored["probe"] or {}).items()}
        return cls(stored["name"], stored["seed"], Probe(**ranges) if ranges else None)


def generate(
    recipe: Recipe,
    cases: tuple[int, ...],
    folder: Path,
    executor: Executor,
    progress: Progress = silent,
) -> None:
    """Write the shards that `folder` lacks, for so many cases in each of `SPLITS`."""
    if (folder / _RECIPE_FILE).exists() and Recipe.of(folder) != recipe:
        raise ArfiError(f"{folder}: holds data of another recipe or seed. Choose a new folder.")
    with atomic_file(folder / _RECIPE_FILE) as draft:
        draft.write_text(json.dumps(asdict(recipe)))
    size = _CASES_PER_SHARD[recipe.name]
    wanted = [
        (split, first, min(size, count - first))
        for split, count in reversed(list(zip(SPLITS, cases, strict=True)))
        for first in range(0, count, size)
    ]
    missing = [shard for shard in wanted if not _shard_path(folder, *shard).exists()]
    for done, outcome in enumerate(executor.map(partial(_simulate, recipe), missing), start=1):
        split, first, count = outcome.item
        with atomic_file(_shard_path(folder, split, first, count)) as draft:
            np.savez(draft, allow_pickle=False, **outcome.result())
            for other_size in folder.glob(f"{split}-{first:07}-*.npz"):
                other_size.unlink()
        progress(done / len(missing), "Simulating")


@dataclass(frozen=True)
class Shard:
    """The first so many cases of one file."""

    path: Path
    cases: int

    def load(self) -> list[Any]:
        case_type = _CASE_TYPES[Recipe.of(self.path.parent).name]
        with np.load(self.path) as file:
            arrays = dict(file)
        return [
            case_type(**{name: each[case] for name, each in arrays.items()}, sampling=Sampling(*of))
            for case, of in enumerate(arrays.pop("sampling")[: self.cases].tolist())
        ]


def shards(folder: Path, split: str, cases: int | None = None) -> list[Shard]:
    """Those that hold a split's cases, or its first so many."""
    found = []
    for path in sorted(folder.glob(f"{split}-*.npz")):
        first, count = map(int, path.stem.split("-")[1:])
        if cases is None or first < cases:
            found.append(Shard(path, min(count, cases - first) if cases else count))
    if not found:
        raise ArfiError(f"{folder}: there are no {split} cases here. Run `generate` first.")
    return found


def load(folder: Path, split: str, cases: int | None = None) -> list[Any]:
    return [case for shard in shards(folder, split, cases) for case in shard.load()]


def _shard_path(folder: Path, split: str, first: int, count: int) -> Path:
    return folder / f"{split}-{first:07}-{count}.npz"


def _simulate(recipe: Recipe, shard: tuple[str, int, int]) -> dict[str, np.ndarray]:
    split, first, count = shard
    makers: dict[str, Callable[[np.random.Generator], Any]] = {
        "paper": paper_pair,
        "broad": partial(broad_pair, probe=recipe.probe),
        "stacks": partial(random_stack, probe=recipe.probe),
    }
    cases = [
        makers[recipe.name](np.random.default_rng([recipe.seed, SPLITS.index(split), case]))
        for case in range(first, first + count)
    ]
    settings = [
        (each.sampling_frequency_hz, each.carrier_hz, each.sound_speed_m_s, each.line_spacing_mm)
        for each in (case.sampling for case in cases)
    ]
    return {"sampling": np.array(settings)} | {
        field.name: np.stack([getattr(case, field.name) for case in cases])
        for field in fields(cases[0])
        if field.name != "sampling"
    }
