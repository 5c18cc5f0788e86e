"""What training minimises."""

import keras
import tensorflow as tf

# The share of errors that two standard deviations hold.
_COVERAGE = 0.935
_CONTRAST_WEIGHT = 0.25
_SPOT_WEIGHT, _SPOT_SAMPLES = 0.7, 6


def relative_error_loss(targets: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
    """For targets from `batches.loss_maps`, and outputs of a correction and a log deviation.

    - The log of each image's RMS error, so that a gain of 1% counts alike at every SNR. The largest
      errors that last over a millimetre count more, since they look like lesions.
    - The share of their contrast that lesions lose. RMS error alone rewards shrinking them.
    - Quantile regression, which fits the standard deviation.
    """
    wanted, scale, weight, lesions = tf.split(targets, 4, axis=-1)
    error = outputs[..., :1] - wanted
    scaled = error * scale
    weighted = weight * scaled
    squared = tf.reduce_sum(weighted * scaled, (1, 2, 3)) / (tf.reduce_sum(weight, (1, 2, 3)) + 1)
    spots = tf.nn.avg_pool2d(weighted, _SPOT_SAMPLES, _SPOT_SAMPLES // 2, "VALID")
    squared += _SPOT_WEIGHT * tf.sqrt(tf.reduce_mean(spots**4, (1, 2, 3)) + 1e-10)
    accuracy = 0.5 * tf.reduce_mean(tf.math.log(squared + 2e-4))

    lost = tf.reduce_sum(scaled * lesions, (1, 2, 3))
    contrast = tf.reduce_mean(tf.sqrt(lost**2 + 0.05**2) - 0.05)

    excess = tf.math.log(tf.stop_gradient(tf.abs(error)) / 2 + 1e-6) - outputs[..., 1:]
    pinball = tf.maximum(_COVERAGE * excess, (_COVERAGE - 1) * excess)
    deviation = tf.reduce_mean(pinball * tf.sign(scale * weight))
    return accuracy + _CONTRAST_WEIGHT * contrast + 1.5 * deviation


LOSSES = {
    "l1": keras.losses.MeanAbsoluteError(),
    "l2": keras.losses.MeanSquaredError(),
    "log-cosh": keras.losses.LogCosh(),
    "relative": relative_error_loss,
}
