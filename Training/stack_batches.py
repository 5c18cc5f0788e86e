"""Stacks of planes, with new noise each time, as the ensemble network's inputs and targets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.polynomial import legendre
from scipy import fft

from ARFIDisplacementLib.core.arrays import Complexes, Floats, Mask
from ARFIDisplacementLib.estimators.components import Components
from ARFIDisplacementLib.estimators.ensemble_cnn import SIZE_MULTIPLE, Weighed
from ARFIDisplacementLib.estimators.ensemble_features import CHANNELS, WEAK_CHANNELS, WEAK_STEP
from ARFIDisplacementLib.estimators.evidence import PLANES_ON_EACH_SIDE, binned
from ARFIDisplacementLib.estimators.features import Features
from ARFIDisplacementLib.estimators.network import padded
from ARFIDisplacementLib.estimators.shift import change_per_um
from ARFIDisplacementLib.simulation.imaging import complex_noise, rms

from .batches import Batch, loss_maps
from .broad import band_limited
from .fields import log_uniform
from .stacks import COMPONENTS, Stack

Example = tuple[Floats, Floats]
"""The first component and one weak one, each as (line, sample, features and then loss maps)."""


def examples(stacks: Sequence[Stack], rng: np.random.Generator) -> list[Example]:
    """One for each plane. Those of one stack share most of their work."""
    return [example for stack in stacks for example in _examples(stack, rng)]


def stack_batch(examples: Sequence[Example], rng: np.random.Generator) -> Batch:
    branches = list(zip(zip(*examples, strict=True), (CHANNELS, WEAK_CHANNELS), strict=True))
    inputs = [np.stack([each[..., :count] for each in images]) for images, count in branches]
    return inputs, [np.stack([each[..., count:] for each in images]) for images, count in branches]


def _examples(stack: Stack, rng: np.random.Generator) -> list[Example]:
    echo, aligned_um, changes, truth_um, lesions, plane_mm = _varied(stack, rng)
    (low, high), sampling = stack.snr_db, stack.sampling
    _, lines, samples = stack.echo.shape
    # Many frames gain up to 9 dB on one, and a pair loses 3.
    noise = 10 ** (-(low + (high - low) * rng.beta(1.2, 2.4) + rng.uniform(-2, 4)) / 20)
    echo, changes = _with_noise(rng, echo, changes, noise, stack)
    is_usable = _usable(rng, echo.shape)
    weighed = [
        Weighed.of(Components(*plane), sampling)
        for plane in zip(echo * is_usable, aligned_um, changes * is_usable[:, None], strict=True)
    ]
    is_alone = rng.random() < 0.13
    fan = 1 + rng.uniform(0, 0.25) * np.linspace(-1, 1, echo.shape[-1])

    def example(plane: int) -> Example:
        others = [
            (other, (plane_mm[at] - plane_mm[plane]) * fan)
            for at, other in enumerate(weighed)
            if 0 < abs(at - plane) <= PLANES_ON_EACH_SIDE and not is_alone
        ]
        first, weak = weighed[plane].features(others)
        assert weak
        unit_um = float(np.median(first.scale_um[0, is_usable[plane]]))

        def with_loss_maps(found: Features, component: int, step: int) -> Floats:
            true_um, weights, usable = (
                binned(each, step)
                for each in (truth_um[plane, component], lesions[plane], 1.0 * is_usable[plane])
            )
            slower = replace(sampling, sampling_frequency_hz=sampling.sampling_frequency_hz / step)
            parts = found.coarse_um[0], found.scale_um[0], true_um, step * weights, usable > 0
            channels = np.concatenate([found.channels[0], loss_maps(*parts, slower, unit_um)])
            channels = padded(channels, lines, samples // step)
            return np.moveaxis(channels, 0, -1).astype(np.float16, "C")

        return with_loss_maps(first, 0, 1), with_loss_maps(weak, 1, WEAK_STEP)

    return [example(plane) for plane in range(len(echo)) if is_usable[plane].any()]


def _varied(stack: Stack, rng: np.random.Generator) -> list[np.ndarray]:
    """Two components, mirrored and cut at random.

    The cut keeps the network from learning on which lines a push starts.
    """
    mix = _two_components(rng)
    aligned_um, changes, truth_um = (
        (mix @ each.reshape(*each.shape[:2], -1)).reshape(len(each), 2, *each.shape[2:])
        for each in (stack.aligned_um, stack.changes, stack.truth_um)
    )
    echo = stack.echo
    planes, lines, depths = (slice(None, None, rng.choice([-1, 1])) for _ in range(3))
    if depths.step < 0:
        echo, changes = echo.conj(), -changes.conj()
    start, top = rng.integers(SIZE_MULTIPLE, size=2) * (rng.random(2) < [0.9, 0.5])
    stop = None if rng.random() < 0.92 else rng.integers(start + 2, echo.shape[1])
    arrays = echo, aligned_um, changes, truth_um, stack.lesion_weights
    cut = [each[planes][..., lines, depths][..., start:stop, top:].copy() for each in arrays]
    return [*cut, planes.step * stack.plane_mm[planes]]


def _two_components(rng: np.random.Generator) -> Floats:
    """Those of a whole case mix those of a single place. The first need not be the stronger."""
    first, weak = rng.normal(size=(2, COMPONENTS)) * rng.uniform(0, 0.5, (2, 1))
    first[0], weak[0] = rng.uniform(0.5, 1.4), rng.normal() * rng.uniform(0, 0.15)
    weak[rng.choice([1, 1, 2, 3])] = rng.choice([-1, 1]) * rng.uniform(0.6, 1.6)
    if rng.random() < 0.08:
        first, weak = weak, first * rng.choice([-1, 1]) * rng.random()
    return np.array([first, weak], np.float32)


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
    if rng.random() < 0.25:  # Speckle that changes adds more to some components than to others.
        noise[:, 1:] *= np.exp(rng.normal(0, 0.4, (count, 1, 1))).astype(np.float32)
    changes = changes + noise[:, 1:]

    # What the fit of background motion leaves: a slow curve along each line.
    per_um = change_per_um(echo, stack.sampling)
    one_sample_um = level / np.median(np.abs(per_um)) / 1.7
    curves = legendre.legvander(np.linspace(-1, 1, samples), 1).T
    left_um = rng.normal(size=(planes, count, lines, 2)) * [1, 0.6] @ curves
    left_um *= one_sample_um * rng.uniform(0, 0.15) * (rng.random() < 0.6)
    changes += per_um[:, None] * left_um.astype(np.float32)
    if rng.random() < 0.15:  # The tissue slides sideways.
        lines_slid = rng.normal(0, log_uniform(rng, 0.01, 0.4), (count, 1, 1)).astype(np.float32)
        changes += lines_slid * np.gradient(echo, axis=-2)[:, None]
    return echo + rng.uniform(0.15, 0.5) * noise[:, 0], changes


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
