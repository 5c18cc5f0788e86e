"""Layers that take TensorFlow's own operations where they can: those export well to ONNX."""

from functools import partial
from itertools import product

import keras
from keras import KerasTensor as Tensor
from keras import ops

Shape = tuple[int | None, ...]

_IS_TENSORFLOW = keras.backend.backend() == "tensorflow"
if _IS_TENSORFLOW:
    import tensorflow as tf


class _DilatedConv(keras.layers.Conv2D):
    """Weight files hold this name.

    TensorFlow's own dilation exports best, but without AVX-512 its gradient takes 40 times as long.
    Keras' way, which shuffles space into the batch, fails once the count of lines varies.
    """

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        if not _IS_TENSORFLOW or max(self.dilation_rate) == 1:
            return super().call(inputs)
        kernel, rates = self.kernel, self.dilation_rate
        if training:
            inputs, rates = _taps(inputs, self.kernel_size, rates), (1, 1)
            kernel = ops.reshape(kernel, (1, 1, -1, self.filters))
        found = tf.nn.conv2d(inputs, kernel, 1, "SAME", dilations=rates)
        return self.activation(tf.nn.bias_add(found, self.bias))


def _taps(inputs: Tensor, sizes: tuple[int, int], rates: tuple[int, int]) -> Tensor:
    """As channels, all that a dilated kernel of odd sizes sees from each place."""
    reaches = [size // 2 * rate for size, rate in zip(sizes, rates, strict=True)]
    padded = ops.pad(inputs, [(0, 0), *((reach, reach) for reach in reaches), (0, 0)])
    lines, samples = (
        [slice(start, start - 2 * reach or None) for start in range(0, 2 * reach + 1, rate)]
        for reach, rate in zip(reaches, rates, strict=True)
    )
    return ops.concatenate([padded[:, *at] for at in product(lines, samples)], axis=-1)


conv = partial(_DilatedConv, padding="same")


class Repeat(keras.layers.Layer):
    """Each line twice, and each sample so many times."""

    def __init__(self, samples: int) -> None:
        super().__init__()
        self.samples = samples

    def call(self, inputs: Tensor) -> Tensor:
        if _IS_TENSORFLOW:
            size = tf.shape(inputs)[1:3] * [2, self.samples]
            return tf.raw_ops.ResizeNearestNeighbor(images=inputs, size=size)
        return ops.repeat(ops.repeat(inputs, 2, axis=1), self.samples, axis=2)

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (shape[0], None, None, shape[3])


class ForEachImage(keras.layers.Layer):
    """The first input, repeated until it has as many images as the second."""

    def call(self, inputs: list[Tensor]) -> Tensor:
        return ops.broadcast_to(inputs[0], ops.shape(inputs[1]))

    def compute_output_shape(self, shapes: list[Shape]) -> Shape:
        return shapes[1]
