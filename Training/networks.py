"""The networks, in Keras. All are fully convolutional, with channels last."""

import os
from functools import partial

import keras
import tensorflow as tf
from keras import layers

from ARFIDisplacementLib.estimators.features import CHANNELS

PAPER_WIDTHS = (16, 32, 48, 64)

Tensor = keras.KerasTensor


def chan2021() -> keras.Model:
    """The paper's network: (sample, frame, I/Q) in, displacement in µm for each sample out."""
    options = {"padding": "same", "activation": "relu", "kernel_initializer": "he_normal"}

    def normalised(x: Tensor) -> Tensor:
        return layers.BatchNormalization(momentum=0.95)(x)

    inputs = keras.Input((None, 2, 2), name="inputs")
    # The same network with depth as the inner axis runs twice as fast.
    x = layers.Permute((2, 1, 3))(inputs)
    for width in PAPER_WIDTHS:
        x = layers.MaxPooling2D((1, 2))(layers.Conv2D(width, 3, **options)(normalised(x)))
    for width in (*PAPER_WIDTHS[-2::-1], PAPER_WIDTHS[0]):
        x = layers.Conv2DTranspose(width, 3, strides=(1, 2), **options)(normalised(x))
    x = layers.Conv2D(1, (2, 1), kernel_initializer="he_normal")(normalised(x))
    return keras.Model(inputs, x[:, 0, :, 0])


class _DilatedConv(layers.Conv2D):
    """Uses TensorFlow's own dilated kernel, where Keras would shuffle space into the batch."""

    def convolution_op(self, inputs: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
        return tf.nn.conv2d(inputs, kernel, self.strides, "SAME", dilations=self.dilation_rate)


class _RepeatLines(layers.Layer):
    """Each line twice."""

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        return tf.raw_ops.ResizeNearestNeighbor(images=inputs, size=tf.shape(inputs)[1:3] * [2, 1])

    def compute_output_shape(self, shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (shape[0], None, *shape[2:])


conv = partial(_DilatedConv, padding="same")
VARIANT = os.environ.get("VARIANT", "relu")


def _block(x, kernel, dilation=1):
    width = x.shape[-1]
    small = keras.initializers.VarianceScaling(0.1)
    if VARIANT == "gate":
        y = conv(width, kernel, dilation_rate=dilation)(x) * conv(width, 1, activation="sigmoid")(x)
    elif VARIANT == "gate2":
        y = conv(width, kernel, dilation_rate=dilation)(x * conv(width, 1, activation="sigmoid")(x))
        y = layers.ReLU()(y)
    else:
        y = conv(width, kernel, dilation_rate=dilation, activation="relu")(x)
    return x + conv(width, 1, kernel_initializer=small)(y)


def cnn_image() -> keras.Model:
    inputs = keras.Input((None, None, CHANNELS), name="inputs")
    full = conv(16, 1)(inputs)
    half = conv(32, (2, 3), strides=(2, 1))(inputs)
    half = _block(half, 3)
    half = _block(half, 3)
    quarter = conv(32, (2, 1), strides=(2, 1))(half)
    for dilation in (1, 2), (1, 4), (2, 8), (1, 2):
        quarter = _block(quarter, 3, dilation)
    half = half + _RepeatLines()(conv(32, 1)(quarter))
    half = _block(half, 3)
    full = layers.ReLU()(full + _RepeatLines()(conv(16, 1)(half)))
    return keras.Model(inputs, conv(2, (3, 1), kernel_initializer="zeros")(full))


def cnn_line() -> keras.Model:
    inputs = keras.Input((None, None, CHANNELS), name="inputs")
    x = conv(48, (1, 3))(inputs)
    for dilation in 1, 1, 2, 4, 8, 4, 2, 1:
        x = _block(x, (1, 3), (1, dilation))
    return keras.Model(inputs, conv(2, 1, kernel_initializer="zeros")(x))
