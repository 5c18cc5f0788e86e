"""The Loupas kernel that blurs an edge as much as the CNN does, on this very case.

Smoothing alone raises CNR, so that kernel is the fair comparison. The CNN's smoothing follows
the noise, so it is measured: known steps are added to the I/Q, and its response is read.
"""

from collections.abc import Callable

import numpy as np

from ...core.arrays import Floats, Mask
from .windows import box_mean

_BAND_MM = 5.0
_LESION_CONTRAST = 0.5
_STEP_RANGE_UM = 1.0, 10.0


def box_lengths(
    with_added: Callable[[Floats], Floats], valid: Mask, spacings_mm: tuple[float | None, ...]
) -> list[float]:
    """The box whose edges rise as slowly as an estimator's, in steps along each axis.

    `with_added(um)` is the estimate as (plane, line, sample), after this displacement is added
    to the data. An axis without a spacing gets 1.
    """
    plain_um = with_added(np.zeros(valid.shape, np.float32))
    step_um = float(np.clip(_LESION_CONTRAST * np.median(np.abs(plain_um[valid])), *_STEP_RANGE_UM))

    def measure(axis: int, spacing_mm: float) -> float:
        count = valid.shape[axis]
        band = int(np.clip(round(_BAND_MM / spacing_mm), 1, count // 2))
        wave = np.where(np.arange(count) // band % 2, 1, -1).astype(np.float32)
        pattern = np.broadcast_to(wave.reshape(-1, *[1] * (valid.ndim - 1 - axis)), valid.shape)
        response_um = with_added(pattern * step_um / 2) - plain_um
        sums, counts = (
            np.moveaxis(values, axis, 0).reshape(count, -1).sum(axis=1)
            for values in (response_um * valid, valid)
        )
        lengths = np.linspace(1, band, 64)
        by_box = [_rise(box_mean(wave[None], 1, n)[0] * counts, counts, wave) for n in lengths]
        return float(np.interp(_rise(sums, counts, wave), np.maximum.accumulate(by_box), lengths))

    return [
        measure(axis, spacing_mm) if spacing_mm and valid.shape[axis] > 1 else 1.0
        for axis, spacing_mm in enumerate(spacings_mm)
    ]


def _rise(sums: np.ndarray, counts: np.ndarray, wave: Floats) -> float:
    """Half the 10 to 90% width, in samples, of the mean response to a square wave's edges.

    It is taken against the response's own peak, so that overshoot cannot pass for sharpness.
    """
    edges = np.flatnonzero(np.diff(wave)) + 0.5
    distance = np.abs(np.arange(len(wave)) - edges[:, None]).min(axis=0).astype(int)
    mean = np.bincount(distance, sums * wave) / np.maximum(np.bincount(distance, counts), 1)
    reach = int(edges[0]) // (2 if len(edges) > 1 else 1)
    rising = np.maximum.accumulate([0, *mean[: reach + 1]])
    return float(np.interp(0.8 * rising[-1], rising, [0, *np.arange(len(rising) - 1) + 0.5]))
