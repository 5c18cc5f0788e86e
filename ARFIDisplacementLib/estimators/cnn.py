"""The default estimator: a network that refines a coarse estimate and says how sure it is."""

from functools import partial

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.errors import ArfiError
from ..core.sampling import Sampling
from ..core.settings import Settings
from . import features, network, working_rate
from .components import ComponentEstimator, Components
from .ensemble_cnn import EnsembleNetwork
from .ensemble_pairs import EnsemblePairs
from .frame_pairs import Estimate, Estimator, on_any_pair


def prepare(sampling: Sampling, settings: Settings, threads: int | None) -> Estimator:
    """Use the image network where lines have near neighbours, and the line network elsewhere."""
    chosen = _choose("cnn_image", sampling, settings, threads)

    def estimator(reference: Complexes, tracked: Complexes) -> Estimate:
        is_line = reference.shape[-2] == 1
        model = _load("cnn_line", sampling, settings, threads) if is_line else chosen
        run = _run_ensemble_network if model.kind == "cnn_ensemble" else _run
        copies = [run(model, *copy) for copy in working_rate.split(reference, tracked, sampling)]
        return Estimate(*(working_rate.merge(list(maps)) for maps in zip(*copies, strict=True)))

    return estimator


def prepare_for_components(
    sampling: Sampling, settings: Settings, threads: int | None
) -> ComponentEstimator:
    """Use the ensemble network, unless the lines or the user's own model need one for pairs."""
    model = _choose("cnn_ensemble", sampling, settings, threads)
    if model.kind == "cnn_ensemble":
        return EnsembleNetwork(model, sampling)
    estimator = partial(on_any_pair, prepare(sampling, settings, threads), sampling, None)
    return EnsemblePairs(estimator, sampling)


def _choose(
    kind: str, sampling: Sampling, settings: Settings, threads: int | None
) -> network.Network:
    chosen, spacing_mm = _load(kind, sampling, settings, threads), sampling.line_spacing_mm
    if settings.model and chosen.kind != "cnn_line":
        if spacing_mm is None:
            raise ArfiError(
                f"{settings.model}: this model needs neighbouring lines and their spacing. "
                "Give line_spacing_mm, use the shipped model, or use Loupas (method loupas)."
            )
        chosen.require(sampling, "line_spacing_mm")
    elif spacing_mm is None or not chosen.covers("line_spacing_mm", spacing_mm):
        return _load("cnn_line", sampling, settings, threads)
    return chosen


def _load(
    kind: str, sampling: Sampling, settings: Settings, threads: int | None
) -> network.Network:
    loaded = network.load(kind, settings.model, threads)
    loaded.require(sampling, "carrier_hz", "samples_per_period")
    return loaded


def _run(
    model: network.Network, reference: Complexes, tracked: Complexes, sampling: Sampling
) -> tuple[Floats, Floats]:
    shape = reference.shape
    if model.kind == "cnn_line":
        reference, tracked = (frame.reshape(-1, 1, shape[-1]) for frame in (reference, tracked))
    found = features.extract(reference, tracked, sampling)
    outputs = model(found.channels) if model.kind == "cnn_line" else model.on_images(found.channels)
    displacement_um, std_um = found.estimate(outputs)
    return displacement_um.reshape(shape), std_um.reshape(shape)


def _run_ensemble_network(
    model: network.Network, reference: Complexes, tracked: Complexes, sampling: Sampling
) -> tuple[Floats, Floats]:
    """A pair is an ensemble of one component, so a fine-tuned network serves both."""
    estimator = EnsembleNetwork(model, sampling)
    aligned, coarse_um, _ = features.align(reference, tracked, sampling)
    parts = (aligned + reference) / 2, coarse_um[:, None], (aligned - reference)[:, None]
    found = [estimator(estimator.weigh(Components(*each)), []) for each in zip(*parts, strict=True)]
    displacement_um, std_um = np.concatenate(np.array(found), axis=1)
    return displacement_um, std_um
