"""B-mode on a logarithmic scale that does not depend on the scanner's gain."""

import numpy as np

from ..core.acquisition import BMode
from ..core.arrays import Floats
from ..core.progress import Progress
from ..executors.threads import for_each, in_order
from .storage import Map, empty_map

BRIGHT_DB = 60.0
_BRIGHT_SHARE = 0.001


def read_bmode(bmode: BMode, progress: Progress, threads: int | None) -> Map:
    envelope = empty_map(bmode.fan.shape)
    planes = envelope.shape[0]
    for plane, values in enumerate(in_order(bmode.read_envelope, range(planes), threads)):
        envelope[plane] = values
        progress(plane / planes, "Reading B-mode")
    return to_decibels(envelope, threads)


def to_decibels(envelope: Map, threads: int | None) -> Map:
    """In place. The brightest plane's 99.9th percentile becomes 60 dB, and the floor is 0."""
    planes = range(envelope.shape[0])
    bright = max(in_order(lambda plane: _bright_level(envelope[plane]), planes, threads)) or 1.0

    def compress(plane: int) -> None:
        above_floor = envelope[plane] / bright * 10 ** (BRIGHT_DB / 20)
        envelope[plane] = 20 * np.log10(np.maximum(above_floor, 1))

    for_each(compress, planes, threads)
    return envelope


def _bright_level(plane: Floats) -> float:
    """Among the samples that have an echo, of which a point target leaves few."""
    values = plane[np.isfinite(plane) & (plane > 0)]
    rank = int((1 - _BRIGHT_SHARE) * values.size)
    return float(np.partition(values, rank)[rank]) if values.size else 0.0
