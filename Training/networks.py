"""The networks, in Keras. All are fully convolutional, with channels last."""

from functools import partial

import keras
from keras import KerasTensor as Tensor
from keras import layers, ops

from ARFIDisplacementLib.estimators.ensemble_features import (
    CHANNELS,
    LOCAL_MEAN,
    WEAK_CHANNELS,
    WEAK_STEP,
    WIDE_MEAN,
)
from ARFIDisplacementLib.estimators.features import Channel

from .layers import ForEachImage, Repeat, conv

PAPER_WIDTHS = (16, 32, 48, 64)
_WEAK_WIDTH = 48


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


def _residual(x: Tensor, depth_dilation: int = 1, lines: int = 3, line_dilation: int = 1) -> Tensor:
    """Along depth, then across lines: as accurate as a square kernel, at two thirds the work."""
    width, small = x.shape[-1], keras.initializers.VarianceScaling(0.1)
    along = conv(width, (1, 3), dilation_rate=(1, depth_dilation), activation="relu")
    across = conv(width, (lines, 1), dilation_rate=(line_dilation, 1), kernel_initializer=small)
    return x + across(along(x))


def cnn_image() -> keras.Model:
    """From a pair's features, as (line, sample, feature), to a correction and a log deviation."""
    inputs = keras.Input((None, None, len(Channel)), name="inputs")
    return keras.Model(inputs, _u_net(inputs, full_width=16, quarter_width=32)[0])


def _u_net(inputs: Tensor, *, full_width: int, quarter_width: int) -> tuple[Tensor, Tensor]:
    """The outputs, and the level that has a quarter of the lines.

    Only lines are strided. Depth is dilated, so that cutting it moves no other estimate.
    """
    full = conv(full_width, 1)(inputs)
    half = conv(32, (2, 3), strides=(2, 1))(inputs)
    half = _residual(_residual(half))
    quarter = conv(quarter_width, (2, 1), strides=(2, 1))(half)
    for depth_dilation, line_dilation in (2, 1), (4, 1), (8, 2), (2, 1):
        quarter = _residual(quarter, depth_dilation, line_dilation=line_dilation)
    half = _residual(half + Repeat(1)(conv(32, 1)(quarter)))
    full = layers.ReLU()(full + Repeat(1)(conv(full_width, 1)(half)))
    return conv(2, (3, 1), kernel_initializer="zeros")(full), quarter


def cnn_ensemble() -> keras.Model:
    """The same for an ensemble: a U-Net for its first component, and a small one for the others.

    The small one is guided by the first, since all components have their edges in the same places.
    """
    first = keras.Input((None, None, CHANNELS), name="inputs")
    weak = keras.Input((None, None, WEAK_CHANNELS), name="weak")
    of_first, quarter = _u_net(first, full_width=32, quarter_width=48)
    guide = conv(_WEAK_WIDTH, (1, 4), strides=(1, 4), activation="tanh")(quarter)
    return keras.Model([first, weak], [of_first, _guided_net(weak, guide)])


def _guided_net(inputs: Tensor, guide: Tensor) -> Tensor:
    """It works on blocks of four lines by four samples, of which `guide` has one image."""
    block, mixed = (4, 4 // WEAK_STEP), partial(conv, _WEAK_WIDTH, 1)
    x = _residual(conv(_WEAK_WIDTH, block, strides=block)(inputs))
    added = ForEachImage()([mixed()(guide), x])
    factor = ForEachImage()([mixed(activation="tanh")(guide), x])
    # Products show whether a component follows the first one or opposes it, and then apply that.
    x = _residual(x + added + mixed()(x) * factor)
    coarser = _residual(_residual(conv(64, 2, strides=2)(x)), 2, line_dilation=2)
    x = x + Repeat(2)(mixed()(coarser))
    x = _residual(x + mixed()(x) * factor)

    # Blocks alone would give a rough image, so two smooth means can be added in any share.
    unfolded = layers.Conv2DTranspose(4, block, strides=block, kernel_initializer="zeros")(x)
    correction, log_std, *shares = ops.split(unfolded, 4, axis=-1)
    for share, mean in zip(shares, (WIDE_MEAN, LOCAL_MEAN), strict=True):
        correction += share * ops.cast(inputs[..., mean : mean + 1], share.dtype)
    return ops.concatenate([correction, log_std], axis=-1)


def cnn_line() -> keras.Model:
    """The same task for lines without near neighbours."""
    inputs = keras.Input((None, None, len(Channel)), name="inputs")
    x = conv(32, (1, 3))(inputs)
    for dilation in 1, 1, 2, 4, 8, 4, 2, 1:
        x = _residual(x, dilation, lines=1)
    return keras.Model(inputs, conv(2, 1, kernel_initializer="zeros")(x))
