"""The motion of every track, in depth cells, from I/Q or from imported displacement."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.acquisition import Acquisition, Sweep
from ...core.arrays import Floats
from ...estimators.loupas import angle
from .tracks import Read, Tracks

_CELL_MM = 0.9
_BATCH_SAMPLES = 2**21
# Noise alone has a coherence of about 0.4 in a cell, and an echo 5 dB above the noise has 0.75.
_MIN_COHERENCE, _MAX_COHERENCE = 0.75, 0.9999
_MIN_NOISE_UM = 0.01


@dataclass(frozen=True, eq=False)
class Motion:
    """One plane.

    Attributes
    ----------
    um : ndarray, shape (push, track, cell, frame)
        Displacement since the reference, positive away from the probe.
    weight : ndarray, shape (push, track, cell)
        One over the variance of a frame's noise, in 1/µm². It is 0 where there is no echo.
    """

    um: Floats
    weight: Floats


class Cells:
    """Runs of `size` samples. The few samples that are left over at the deep end are not used."""

    def __init__(self, depth_mm: Floats) -> None:
        spacing_mm = float(depth_mm[1] - depth_mm[0])
        self.size = int(np.clip(round(_CELL_MM / spacing_mm), 1, len(depth_mm)))
        self.count, self.height_mm = len(depth_mm) // self.size, self.size * spacing_mm
        self.depth_mm = self.mean(depth_mm)

    def mean(self, samples: NDArray[Any]) -> NDArray[Any]:
        runs = samples[..., : self.count * self.size].reshape(-1, self.size)
        means = runs @ np.full(self.size, 1 / self.size, samples.dtype)
        return means.reshape(*samples.shape[:-1], self.count)


def read_motion(
    case: Sweep, tracks: Tracks, plane: int, reference: int | None, frames: Sequence[int]
) -> Motion:
    """At these tracked frames. Without a reference, I/Q is taken to be at rest in the last."""
    cells, wanted = Cells(case.fan.depth_mm), [*([] if reference is None else [reference]), *frames]
    if isinstance(case, Acquisition):
        parts = [_from_iq(_each(read, plane, wanted), cells, case) for read in tracks.readers]
    else:
        has_reference = reference is not None
        parts = [_imported(_each(r, plane, wanted), cells, has_reference) for r in tracks.readers]
    um, variance = (np.concatenate(each, axis=-2) for each in zip(*parts, strict=True))
    if reference is None and isinstance(case, Acquisition):
        um = np.concatenate([np.zeros_like(um[:1]), um]) - um[-1]
    is_known = np.isfinite(variance) & np.isfinite(um).all(axis=0)
    um, variance = np.where(is_known, um, 0), np.where(is_known, variance, 0)
    beams = tracks.members @ is_known.astype(np.float32)
    # A track that lacks many of its beams no longer lies where it is said to.
    is_whole = beams > 0.7 * tracks.members.sum(axis=1, keepdims=True)
    weight = is_whole * beams**2 / np.maximum(tracks.members @ variance, _MIN_NOISE_UM**2)
    mean_um = tracks.members @ um / np.maximum(beams, 1)
    return Motion(np.ascontiguousarray(np.moveaxis(mean_um, 0, -1)), weight)


def _each(read: Read, plane: int, frames: Sequence[int]) -> Iterator[NDArray[Any]]:
    first = read(plane, frames[:1])[0]
    yield first
    batch = max(1, _BATCH_SAMPLES // first.size)
    for start in range(1, len(frames), batch):
        yield from read(plane, frames[start : start + batch])


def _from_iq(frames: Iterator[NDArray[Any]], cells: Cells, case: Acquisition) -> tuple[Floats, ...]:
    """Kasai's phase from each frame to the next. An error in its scale changes no delay."""
    links, powers = [], []
    for before, after in pairwise(frames):
        conjugate = before.conj()
        links.append(cells.mean(after * conjugate))
        powers.append(cells.mean(np.multiply(before, conjugate, out=conjugate)).real)
    powers.append(cells.mean(after * after.conj()).real)
    link, amplitude = np.stack(links), np.sqrt(powers)
    with np.errstate(invalid="ignore", divide="ignore"):  # A frame of zeros has no estimate.
        coherence = (np.abs(link) / (amplitude[1:] * amplitude[:-1])).mean(axis=0)
    coherence = np.where(coherence > _MIN_COHERENCE, np.minimum(coherence, _MAX_COHERENCE), np.nan)

    wavelength_mm = case.sampling.wavelength_mm
    um_per_rad = 1e3 * wavelength_mm / (4 * np.pi)
    independent = min(cells.size, max(2 * cells.height_mm / wavelength_mm, 1))
    variance = um_per_rad**2 * (1 / coherence - 1) / (2 * independent)
    return -um_per_rad * np.cumsum(angle(link), axis=0), variance


def _imported(frames: Iterator[Floats], cells: Cells, has_reference: bool) -> tuple[Floats, ...]:
    """The noise is judged by third differences in time, which the wave hardly affects."""
    um = np.stack([cells.mean(frame) for frame in frames])
    um = um[1:] - um[0] if has_reference else um
    # Those of white noise have 20 times its variance, and a median size of 0.6745 deviations.
    return um, (np.median(np.abs(np.diff(um, 3, axis=0)), axis=0) / 0.6745) ** 2 / 20
