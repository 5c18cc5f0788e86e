"""B-mode on a logarithmic scale that does not depend on the scanner's gain."""

import numpy as np

from ..acquisition import BMode
from ..arrays import Floats
from ..parallel import in_order
from ..progress import Progress
from .storage import empty_map

BRIGHT_DB = 60.0
_BRIGHT_SHARE = 0.001


def read_bmode(bmode: BMode, progress: Progress, threads: int | None) -> Floats:
    envelope = empty_map(bmode.fan.shape)
    for plane, values in enumerate(in_order(bmode.read_envelope, range(len(envelope)), threads)):
        envelope[plane] = values
        progress(plane / len(envelope), "Reading B-mode")
    return to_decibels(envelope)


def to_decibels(envelope: Floats) -> Floats:
    """In place. The brightest plane's 99.9th percentile becomes 60 dB, and the floor is 0."""
    bright = max(map(_bright_level, envelope)) or np.nan_to_num(envelope).max() or 1.0
    for plane in envelope:
        plane[:] = 20 * np.log10(np.maximum(plane / bright * 10 ** (BRIGHT_DB / 20), 1))
    return envelope


def _bright_level(plane: Floats) -> float:
    values = plane[np.isfinite(plane)]
    rank = int((1 - _BRIGHT_SHARE) * values.size)
    return float(np.partition(values, rank)[rank]) if values.size else 0.0
