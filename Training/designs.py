"""Each network with its data, loss and optimiser."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np

from . import batches, networks, stack_batches
from .soap import Soap


@dataclass(frozen=True)
class Design:
    recipe: str
    build: Callable[[], keras.Model]
    batch: Callable[[Sequence[Any], np.random.Generator], batches.Batch]
    batch_size: int
    loss: str
    optimizer: Callable[..., keras.optimizers.Optimizer]
    learning_rate: float
    pool: Callable[[Sequence[Any], np.random.Generator], Sequence[Any]] = lambda cases, rng: cases
    """From cases to what batches are drawn from. It is made anew at each checkpoint."""


_soap = partial(Soap, global_clipnorm=2.0, weight_decay=0.01)
DESIGNS = {
    "chan2021": Design(
        "paper", networks.chan2021, batches.paper_batch, 75, "l1", keras.optimizers.Adam, 1e-3
    ),
    "cnn_image": Design(
        "broad", networks.cnn_image, batches.image_batch, 8, "relative", _soap, 2e-3
    ),
    "cnn_line": Design("broad", networks.cnn_line, batches.line_batch, 16, "relative", _soap, 2e-3),
    "cnn_ensemble": Design(
        "stacks",
        networks.cnn_ensemble,
        stack_batches.stack_batch,
        8,
        "relative",
        _soap,
        2e-3,
        stack_batches.example_pool,
    ),
}


def shipped_weights(network: str) -> Path:
    return Path(__file__).with_name("weights") / f"{network}.weights.h5"


def restore(network: str, weights: Path) -> keras.Model:
    model = DESIGNS[network].build()
    model.load_weights(weights)
    return model


def grown_from_image_network(weights: Path) -> keras.Model:
    """An ensemble network that starts out by doing what this image network does."""
    model = networks.cnn_ensemble()
    for grown, known in zip(model.weights, restore("cnn_image", weights).weights, strict=True):
        values = grown.numpy()
        values[..., : known.shape[-1]] = 0
        values[tuple(map(slice, known.shape))] = known.numpy()
        grown.assign(values)
    return model
