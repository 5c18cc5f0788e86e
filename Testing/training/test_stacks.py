"""The training cases must hold what the library makes of real frames."""

import numpy as np
import pytest

from ARFIDisplacementLib.estimators.components import Components
from ARFIDisplacementLib.estimators.ensemble_features import CHANNELS, WEAK_CHANNELS, WEAK_STEP
from Training.stack_batches import examples
from Training.stacks import LINES, SAMPLES, random_stack


@pytest.mark.parametrize("seed", range(4))
def test_the_echoes_change_as_the_true_displacement_says(seed):
    stack = random_stack(np.random.default_rng([seed, 5]))
    plane = Components(stack.echo[3], stack.aligned_um[3], stack.changes[3])
    _, power, weighted_um = plane.by_sample(stack.sampling)
    true_um = stack.truth_um[3, 0]
    # The beam averages over detail that is finer than itself, and so can read a little low.
    slope = (weighted_um[0] * true_um).sum() / (power * true_um**2).sum()
    assert 0.8 < slope < 1.05

    first, weak = map(np.array, zip(*examples([stack], np.random.default_rng(seed)), strict=True))
    assert first.shape[1:] == (LINES, SAMPLES, CHANNELS + 4)
    assert weak.shape[1:] == (LINES, SAMPLES // WEAK_STEP, WEAK_CHANNELS + 4)
    assert np.isfinite(first).all()
    assert np.isfinite(weak).all()
