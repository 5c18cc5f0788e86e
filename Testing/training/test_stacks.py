"""The training cases must hold what the library makes of real frames."""

import numpy as np
import pytest

from ARFIDisplacementLib.estimators.components import Components
from ARFIDisplacementLib.estimators.ensemble_features import CHANNELS
from Training.stack_batches import example_pool
from Training.stacks import LINES, SAMPLES, random_stack


@pytest.mark.parametrize("seed", range(4))
def test_the_echoes_change_as_the_true_displacement_says(seed):
    stack = random_stack(np.random.default_rng([seed, 5]))
    plane = Components(stack.echo[3], stack.aligned_um[3], stack.changes[3])
    _, power, weighted_um = plane.by_sample(stack.sampling)
    true_um = stack.truth_um[3, 0]
    # The beam averages over a push that is narrower than itself, and so reads a little low.
    slope = (weighted_um[0] * true_um).sum() / (power * true_um**2).sum()
    assert 0.8 < slope < 1.05

    examples = np.array(example_pool([stack], np.random.default_rng(seed)))
    assert examples.shape[1:] == (LINES, SAMPLES, CHANNELS + 4)
    assert np.isfinite(examples).all()
