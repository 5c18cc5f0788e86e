"""What training minimises."""

import keras
from keras import KerasTensor as Tensor
from keras import ops

# The share of errors that two standard deviations hold.
_COVERAGE = 0.945
_CONTRAST_WEIGHT = 0.25
_SPOT_WEIGHT, _SPOT_SAMPLES = 0.7, 6
_IMAGE = 1, 2, 3


def relative_error_loss(targets: Tensor | list[Tensor], outputs: Tensor | list[Tensor]) -> Tensor:
    """For targets from `batches.loss_maps`, and outputs of a correction and a log deviation.

    - The log of each image's RMS error, so that a gain of 1% counts alike at every SNR. The largest
      errors that last over a millimetre count more, since they look like lesions.
    - The share of their contrast that lesions lose. RMS error alone rewards shrinking them.
    - Quantile regression, which fits the standard deviation.

    The squared errors of an ensemble's components add up, as they do in its displacement.
    """
    branches = map(_terms, keras.tree.flatten(targets), keras.tree.flatten(outputs))
    squared, lost, deviation = zip(*branches, strict=True)
    accuracy = 0.5 * ops.mean(ops.log(sum(squared) + 2e-4))
    contrast = lost[0] + 0.3 * sum(lost[1:])
    return accuracy + _CONTRAST_WEIGHT * contrast + 1.5 * sum(deviation)


def _terms(targets: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each image's squared error with its spots; the contrast that is lost; the pinball loss."""
    wanted, scale, weight, lesions = ops.split(targets, 4, axis=-1)
    error = outputs[..., :1] - wanted
    scaled = error * scale
    weighted = weight * scaled
    squared = ops.sum(weighted * scaled, _IMAGE) / (ops.sum(weight, _IMAGE) + 1)
    spots = ops.average_pool(weighted, _SPOT_SAMPLES, _SPOT_SAMPLES // 2, "same")
    squared += _SPOT_WEIGHT * ops.sqrt(ops.mean(spots**4, _IMAGE) + 1e-10)

    lost = ops.sum(scaled * lesions, _IMAGE)
    excess = ops.log(ops.stop_gradient(ops.abs(error)) / 2 + 1e-6) - outputs[..., 1:]
    pinball = ops.maximum(_COVERAGE * excess, (_COVERAGE - 1) * excess)
    return (
        squared,
        ops.mean(ops.sqrt(lost**2 + 0.05**2) - 0.05),
        ops.mean(pinball * ops.sign(scale * weight)),
    )


LOSSES = {
    "l1": keras.losses.MeanAbsoluteError(),
    "l2": keras.losses.MeanSquaredError(),
    "log-cosh": keras.losses.LogCosh(),
    "relative": relative_error_loss,
}
