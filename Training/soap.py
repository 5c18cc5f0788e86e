"""SOAP (Vyas et al., 2024): Adam in the eigenbasis of each layer's gradient covariance."""

import math

import keras
import numpy as np
from keras import KerasTensor as Tensor
from keras import ops

_MOMENTUM, _AVERAGING = 0.95, 0.99
_STEPS_PER_BASIS = 100


class Soap(keras.optimizers.Optimizer):
    """Each weight is treated as a matrix of inputs by outputs."""

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self._state = []
        for variable in variables:
            rows, columns = math.prod(variable.shape[:-1]), variable.shape[-1]
            sides = [(rows, rows), (columns, columns)]
            averages = [self.add_variable(shape) for shape in [(rows, columns)] * 2 + sides]
            self._state.append(averages + [self.add_variable(each, "identity") for each in sides])

    def renew_bases(self, steps_done: int) -> None:
        """Call after each step. It runs in NumPy, which is faster than a GPU on small matrices."""
        is_early_power_of_two = steps_done < _STEPS_PER_BASIS and steps_done.bit_count() == 1
        if is_early_power_of_two or steps_done % _STEPS_PER_BASIS == 0:
            for *_, left_covariance, right_covariance, left, right in self._state:
                for basis, covariance in (left, left_covariance), (right, right_covariance):
                    vectors = np.linalg.eigh(covariance.numpy().astype(float))[1]
                    basis.assign(vectors.astype(np.float32))

    def update_step(self, gradient: Tensor, variable: Tensor, learning_rate: Tensor) -> None:
        state = self._state[self._get_variable_index(variable)]
        momentum, variance, left_covariance, right_covariance, left, right = state
        gradient = ops.reshape(gradient, momentum.shape)
        step = ops.cast(self.iterations + 1, "float32")

        def average(running: keras.Variable, new: Tensor, keep: float) -> Tensor:
            updated = keep * running + (1 - keep) * new
            self.assign(running, updated)
            return updated / (1 - keep**step)

        def rotated(matrix: Tensor) -> Tensor:
            return ops.matmul(ops.transpose(left) @ matrix, right)

        average(left_covariance, gradient @ ops.transpose(gradient), _AVERAGING)
        average(right_covariance, ops.transpose(gradient) @ gradient, _AVERAGING)
        mean = rotated(average(momentum, gradient, _MOMENTUM))
        spread = ops.sqrt(average(variance, rotated(gradient) ** 2, _AVERAGING)) + 1e-8
        change = ops.matmul(left, ops.clip(mean / spread, -3, 3)) @ ops.transpose(right)
        self.assign_sub(variable, learning_rate * ops.reshape(change, variable.shape))
