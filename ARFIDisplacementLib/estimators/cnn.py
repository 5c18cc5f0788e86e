"""The default estimator: a network that refines a coarse estimate and says how sure it is."""

import numpy as np

from ..core.arrays import Complexes, Floats
from ..core.errors import ArfiError
from ..core.sampling import Sampling
from ..core.settings import Settings
from . import features, network, working_rate
from .frame_pairs import Estimate, Estimator

# The image network halves its lines twice.
LINE_MULTIPLE = 4


def prepare(sampling: Sampling, settings: Settings, threads: int | None) -> Estimator:
    """Use the image network where lines have near neighbours, and the line network elsewhere."""

    def load(kind: str) -> network.Network:
        loaded = network.load(kind, settings.model, threads)
        loaded.require(sampling, "carrier_hz", "samples_per_period")
        return loaded

    spacing_mm = sampling.line_spacing_mm
    chosen = load("cnn_image")
    if settings.model and chosen.kind == "cnn_image":
        if spacing_mm is None:
            raise ArfiError(
                f"{settings.model}: this model needs neighbouring lines and their spacing. "
                "Give line_spacing_mm, use the shipped model, or use Loupas (method loupas)."
            )
        chosen.require(sampling, "line_spacing_mm")
    elif spacing_mm is None or not chosen.covers("line_spacing_mm", spacing_mm):
        chosen = load("cnn_line")

    def estimator(reference: Complexes, tracked: Complexes) -> Estimate:
        model = load("cnn_line") if reference.shape[-2] == 1 else chosen
        copies = [_run(model, *copy) for copy in working_rate.split(reference, tracked, sampling)]
        return Estimate(*(working_rate.merge(list(maps)) for maps in zip(*copies, strict=True)))

    return estimator


def pad_lines(channels: Floats) -> Floats:
    """Add empty lines up to the multiple that the image network takes."""
    missing = -channels.shape[-2] % LINE_MULTIPLE
    return np.pad(channels, ((0, 0), (0, 0), (0, missing), (0, 0))) if missing else channels


def _run(
    model: network.Network, reference: Complexes, tracked: Complexes, sampling: Sampling
) -> tuple[Floats, Floats]:
    shape = reference.shape
    if model.kind == "cnn_line":
        reference, tracked = (frame.reshape(-1, 1, shape[-1]) for frame in (reference, tracked))
    found = features.extract(reference, tracked, sampling)
    inputs = found.channels if model.kind == "cnn_line" else pad_lines(found.channels)
    outputs = model(inputs)[:, :, : reference.shape[1]]
    displacement_um = found.coarse_um + found.scale_um * outputs[:, 0]
    std_um = found.scale_um * np.exp(np.clip(outputs[:, 1], -8, 4))
    return displacement_um.reshape(shape), std_um.reshape(shape)
