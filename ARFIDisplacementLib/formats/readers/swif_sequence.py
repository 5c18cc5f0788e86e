"""The pulse sequence behind a SWIF plane, from Duke's parameter file."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import Floats, Integers
from ...core.errors import ArfiError
from .. import validation
from ..containers.variables import Variables

REFERENCE, PUSH, TRACK = range(3)
# Duke's scripts have read the table of demodulation frequencies from both places.
_DEMODULATION_TABLES = ("Apl3.Mod(1).DsF", "trackParams.Apl3.Mod(1).DsF")


@dataclass(frozen=True, eq=False)
class SwifSequence:
    """`kinds` gives each frame's role. Each of the `pushes` is tracked by `beams` lines.

    After an early push, procArfi.m lowers `nref` by one and saves it back into the parameter
    file. The sequence is then the one that was sent, and `nref_lowered` is set.
    """

    time_ms: Floats
    kinds: Integers
    beams: int
    pushes: int
    harmonic: bool
    nref_lowered: bool
    stated: dict[str, Any]

    @property
    def references(self) -> int:
        return int(np.sum(self.kinds == REFERENCE))


def read_sequence(par: Variables, frames: int, samples: int) -> SwifSequence:
    _check_supported(par)
    speed_m_s = validation.constant("sound_speed_m_s", par.number("c"))
    rate_hz = validation.constant("sampling_frequency_hz", 1e6 * par.number("fs"))
    stated = {"first_depth_mm": 0.0, "sampling_frequency_hz": rate_hz, "sound_speed_m_s": speed_m_s}
    # Without a table the user must say: trackParams.fc is the frequency that was transmitted.
    if table := next((name for name in _DEMODULATION_TABLES if par.has(f"{name}.data")), None):
        depth_mm = np.arange(samples) * 500 * speed_m_s / rate_hz
        range_mm, mhz = (par.numbers(f"{table}.{name}") for name in ("rr", "data"))
        stated["demodulation_frequency_hz"] = 1e6 * np.interp(depth_mm, range_mm, mhz)
    pushes = par.number("npush") * par.numbers("pushFocalDepth").size
    counts = np.array([par.number("nref"), pushes, *par.numbers("ntrack")], int)
    nref_lowered = bool(counts.sum() == frames - 1)
    counts[0] += nref_lowered
    return SwifSequence(
        *_frames(counts, par.numbers("priusec")),
        beams=max(1, int(par.number("nBeams"))),
        pushes=int(par.number("numBeamGroups", 0)),
        harmonic=bool(par.number("isHarmonic", 0)),
        nref_lowered=nref_lowered,
        stated=stated,
    )


def _frames(counts: Integers, interval_us: Floats) -> tuple[Floats, Integers]:
    """`counts` are of references, pushes and each run of tracks. Time 0 is the first track.

    Each interval follows its own frame, as in Duke's genTimeVector.m.
    """
    validation.check_size((1, int(counts.sum()), 1, 1))
    if len(interval_us) == 1:
        interval_us = interval_us.repeat(len(counts))
    if len(interval_us) < len(counts):
        raise ArfiError(
            f"priusec has {len(interval_us)} values, but needs 1 or {len(counts)}: one for the "
            "references, one for the pushes and one for each value of ntrack."
        )
    elapsed_us = np.cumsum([0, *np.repeat(interval_us[: len(counts)], counts)])
    kinds = np.repeat([REFERENCE, PUSH] + [TRACK] * (len(counts) - 2), counts)
    return (elapsed_us[:-1] - elapsed_us[counts[:2].sum()]) / 1e3, kinds


def _check_supported(par: Variables) -> None:
    if par.has("probeType") and str(par.values("probeType").ravel()[0]).lower() != "linear":
        raise ArfiError("probeType is not linear, and only linear arrays are supported.")
    if par.number("numAcq", 1) > 1:
        raise ArfiError("numAcq is above 1. Repeated acquisitions in one file are not supported.")
    if par.number("separateFocalZoneAcqs", 0) and par.numbers("pushFocalDepth").size > 1:
        raise ArfiError("separateFocalZoneAcqs is set. Only one ensemble per push is supported.")
