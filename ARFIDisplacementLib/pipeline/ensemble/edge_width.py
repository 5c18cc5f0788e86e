"""The Loupas kernel that blurs an edge as much as the CNN does, on this very case.

Smoothing alone raises CNR, so that kernel is the fair comparison. The CNN's smoothing follows
the noise, so it is measured: known steps are added to the I/Q, and its response is read.
"""

import numpy as np

from ...core.arrays import Complexes, Floats
from ...core.sampling import Sampling
from ...estimators.frame_pairs import Estimator
from ...estimators.shift import undo_shift
from .confidence import MIN_CONFIDENCE, confidence
from .windows import box_mean

_BAND_MM = 5.0
_LESION_CONTRAST = 0.5
_STEP_RANGE_UM = 1.0, 10.0
_MIN_WAVELENGTHS = 0.5


def matched_kernel(
    cnn: Estimator, reference: Complexes, tracked: Complexes, sampling: Sampling
) -> tuple[float, float] | None:
    """Wavelengths and lines, from frames shaped (plane, line, sample); None without echo."""
    pairs = zip(reference, tracked, strict=True)
    valid = np.array([confidence(*pair, sampling) >= MIN_CONFIDENCE for pair in pairs])
    if not valid.any():
        return None
    plain_um = cnn(reference, tracked).displacement_um
    step_um = float(np.clip(_LESION_CONTRAST * np.median(np.abs(plain_um[valid])), *_STEP_RANGE_UM))

    def measure(axis: int, spacing_mm: float) -> float:
        """The box, in samples along `axis`, whose edges rise as slowly as the CNN's."""
        count = valid.shape[axis]
        band = int(np.clip(round(_BAND_MM / spacing_mm), 1, count // 2))
        wave = np.where(np.arange(count) // band % 2, 1, -1).astype(np.float32)
        pattern = wave if axis == -1 else wave[:, None]
        stepped = undo_shift(tracked, -pattern * step_um / 2, sampling)
        response_um = cnn(reference, stepped).displacement_um - plain_um
        sums, counts = (
            np.moveaxis(values, axis, 0).reshape(count, -1).sum(axis=1)
            for values in (response_um * valid, valid)
        )
        lengths = np.linspace(1, band, 64)
        by_box = [_rise(box_mean(wave[None], 1, n)[0] * counts, counts, wave) for n in lengths]
        return float(np.interp(_rise(sums, counts, wave), np.maximum.accumulate(by_box), lengths))

    samples = measure(-1, sampling.sample_spacing_mm)
    lines = measure(-2, sampling.line_spacing_mm) if sampling.line_spacing_mm else 1.0
    wavelengths = samples * sampling.sample_spacing_mm / sampling.wavelength_mm
    return round(max(wavelengths, _MIN_WAVELENGTHS), 1), round(min(lines, 101), 1)


def _rise(sums: Floats, counts: Floats, wave: Floats) -> float:
    """Half the 10 to 90% width, in samples, of the mean response to a square wave's edges.

    It is taken against the response's own peak, so that overshoot cannot pass for sharpness.
    """
    edges = np.flatnonzero(np.diff(wave)) + 0.5
    distance = np.abs(np.arange(len(wave)) - edges[:, None]).min(axis=0).astype(int)
    mean = np.bincount(distance, sums * wave) / np.maximum(np.bincount(distance, counts), 1)
    rising = np.maximum.accumulate([0, *mean[: int(edges[0]) // 2 + 1]])
    return float(np.interp(0.8 * rising[-1], rising, [0, *np.arange(len(rising) - 1) + 0.5]))
