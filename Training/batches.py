"""Frame pairs as each network's inputs and targets."""

from collections.abc import Sequence

import numpy as np

from ARFIDisplacementLib.core.arrays import Floats
from ARFIDisplacementLib.estimators import chan2021, features
from ARFIDisplacementLib.estimators.cnn import pad_lines
from ARFIDisplacementLib.simulation.pairs import SimulatedPair

Batch = tuple[Floats, Floats]

_WHOLE_IMAGE_SHARE = 0.6
_LINES_FROM_EACH_IMAGE = 8


def paper_batch(pairs: Sequence[SimulatedPair], rng: np.random.Generator) -> Batch:
    """Lines and their truth, splined to 25 MHz. As in the paper, nothing is augmented."""
    reference, tracked, truth_um = (
        np.concatenate([getattr(pair, name) for pair in pairs])
        for name in ("reference", "tracked", "truth_um")
    )
    inputs = chan2021.network_inputs(reference, tracked, pairs[0].sampling)
    return inputs, chan2021.upsample(truth_um, chan2021.SAMPLES_PER_PERIOD).astype(np.float32)


def image_batch(pairs: Sequence[SimulatedPair], rng: np.random.Generator) -> Batch:
    """Whole images mostly; sometimes fewer lines, so that any count of them works."""
    lines = len(pairs[0].reference)
    count = lines if rng.random() < _WHOLE_IMAGE_SHARE else rng.integers(1, lines)
    kept = rng.integers(lines - count + 1) + np.arange(count)
    return _stacked([_example(pair, kept[None, :], rng) for pair in pairs], padded=True)


def line_batch(pairs: Sequence[SimulatedPair], rng: np.random.Generator) -> Batch:
    """Some lines of each image, taken alone. The line network does not look across them."""
    step = len(pairs[0].reference) // _LINES_FROM_EACH_IMAGE
    kept = np.arange(_LINES_FROM_EACH_IMAGE)[:, None] * step + rng.integers(step)
    examples = [_example(pair, kept, rng).swapaxes(0, 2) for pair in pairs]
    return _stacked(examples, padded=False)


def _example(pair: SimulatedPair, lines: np.ndarray, rng: np.random.Generator) -> Floats:
    """Features, then three maps for the loss: the wanted output, its unit, and its weight."""
    reference, tracked, truth_um = pair.reference[lines], pair.tracked[lines], pair.truth_um[lines]
    swap, mirror, upturn = rng.random(3) < 0.5
    if swap:
        reference, tracked, truth_um = tracked, reference, -truth_um
    if mirror:
        reference, tracked, truth_um = reference[:, ::-1], tracked[:, ::-1], truth_um[:, ::-1]
    if upturn:
        reference, tracked = reference[..., ::-1].conj(), tracked[..., ::-1].conj()
        truth_um = -truth_um[..., ::-1]
    found = features.extract(
        np.ascontiguousarray(reference), np.ascontiguousarray(tracked), pair.sampling
    )

    wanted_um = truth_um - found.coarse_um
    scale = found.scale_um / np.median(found.scale_um)
    # Shadows and wrapped phase have errors that would drown all others.
    weight = (
        1 / (1 + (scale / 4) ** 2) / (1 + (wanted_um / (80 * pair.sampling.wavelength_mm)) ** 6)
    )
    targets = np.stack([wanted_um / found.scale_um, scale, weight], axis=1, dtype=np.float32)
    return np.concatenate([found.channels, targets], axis=1)


def _stacked(examples: list[Floats], *, padded: bool) -> Batch:
    batch = np.concatenate(examples)
    batch = np.moveaxis(pad_lines(batch) if padded else batch, 1, -1)
    return batch[..., : len(features.Channel)].copy(), batch[..., len(features.Channel) :].copy()
