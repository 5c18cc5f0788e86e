"""Frame pairs as each network's inputs and targets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter

from ARFIDisplacementLib.core.arrays import Floats, Mask
from ARFIDisplacementLib.core.sampling import Sampling
from ARFIDisplacementLib.estimators import chan2021, features
from ARFIDisplacementLib.estimators.network import LINE_MULTIPLE, padded
from ARFIDisplacementLib.simulation.pairs import SimulatedPair

from .broad import PairWithLesions

Batch = tuple[Any, Any]
"""Inputs and targets: one array of each, or a list with one for each branch of the network."""

_WHOLE_IMAGE_SHARE = 0.7
_FEWER_LINES = 4, 12, 32  # Only a few sizes, since JAX compiles for each.
_LINES_FROM_EACH_IMAGE = 8
_SURROUNDINGS_MM = 2.5
_FAINTEST_SIGMAS = 4.0


def paper_batch(pairs: Sequence[SimulatedPair], rng: np.random.Generator) -> Batch:
    """Lines and their truth, splined to 25 MHz. As in the paper, nothing is augmented."""
    reference, tracked, truth_um = (
        np.concatenate([getattr(pair, name) for pair in pairs])
        for name in ("reference", "tracked", "truth_um")
    )
    inputs = chan2021.network_inputs(reference, tracked, pairs[0].sampling)
    return inputs, chan2021.upsample(truth_um, chan2021.SAMPLES_PER_PERIOD).astype(np.float32)


def image_batch(pairs: Sequence[PairWithLesions], rng: np.random.Generator) -> Batch:
    """Whole images mostly; sometimes fewer lines, so that any count of them works."""
    lines = len(pairs[0].reference)
    count = lines
    if rng.random() > _WHOLE_IMAGE_SHARE:
        count = int(rng.choice(_FEWER_LINES) - rng.integers(LINE_MULTIPLE))
    kept = rng.integers(lines - count + 1) + np.arange(count)
    return _stacked([_example(pair, kept[None, :], rng) for pair in pairs], LINE_MULTIPLE)


def line_batch(pairs: Sequence[PairWithLesions], rng: np.random.Generator) -> Batch:
    """Some lines of each image, taken alone. The line network does not look across them."""
    step = len(pairs[0].reference) // _LINES_FROM_EACH_IMAGE
    kept = np.arange(_LINES_FROM_EACH_IMAGE)[:, None] * step + rng.integers(step)
    examples = [_example(pair, kept, rng).swapaxes(0, 2) for pair in pairs]
    return _stacked(examples, 1)


def _example(pair: PairWithLesions, lines: np.ndarray, rng: np.random.Generator) -> Floats:
    """Features, then the maps for the loss."""
    reference, tracked, truth_um = pair.reference[lines], pair.tracked[lines], pair.truth_um[lines]
    lesions = pair.lesion_weights[lines]
    swap, mirror, upturn = rng.random(3) < 0.5
    if swap:
        reference, tracked, truth_um = tracked, reference, -truth_um
    if mirror:
        reference, tracked, truth_um = reference[:, ::-1], tracked[:, ::-1], truth_um[:, ::-1]
        lesions = lesions[:, ::-1]
    if upturn:
        reference, tracked = reference[..., ::-1].conj(), tracked[..., ::-1].conj()
        truth_um, lesions = -truth_um[..., ::-1], lesions[..., ::-1]
    found = features.extract(
        np.ascontiguousarray(reference), np.ascontiguousarray(tracked), pair.sampling
    )

    maps = [
        loss_maps(*each, np.ones(each[0].shape, bool), pair.sampling)
        for each in zip(found.coarse_um, found.scale_um, truth_um, lesions, strict=True)
    ]
    return np.concatenate([found.channels, maps], axis=1)


def loss_maps(
    coarse_um: Floats,
    scale_um: Floats,
    truth_um: Floats,
    lesions: Floats,
    is_usable: Mask,
    sampling: Sampling,
    unit_um: float | None = None,
) -> Floats:
    """For one image: the wanted output, its unit, each sample's weight, and the lesions' pattern.

    The pattern times the error sums to the share of their contrast that lesions lose.
    """
    unit_um = unit_um or float(np.median(scale_um[is_usable]))
    wanted_um, scale = (truth_um - coarse_um) * is_usable, scale_um / unit_um
    # Shadows and wrapped phase have errors that would drown all others.
    is_near = 1 / (1 + (wanted_um / (80 * sampling.wavelength_mm)) ** 6)
    weight = is_usable * is_near / (1 + (scale / 6) ** 2)

    lesions, pattern = lesions * is_usable, np.zeros_like(weight)
    if lesions.any():
        sigmas = _SURROUNDINGS_MM / np.array([sampling.line_spacing_mm, sampling.sample_spacing_mm])
        detail = (truth_um - gaussian_filter(truth_um, sigmas, truncate=2.5)) / unit_um
        # A lesion that noise hides must not be guessed at.
        hidden = _FAINTEST_SIGMAS**2 * lesions * scale**2
        pattern = lesions * detail / ((lesions * (detail**2 + hidden)).sum() + 1e-9)
        pattern *= min(lesions.sum(), 1)
    return np.stack([wanted_um / scale_um, scale, weight, pattern], dtype=np.float32)


def _stacked(examples: list[Floats], line_multiple: int) -> Batch:
    batch = np.concatenate(examples, dtype=np.float16)
    batch = np.moveaxis(padded(batch, line_multiple), 1, -1)
    return batch[..., : len(features.Channel)].copy(), batch[..., len(features.Channel) :].copy()
