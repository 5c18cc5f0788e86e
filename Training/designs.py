"""Each network with its data, loss and optimiser."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from ARFIDisplacementLib.simulation.pairs import SimulatedPair

from . import batches, networks
from .soap import Soap

# The share of errors that two standard deviations hold.
_COVERAGE = 0.95


def relative_error_loss(targets: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
    """The log of each image's RMS error, so that a gain of 1% counts alike at every SNR.

    The second output learns the log of the standard deviation, by quantile regression.
    """
    wanted, scale, weight = tf.unstack(targets, num=3, axis=-1)
    error = outputs[..., 0] - wanted
    squared = tf.reduce_sum(weight * (error * scale) ** 2, (1, 2)) / tf.reduce_sum(weight, (1, 2))
    accuracy = 0.5 * tf.reduce_mean(tf.math.log(squared + 2e-4))

    excess = tf.math.log(tf.stop_gradient(tf.abs(error)) / 2 + 1e-6) - outputs[..., 1]
    pinball = tf.maximum(_COVERAGE * excess, (_COVERAGE - 1) * excess)
    return accuracy + tf.reduce_mean(pinball * tf.sign(scale))


LOSSES = {
    "l1": keras.losses.MeanAbsoluteError(),
    "l2": keras.losses.MeanSquaredError(),
    "log-cosh": keras.losses.LogCosh(),
    "relative": relative_error_loss,
}


@dataclass(frozen=True)
class Design:
    recipe: str
    build: Callable[[], keras.Model]
    batch: Callable[[Sequence[SimulatedPair], np.random.Generator], batches.Batch]
    batch_size: int
    loss: str
    optimizer: Callable[..., keras.optimizers.Optimizer]
    learning_rate: float


_soap = partial(Soap, global_clipnorm=2.0, weight_decay=0.01)
DESIGNS = {
    "chan2021": Design(
        "paper", networks.chan2021, batches.paper_batch, 75, "l1", keras.optimizers.Adam, 1e-3
    ),
    "cnn_image": Design(
        "broad", networks.cnn_image, batches.image_batch, 8, "relative", _soap, 2e-3
    ),
    "cnn_line": Design("broad", networks.cnn_line, batches.line_batch, 16, "relative", _soap, 2e-3),
}


def shipped_weights(network: str) -> Path:
    return Path(__file__).with_name("weights") / f"{network}.weights.h5"


def restore(network: str, weights: Path) -> keras.Model:
    model = DESIGNS[network].build()
    model.load_weights(weights)
    return model
