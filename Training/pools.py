"""Batches that are made ahead, so that several cores can feed one fast device."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ARFIDisplacementLib.executors import Executor

from .batches import Batch
from .dataset import Shard


@dataclass(frozen=True)
class Batching:
    """From cases to examples, and from some examples to a batch."""

    batch: Callable[[Sequence[Any], np.random.Generator], Batch]
    examples: Callable[[Sequence[Any], np.random.Generator], Sequence[Any]] = lambda cases, _: cases

    def of_cases(self, cases: Sequence[Any], size: int, rng: np.random.Generator) -> list[Batch]:
        """Each example about once."""
        examples = self.examples(cases, rng)
        groups = np.resize(rng.permutation(len(examples)), (max(len(examples) // size, 1), size))
        return [self.batch([examples[at] for at in group], rng) for group in groups]

    def of_shards(
        self, shards: Sequence[Shard], size: int, seed: list[int], executor: Executor | None
    ) -> Iterator[tuple[int, list[Batch]]]:
        """Each shard's index with its batches, in any order."""

        def of_shard(at: int) -> list[Batch]:
            return self.of_cases(shards[at].load(), size, np.random.default_rng([*seed, at]))

        indices = range(len(shards))
        if executor is None:
            return ((at, of_shard(at)) for at in indices)
        return ((each.item, each.result()) for each in executor.map(of_shard, indices))
