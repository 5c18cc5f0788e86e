"""Checking a case's result on its own echoes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .. import __version__
from ..core.acquisition import Acquisition, Sweep
from ..core.arrays import Floats
from ..core.errors import ArfiError
from ..core.progress import Progress, silent
from ..core.settings import Settings
from .description import describe_data
from .record import TUNED_LOUPAS, WITHOUT_OTHER_MAPS, Verification, comparable_settings
from .scores import score_methods
from .trials import Trials, run_trials
from .verdict import best_method, verdict


def verify(
    acquisition: Sweep,
    settings: Settings | None = None,
    *,
    progress: Progress = silent,
    threads: int | None = None,
    **overrides: Any,
) -> Verification:
    """Measure the echoes, each method's error and the lesions that it would show, without truth.

    A few planes go through `process`: as recorded, as replicas whose displacement is known, and
    with planted lesions. Loupas and tuned Loupas always run beside the chosen methods.

    Parameters
    ----------
    acquisition : Acquisition
        As `read` gives it. It is not changed.
    settings, progress, threads, **overrides
        As for `process`.

    Returns
    -------
    Verification

    Examples
    --------
    >>> from ARFIDisplacementLib.simulation import random_patient
    >>> case = random_patient(1, planes=3, lines=48, snr_db=20)
    >>> found = verify(case.acquisition)
    >>> found.best_method, found.error_um["cnn"] < found.error_um["loupas_tuned"]
    ('cnn', True)
    """
    settings = (settings or Settings()).changed(**overrides)
    if not isinstance(acquisition, Acquisition):
        raise ArfiError(
            f"{acquisition.source or 'The case'}: it holds no I/Q, so there are no echoes to "
            "verify on. Give the I/Q that it was made from."
        )
    if TUNED_LOUPAS in map(str.casefold, settings.functions):
        raise ArfiError(f"The name {TUNED_LOUPAS} is taken. Give your function another.")
    settings = settings.changed(method=[settings.method, "loupas"], **WITHOUT_OTHER_MAPS)
    trials = run_trials(acquisition, settings, progress, threads)
    fan, result = acquisition.fan, trials.recorded
    circumstances = {
        "time_ms": result.time_ms,
        "carrier_hz": acquisition.sampling.carrier_hz,
        "shape": fan.shape,
        "extent_mm": [*fan.lateral_mm[[0, -1]], *fan.depth_mm[[0, -1]]],
        "model_sha256": result.provenance.model_sha256,
        "version": __version__,
    }
    found = Verification(
        **_plain(describe_data(acquisition, trials, threads) | score_methods(acquisition, trials)),
        **_plain(circumstances),
        settings=comparable_settings(result),
        example_um=_example_um(trials),
    )
    found = replace(found, best_method=best_method(found))
    progress(1, "Done")
    return replace(found, verdict=verdict(found))


def _example_um(trials: Trials) -> Floats:
    """Of the block in which most was measured."""
    block, blocks = int(trials.is_measured.mean(axis=(1, 2)).argmax()), len(trials.is_measured)
    runs = []
    for at in range(block, blocks * len(trials.layout.groups), blocks):
        planted = [planes[at] for planes in trials.planted.values()]
        middle = len(planted[0].turns_deg) // 2
        truth_um = trials.push_um[block] - planted[0].lost_um[middle]
        runs.append([truth_um, *(each.after_um[middle] for each in planted)])
    return np.array(runs, np.float32)


def _plain(value: Any) -> Any:
    """As JSON holds it: six digits, and None for what is not finite."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(each) for each in value]
    if isinstance(value, float | np.floating):
        return float(f"{value:.6g}") if np.isfinite(value) else None
    return value.item() if isinstance(value, np.generic) else value
