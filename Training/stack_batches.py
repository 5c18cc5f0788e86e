"""Stacks of planes, with new noise each time, as the ensemble network's inputs and targets."""

from collections.abc import Sequence

import numpy as np
from numpy.polynomial import legendre
from scipy import fft

from ARFIDisplacementLib.core.arrays import Complexes, Floats, Mask
from ARFIDisplacementLib.estimators import ensemble_features
from ARFIDisplacementLib.estimators.components import Components
from ARFIDisplacementLib.estimators.ensemble_features import (
    CHANNELS,
    PLANES_ON_EACH_SIDE,
)
from ARFIDisplacementLib.estimators.network import pad_lines
from ARFIDisplacementLib.estimators.shift import change_per_um
from ARFIDisplacementLib.simulation.imaging import complex_noise, rms

from .batches import Batch, loss_maps
from .broad import band_limited
from .stacks import COMPONENTS, LINES, SAMPLES, Stack

_STACKS_IN_POOL = 400
_FIRST_COMPONENT_SHARE = 0.62


def example_pool(stacks: Sequence[Stack], rng: np.random.Generator) -> list[Floats]:
    """Examples for some hundred steps. Those of one stack share most of their work."""
    chosen = rng.permutation(len(stacks))[:_STACKS_IN_POOL]
    return [example for case in chosen for example in _examples(stacks[case], rng)]


def stack_batch(examples: Sequence[Floats], rng: np.random.Generator) -> Batch:
    batch = np.stack(examples)
    return batch[..., :CHANNELS], batch[..., CHANNELS:]


def _examples(stack: Stack, rng: np.random.Generator) -> list[Floats]:
    """One for each plane, as (line, sample, channel)."""
    echo, aligned_um, changes, truth_um, lesions, plane_mm = _varied(stack, rng)
    low, high = stack.snr_db
    # Many frames gain up to 9 dB on one, and a pair loses 3.
    noise = 10 ** (-(low + (high - low) * rng.beta(1.5, 2.4) + rng.uniform(-1, 5)) / 20)
    echo, changes = _with_noise(rng, echo, changes, noise, stack)
    is_usable = _usable(rng, echo.shape)
    evidence = [
        ensemble_features.weigh(Components(*plane), stack.sampling)
        for plane in zip(echo * is_usable, aligned_um, changes * is_usable[:, None], strict=True)
    ]
    is_alone, fan = rng.random() < 0.12, 1 + rng.uniform(0, 0.15) * np.linspace(-1, 1, SAMPLES)
    examples = []
    for plane, own in enumerate(evidence):
        if not is_usable[plane].any():
            continue
        others = [
            (other.sums, (plane_mm[at] - plane_mm[plane]) * fan)
            for at, other in enumerate(evidence)
            if 0 < abs(at - plane) <= PLANES_ON_EACH_SIDE and not is_alone
        ]
        found = ensemble_features.extract(own, others)
        parts = found.coarse_um[0], found.scale_um[0], truth_um[plane, 0], lesions[plane]
        maps = loss_maps(*parts, is_usable[plane], stack.sampling)
        channels = pad_lines(np.concatenate([found.channels[0], maps])[None])[0]
        channels = np.pad(channels, ((0, 0), (0, LINES - channels.shape[1]), (0, 0)))
        examples.append(np.ascontiguousarray(np.moveaxis(channels, 0, -1), np.float32))
    return examples


def _varied(stack: Stack, rng: np.random.Generator) -> list[np.ndarray]:
    """One component, mirrored at random. That of a whole case mixes those of a single place."""
    mix = rng.normal(size=(1, COMPONENTS))
    if rng.random() < _FIRST_COMPONENT_SHARE:
        mix[0] = rng.uniform(0.5, 1.3), *(rng.uniform(0, 0.6) * mix[0, 1:])
    else:
        mix[0, 0] *= rng.uniform(0, 0.15)
    linear = stack.aligned_um, stack.changes, stack.truth_um
    aligned_um, changes, truth_um = (
        (mix.astype(np.float32) @ each.reshape(*each.shape[:2], -1)).reshape(
            len(each), 1, LINES, SAMPLES
        )
        for each in linear
    )
    echo = stack.echo
    lines = np.arange(LINES)[:: rng.choice([-1, 1])]
    lines = lines if rng.random() < 0.9 else lines[: rng.integers(2, LINES)]
    depths, planes = (slice(None, None, rng.choice([-1, 1])) for _ in range(2))
    if depths.step < 0:
        echo, changes = echo.conj(), -changes.conj()
    arrays = echo, aligned_um, changes, truth_um, stack.lesion_weights
    plane_mm = planes.step * stack.plane_mm[planes]
    return [*(each[planes][..., depths].take(lines, axis=-2) for each in arrays), plane_mm]


def _with_noise(
    rng: np.random.Generator, echo: Complexes, changes: Complexes, level: float, stack: Stack
) -> tuple[Complexes, Complexes]:
    planes, count, lines, samples = changes.shape
    noise = complex_noise(rng, (planes, count + 1, lines, samples), 1)
    if (kind := rng.random()) < 0.3:
        noise = band_limited(rng, noise, stack.sampling)
    elif kind < 0.45:  # Speckle that changes as tissue leaves the plane has the echo's spectrum.
        spectrum = np.sqrt((np.abs(fft.fft2(echo)) ** 2).mean(axis=0))
        noise = fft.ifft2(fft.fft2(noise) * (spectrum / rms(spectrum)))
    if rng.random() < 0.2:  # Beamforming spreads noise over lines.
        noise = (noise + np.roll(noise, 1, axis=-2)) * 0.5**0.5
    noise *= level
    changes = changes + noise[:, 1:]

    # What the fit of background motion leaves: a slow curve along each line.
    per_um = change_per_um(echo, stack.sampling)
    one_sample_um = level / np.median(np.abs(per_um)) / 1.7
    curves = legendre.legvander(np.linspace(-1, 1, samples), 1).T
    left_um = rng.normal(size=(planes, count, lines, 2)) * [1, 0.6] @ curves
    left_um *= one_sample_um * rng.uniform(0, 0.15) * (rng.random() < 0.6)
    changes += per_um[:, None] * left_um.astype(np.float32)
    if rng.random() < 0.15:  # The tissue slides sideways.
        lines_slid = rng.normal(0, rng.uniform(0, 0.12), (count, 1, 1)).astype(np.float32)
        changes += lines_slid * np.gradient(echo, axis=-2)[:, None]
    return echo + rng.uniform(0.3, 0.5) * noise[:, 0], changes


def _usable(rng: np.random.Generator, shape: tuple[int, ...]) -> Mask:
    """Sometimes without some lines, patches or planes, as masking leaves it."""
    is_usable = np.ones(shape, bool)
    for _ in range(rng.integers(1, 6) * (rng.random() < 0.3)):
        sizes = np.exp(rng.random(3) * np.log(shape) * 1.15)
        sizes[::2] *= 3
        starts = rng.random(3) * shape - sizes / 2
        box = [
            slice(max(int(at), 0), int(at + size) + 1)
            for at, size in zip(starts, sizes, strict=True)
        ]
        is_usable[tuple(box)] = False
    if rng.random() < 0.1:
        is_usable[rng.integers(shape[0])] = False
    return is_usable
