"""SOAP (Vyas et al., 2024): Adam in the eigenbasis of each layer's gradient covariance."""

from typing import Any

import keras
import tensorflow as tf

_MOMENTUM, _AVERAGING = 0.95, 0.99
_STEPS_PER_BASIS = 40


class Soap(keras.optimizers.Optimizer):
    """Each weight is treated as a matrix of inputs by outputs."""

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self._state = []
        for variable in variables:
            columns = variable.shape[-1]
            rows = variable.shape.num_elements() // columns
            shapes = [(rows, columns)] * 2 + [(rows, rows), (columns, columns)] * 2
            self._state.append([self.add_variable(shape) for shape in shapes])

    def update_step(self, gradient: tf.Tensor, variable: Any, learning_rate: tf.Tensor) -> None:
        state = self._state[self._get_variable_index(variable)]
        momentum, variance, left_covariance, right_covariance, left, right = state
        gradient = tf.reshape(gradient, momentum.shape)
        step = tf.cast(self.iterations + 1, tf.float32)

        def average(running: Any, new: tf.Tensor, keep: float) -> tf.Tensor:
            self.assign(running, keep * running + (1 - keep) * new)
            return running / (1 - keep**step)

        def basis(vectors: Any, products: Any, new: tf.Tensor) -> tf.Tensor:
            covariance = average(products, new, _AVERAGING)
            due = (self.iterations < 10) | (self.iterations % _STEPS_PER_BASIS == 0)
            # Single precision fails to converge on the rank-deficient first covariances.
            current = tf.cond(
                due,
                lambda: tf.cast(tf.linalg.eigh(tf.cast(covariance, tf.float64))[1], tf.float32),
                lambda: tf.convert_to_tensor(vectors),
            )
            self.assign(vectors, current)
            return current

        left = basis(left, left_covariance, tf.matmul(gradient, gradient, transpose_b=True))
        right = basis(right, right_covariance, tf.matmul(gradient, gradient, transpose_a=True))

        def rotated(matrix: tf.Tensor) -> tf.Tensor:
            return tf.matmul(left, matrix, transpose_a=True) @ right

        mean = rotated(average(momentum, gradient, _MOMENTUM))
        spread = tf.sqrt(average(variance, rotated(gradient) ** 2, _AVERAGING)) + 1e-8
        change = tf.matmul(left @ tf.clip_by_value(mean / spread, -3, 3), right, transpose_b=True)
        self.assign_sub(variable, learning_rate * tf.reshape(change, variable.shape))
