"""A least-squares fit that prefers few, sharp edges."""

import numpy as np

from ...core.arrays import Floats

_ITERATIONS = 50
_STEP_TIMES_STRENGTH = 0.02  # For quick convergence, with images whose values are near 1.


class TotalVariation:
    """Finds the image u, (z, x), that minimises `u·matrix·u / 2 - right·u + Σ strength |∇u|`.

    The method is that of Chambolle and Pock (2011). `matrix` is (z, x, x), and `aspect` is the
    step in x over that in z. Each solution goes on from the last.
    """

    def __init__(self, matrix: Floats, start: Floats, usual_strength: float, aspect: float) -> None:
        self._image, self._aspect = start, aspect
        self._step = _STEP_TIMES_STRENGTH / usual_strength
        self._inverse = np.linalg.inv(np.eye(start.shape[1], dtype="f4") + self._step * matrix)
        self._inverse[np.abs(self._inverse) < 1e-12] = 0  # Subnormal numbers are slow.
        self._flow = np.zeros((2, *start.shape), np.float32)

    def solve(self, right: Floats, strength: Floats) -> Floats:
        step, aspect, (across, down) = self._step, self._aspect, self._flow
        dual_step, pull = 1 / (4 * (1 + aspect**2) * step), step * right
        image = ahead = self._image
        for _ in range(_ITERATIONS):
            across[:, :-1] += dual_step * (ahead[:, 1:] - ahead[:, :-1])
            down[:-1] += dual_step * aspect * (ahead[1:] - ahead[:-1])
            self._flow *= strength / np.maximum(np.sqrt(across**2 + down**2), strength)
            divergence = across + aspect * down
            divergence[:, 1:] -= across[:, :-1]
            divergence[1:] -= aspect * down[:-1]
            following = (self._inverse @ (image + step * divergence + pull)[..., None])[..., 0]
            image, ahead = following, 2 * following - image
        self._image = image
        return image
