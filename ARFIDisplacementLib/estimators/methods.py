"""The methods by name, and the one call that runs any of them."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.errors import ArfiError
from ..core.sampling import Sampling
from . import chan2021, cnn, network
from .loupas import loupas
from .pair import Estimate, Estimator, Options, on_any_pair


def _prepare_loupas(sampling: Sampling, options: Options) -> Estimator:
    _check_range("kernel_wavelengths", options.kernel_wavelengths, 0.1, 100, "wavelengths")
    _check_range("kernel_lines", options.kernel_lines, 1, 101, "lines")
    return lambda reference, tracked: Estimate(
        loupas(
            reference,
            tracked,
            sampling,
            kernel_wavelengths=options.kernel_wavelengths,
            kernel_lines=options.kernel_lines,
        )
    )


_PREPARE: dict[str, Callable[[Sampling, Options], Estimator]] = {
    "cnn": cnn.prepare,
    "loupas": _prepare_loupas,
    "chan2021": chan2021.prepare,
}
METHODS = tuple(_PREPARE)


def estimate(
    reference: Complexes,
    tracked: Complexes,
    method: str = "cnn",
    *,
    sampling_frequency_hz: float,
    demodulation_frequency_hz: float | Floats,
    sound_speed_m_s: float = 1540.0,
    line_spacing_mm: float | None = None,
    kernel_wavelengths: float = 1.5,
    kernel_lines: float = 1,
    model: str | Path | None = None,
    return_std: bool = False,
) -> Any:
    """Axial displacement in µm, positive away from the probe, as float32.

    `reference` and `tracked` are baseband I/Q of shape (..., line, sample); leading axes are
    independent. Without `line_spacing_mm`, "cnn" treats each line alone. The kernel sizes
    apply to "loupas". `model` replaces a network's weights, and `return_std` makes "cnn"
    return `(displacement_um, std_um)`.

    >>> echo = np.ones((1, 64), complex)
    >>> moved = echo * np.exp(-4j * np.pi * 5e6 * 3e-6 / 1540)
    >>> rates = dict(sampling_frequency_hz=5e6, demodulation_frequency_hz=5e6)
    >>> round(float(estimate(echo, moved, "loupas", **rates).mean()), 3)
    3.0
    """
    if return_std and method != "cnn":
        raise ArfiError(f'Method "{method}" gives no standard deviation. Use method "cnn".')
    sampling = Sampling(
        float(sampling_frequency_hz),
        np.asarray(demodulation_frequency_hz, float),
        float(sound_speed_m_s),
        None if line_spacing_mm is None else float(line_spacing_mm),
    )
    estimator = prepare(
        method,
        sampling,
        kernel_wavelengths=kernel_wavelengths,
        kernel_lines=kernel_lines,
        model=model,
    )
    result = estimator(reference, tracked)
    return tuple(result) if return_std else result.displacement_um


def prepare(
    method: str,
    sampling: Sampling,
    *,
    kernel_wavelengths: float = 1.5,
    kernel_lines: float = 1,
    model: str | Path | None = None,
    threads: int | None = None,
) -> Estimator:
    """Check the settings once, and give a thread-safe estimator of frame pairs."""
    if method not in _PREPARE:
        raise ArfiError(f'There is no method "{method}". Choose from {", ".join(METHODS)}.')
    _check_range("sampling_frequency_hz", sampling.sampling_frequency_hz, 1e5, 2e9, "Hz")
    _check_range("demodulation_frequency_hz", sampling.demodulation_frequency_hz, 1e5, 2e8, "Hz")
    _check_range("sound_speed_m_s", sampling.sound_speed_m_s, 300, 7000, "m/s")
    if sampling.line_spacing_mm is not None:
        _check_range("line_spacing_mm", sampling.line_spacing_mm, 0.005, 50, "mm")
    options = Options(kernel_wavelengths, kernel_lines, Path(model) if model else None, threads)
    return partial(on_any_pair, _PREPARE[method](sampling, options), sampling)


def model_sha256(method: str, model: str | Path | None = None) -> str | None:
    """The hash of a method's model files, end to end in name order; None if it has none."""
    files = [Path(model)] if model and method == "cnn" else network.shipped_files(method)
    if not files:
        return None
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _check_range(name: str, value: float | Floats, low: float, high: float, unit: str) -> None:
    for extreme in np.min(value), np.max(value):
        if not low <= extreme <= high:
            raise ArfiError(f"{name} is {extreme:g}. Give it in {unit}, from {low:g} to {high:g}.")
