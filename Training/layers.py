"""Layers that take TensorFlow's own operations where they can: those export well to ONNX."""

from functools import partial

import keras
from keras import KerasTensor as Tensor
from keras import ops

Shape = tuple[int | None, ...]

_IS_TENSORFLOW = keras.backend.backend() == "tensorflow"
if _IS_TENSORFLOW:
    import tensorflow as tf


class _DilatedConv(keras.layers.Conv2D):
    """Weight files hold this name.

    With TensorFlow, Keras dilates by shuffling space into the batch, which exports badly. But
    without AVX-512, the gradient of TensorFlow's own dilation takes 40 times as long.
    """

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        if training or not _IS_TENSORFLOW:
            return super().call(inputs)
        found = tf.nn.conv2d(inputs, self.kernel, self.strides, "SAME", "NHWC", self.dilation_rate)
        return self.activation(tf.nn.bias_add(found, self.bias))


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
