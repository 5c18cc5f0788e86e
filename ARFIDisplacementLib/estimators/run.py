"""The one call that runs any method."""

import hashlib
from dataclasses import replace
from functools import partial
from importlib import import_module
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.errors import ArfiError
from ..core.quantities import QUANTITIES
from ..core.sampling import Sampling
from ..core.settings import MATCHED_LOUPAS, METHOD_SETS, MethodFunction, Settings
from . import network, own_function
from .components import ComponentEstimator
from .frame_pairs import Estimator, on_any_pair
from .table import IMPORTED, METHODS, Method, matched_to, method_named


def estimate(
    reference: Complexes,
    tracked: Complexes,
    method: str | MethodFunction = "cnn",
    *,
    sampling_frequency_hz: float,
    demodulation_frequency_hz: float | Floats,
    sound_speed_m_s: float = 1540.0,
    line_spacing_mm: float | None = None,
    kernel_wavelengths: float = Settings.kernel_wavelengths,
    kernel_lines: float = Settings.kernel_lines,
    model: str | Path | None = None,
    return_std: bool = False,
) -> Any:
    """Estimate the axial displacement between two frames.

    Parameters
    ----------
    reference, tracked : complex ndarray, shape (..., line, sample)
        Baseband I/Q, at any gain. Leading axes are independent.
    method : str or callable
        "cnn", "loupas", "ncc", "chan2021", or a function of `(reference, tracked, sampling)`.
    sampling_frequency_hz : float
    demodulation_frequency_hz : float or ndarray, shape (sample,)
    sound_speed_m_s : float
    line_spacing_mm : float, optional
        Without it, "cnn" treats each line alone.
    kernel_wavelengths, kernel_lines : float
        The depth and the width of the kernel of "loupas" and "ncc".
    model : path, optional
        An ONNX file to run in place of the method's own network.
    return_std : bool
        Also return the standard deviation, which only "cnn" gives.

    Returns
    -------
    displacement_um : float32 ndarray, shape (..., line, sample)
        Positive away from the probe. It is finite wherever the input is.
    std_um : float32 ndarray, shape (..., line, sample)
        Only with `return_std`.

    Examples
    --------
    >>> echo = np.ones((1, 64), complex)
    >>> moved = echo * np.exp(-4j * np.pi * 5e6 * 3e-6 / 1540)
    >>> rates = dict(sampling_frequency_hz=5e6, demodulation_frequency_hz=5e6)
    >>> round(float(estimate(echo, moved, "loupas", **rates).mean()), 3)
    3.0
    """
    settings = Settings(
        method=method,
        kernel_wavelengths=kernel_wavelengths,
        kernel_lines=kernel_lines,
        model=model,  # type: ignore[arg-type]
    )
    chosen, *others = methods_of(settings)
    if others:
        raise ArfiError("`estimate` runs one method. Call it once for each, or use `process`.")
    if return_std and not chosen.gives_std:
        raise ArfiError(f'Method "{chosen.name}" gives no standard deviation. Use method "cnn".')
    sampling = Sampling(
        float(sampling_frequency_hz),
        np.asarray(demodulation_frequency_hz, float),
        float(sound_speed_m_s),
        None if line_spacing_mm is None else float(line_spacing_mm),
    )
    found = prepare(chosen.name, sampling, settings)(reference, tracked)
    return tuple(found) if return_std else found.displacement_um


def methods_of(settings: Settings) -> list[Method]:
    """The methods that the settings ask for, as they are to run. Refuses what cannot."""
    for name in settings.functions:
        if name.casefold() in {*METHODS, *METHOD_SETS, *QUANTITIES, IMPORTED}:
            raise ArfiError(f"The name {name} is taken. Give your function another.")
    if unknown := [name for name in settings.methods if name not in METHODS | settings.functions]:
        raise ArfiError(
            f'There is no method "{unknown[0]}". Choose from {", ".join([*METHODS, *METHOD_SETS])}'
            ", or give a function of your own."
        )
    # Progressive tracking is for echoes that change too much to be summed over frames.
    may_denoise = settings.denoise and settings.tracking == "anchored"
    methods = {
        method.name: replace(method, is_denoised=method.is_denoised and may_denoise)
        for method in map(method_named, settings.methods)
    }
    if settings.model and not any(_own_model(name, settings) for name in methods):
        kind = network.read(Path(settings.model)).kind
        raise ArfiError(
            f'{settings.model}: this is a "{kind}" model, which the method '
            f"{' and '.join(methods)} cannot run. Add its method, or leave out the model."
        )
    if MATCHED_LOUPAS in methods:
        if (target := matched_to(methods)) is None:
            raise ArfiError(
                f"The method {MATCHED_LOUPAS} copies the edge width of a network or of your own "
                "function. Add one to the methods."
            )
        # It gets the same frames and planes as its target, so that only the estimators differ.
        is_denoised = methods[target].is_denoised
        methods[MATCHED_LOUPAS] = replace(methods[MATCHED_LOUPAS], is_denoised=is_denoised)
    return list(methods.values())


def prepare(
    method: str,
    sampling: Sampling,
    settings: Settings | None = None,
    *,
    threads: int | None = None,
    **overrides: Any,
) -> Estimator:
    """Check the sampling once, and give a thread-safe estimator of frame pairs.

    Keywords override single `settings`.
    """
    settings = (settings or Settings()).changed(**overrides)
    _check_range("sampling_frequency_hz", sampling.sampling_frequency_hz, 1e5, 2e9, "Hz")
    _check_range("demodulation_frequency_hz", sampling.demodulation_frequency_hz, 1e5, 2e8, "Hz")
    _check_range("sound_speed_m_s", sampling.sound_speed_m_s, 300, 7000, "m/s")
    if sampling.line_spacing_mm is not None:
        _check_range("line_spacing_mm", sampling.line_spacing_mm, 0.005, 50, "mm")
    if function := settings.functions.get(method):
        estimator = own_function.prepare(function, sampling)
    else:
        own = replace(settings, model=_own_model(method, settings))
        module = import_module(f".{METHODS[method].module}", __package__)
        estimator = module.prepare(sampling, own, threads)
    reach_lines = ceil((settings.kernel_lines - 1) / 2) if method_named(method).has_kernel else None
    return partial(on_any_pair, estimator, sampling, reach_lines)


def prepare_for_components(
    method: str, sampling: Sampling, settings: Settings, threads: int | None = None
) -> ComponentEstimator:
    """The same for a method whose line in the table has `is_denoised`."""
    own = replace(settings, model=_own_model(method, settings))
    module = import_module(f".{METHODS[method].module}", __package__)
    return module.prepare_for_components(sampling, own, threads)


def model_sha256(settings: Settings) -> dict[str, str]:
    """For each method that has networks, the hash of their files, end to end."""
    hashes = {}
    for method in map(method_named, settings.methods):
        own = _own_model(method.name, settings)
        if files := [Path(own)] if own else [*map(network.shipped_file, method.networks)]:
            hashes[method.name] = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
    return hashes


def _own_model(method: str, settings: Settings) -> str | None:
    """The user's model file, if it is one for this method."""
    fits = (
        settings.model and network.read(Path(settings.model)).kind in method_named(method).networks
    )
    return settings.model if fits else None


def _check_range(name: str, value: float | Floats, low: float, high: float, unit: str) -> None:
    for extreme in np.min(value), np.max(value):
        if not low <= extreme <= high:
            raise ArfiError(f"{name} is {extreme:g}. Give it in {unit}, from {low:g} to {high:g}.")
