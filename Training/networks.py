"""The networks, in Keras. All are fully convolutional, with channels last."""

from functools import partial

import keras
import tensorflow as tf
from keras import KerasTensor as Tensor
from keras import layers

from ARFIDisplacementLib.estimators.ensemble_features import CHANNELS
from ARFIDisplacementLib.estimators.features import Channel

PAPER_WIDTHS = (16, 32, 48, 64)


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


_conv = partial(_DilatedConv, padding="same")


def _residual(x: Tensor, depth_dilation: int = 1, lines: int = 3, line_dilation: int = 1) -> Tensor:
    """Along depth, then across lines: as accurate as a square kernel, at two thirds the work."""
    width, small = x.shape[-1], keras.initializers.VarianceScaling(0.1)
    along = _conv(width, (1, 3), dilation_rate=(1, depth_dilation), activation="relu")
    across = _conv(width, (lines, 1), dilation_rate=(line_dilation, 1), kernel_initializer=small)
    return x + across(along(x))


def cnn_image() -> keras.Model:
    """From a pair's features, as (line, sample, feature), to a correction and a log deviation."""
    return _u_net(len(Channel), full_width=16, quarter_width=32)


def cnn_ensemble() -> keras.Model:
    """The same for one component of an ensemble, with the planes beside it."""
    return _u_net(CHANNELS, full_width=32, quarter_width=48)


def _u_net(channels: int, *, full_width: int, quarter_width: int) -> keras.Model:
    """Only lines are strided. Depth is dilated, so that cutting it moves no other estimate."""
    inputs = keras.Input((None, None, channels), name="inputs")
    full = _conv(full_width, 1)(inputs)
    half = _conv(32, (2, 3), strides=(2, 1))(inputs)
    half = _residual(_residual(half))
    quarter = _conv(quarter_width, (2, 1), strides=(2, 1))(half)
    for depth_dilation, line_dilation in (2, 1), (4, 1), (8, 2), (2, 1):
        quarter = _residual(quarter, depth_dilation, line_dilation=line_dilation)
    half = _residual(half + _RepeatLines()(_conv(32, 1)(quarter)))
    full = layers.ReLU()(full + _RepeatLines()(_conv(full_width, 1)(half)))
    return keras.Model(inputs, _conv(2, (3, 1), kernel_initializer="zeros")(full))


def cnn_line() -> keras.Model:
    """The same task for lines without near neighbours."""
    inputs = keras.Input((None, None, len(Channel)), name="inputs")
    x = _conv(32, (1, 3))(inputs)
    for dilation in 1, 1, 2, 4, 8, 4, 2, 1:
        x = _residual(x, dilation, lines=1)
    return keras.Model(inputs, _conv(2, 1, kernel_initializer="zeros")(x))
