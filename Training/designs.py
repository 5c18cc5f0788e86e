"""Each network with its data, loss and optimiser."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import keras

from ARFIDisplacementLib.core.errors import ArfiError

from . import batches, networks, stack_batches
from .pools import Batching
from .soap import Soap


@dataclass(frozen=True)
class Design:
    recipe: str
    build: Callable[[], keras.Model]
    batching: Batching
    batch_size: int
    pool_shards: int
    loss: str = "relative"
    optimizer: Callable[..., keras.optimizers.Optimizer] = partial(  # noqa: RUF009 (not changed)
        Soap, global_clipnorm=2.0, weight_decay=0.01
    )
    learning_rate: float = 2e-3


DESIGNS = {
    "chan2021": Design(
        "paper",
        networks.chan2021,
        Batching(batches.paper_batch),
        batch_size=75,
        pool_shards=130,
        loss="l1",
        optimizer=keras.optimizers.Adam,
        learning_rate=1e-3,
    ),
    "cnn_image": Design(
        "broad", networks.cnn_image, Batching(batches.image_batch), batch_size=8, pool_shards=20
    ),
    "cnn_line": Design(
        "broad", networks.cnn_line, Batching(batches.line_batch), batch_size=16, pool_shards=40
    ),
    "cnn_ensemble": Design(
        "stacks",
        networks.cnn_ensemble,
        Batching(stack_batches.stack_batch, stack_batches.examples),
        batch_size=8,
        pool_shards=4,
    ),
}


def shipped_weights(network: str) -> Path:
    return Path(__file__).with_name("weights") / f"{network}.weights.h5"


def restore(network: str, weights: Path) -> keras.Model:
    model = DESIGNS[network].build()
    try:
        model.load_weights(weights)
    except ValueError as error:
        raise ArfiError(
            f"{weights}: these are not the weights of this release's {network}. Use the release "
            "that wrote them, or train again."
        ) from error
    return model
