"""A small copy of the waves, from which a stored result can plot them."""

import numpy as np

from ...result import ShearWaves
from .motion import Cells, Motion
from .pooling import Pool
from .timing import Timing
from .tracks import Tracks

# Pooling has already made nearer neighbours alike.
_PUSH_STEP_MM, _DEPTH_STEP_MM = 2.5, 2.7
_SMOOTHING_SHARE = 0.5


class Recorder:
    """Fills `waves` plane by plane, with the pooled particle velocity of some of the pushes."""

    def __init__(
        self, planes: int, tracks: Tracks, timing: Timing, cells: Cells, pool: Pool
    ) -> None:
        self._pool, self._dense = pool, timing.dense
        self._pushes = _spread(tracks.push_lateral_mm, _PUSH_STEP_MM)
        self._cells = _spread(cells.depth_mm, _DEPTH_STEP_MM)
        frame_ms, sigma_ms = timing.dense_ms, _SMOOTHING_SHARE * timing.sigma_ms
        middle_ms = (frame_ms[1:] + frame_ms[:-1]) / 2
        time_ms = middle_ms[:: max(1, int(sigma_ms / timing.interval_ms))]
        bells = np.exp(-0.5 * (((time_ms[:, None] - middle_ms) / sigma_ms) ** 2).clip(0, 40))
        of_steps = bells / bells.sum(axis=1, keepdims=True) / np.diff(frame_ms)
        self._to_velocity = -np.diff(of_steps, axis=1, prepend=0, append=0).astype(np.float32)
        offset_mm = tracks.offset_mm[self._pushes]
        self.waves = ShearWaves(
            tracks.push_lateral_mm[self._pushes],
            offset_mm,
            cells.depth_mm[self._cells],
            time_ms,
            np.empty((planes, *offset_mm.shape, len(self._cells), len(time_ms)), np.float16),
        )

    def add(self, plane: int, motion: Motion) -> None:
        um = self._pool.mean(np.moveaxis(motion.um[..., : self._dense], -1, 0), motion.weight)
        kept = np.moveaxis(um[:, self._pushes][..., self._cells], 0, -1)
        self.waves.velocity_um_per_ms[plane] = (kept @ self._to_velocity.T).clip(-6e4, 6e4)


def _spread(places_mm: np.ndarray, step_mm: float) -> np.ndarray:
    """The indices of places about this far apart, with the first and the last."""
    even_mm = np.linspace(places_mm.min(), places_mm.max(), round(np.ptp(places_mm) / step_mm) + 1)
    return np.unique(np.abs(places_mm - even_mm[:, None]).argmin(axis=1))
