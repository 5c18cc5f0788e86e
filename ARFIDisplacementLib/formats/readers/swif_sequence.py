"""The pulse sequence behind a SWIF plane, from Duke's parameter file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Floats, Integers
from ...core.errors import ArfiError
from .. import validation
from ..containers.variables import Variables, open_variables
from ..paths import check_present, naming

REFERENCE, PUSH, TRACK = range(3)


@dataclass(frozen=True, eq=False)
class SwifSequence:
    """`kinds` gives each frame's role. Each of the `pushes` is tracked by `beams` lines."""

    time_ms: Floats
    kinds: Integers
    beams: int
    pushes: int
    harmonic: bool
    stated: dict[str, Any]

    @property
    def references(self) -> int:
        return int(np.sum(self.kinds == REFERENCE))


def read_sequence(path: Path, samples: int) -> SwifSequence:
    check_present(path)
    with naming(path):
        par = open_variables(path)
        _check_supported(par)
        speed_m_s = validation.constant("sound_speed_m_s", par.number("c"))
        rate_hz = validation.constant("sampling_frequency_hz", 1e6 * par.number("fs"))
        depth_mm = np.arange(samples) * 500 * speed_m_s / rate_hz
        harmonic = bool(par.number("isHarmonic", 0))
        if par.has("Apl3.Mod(1).DsF.data"):
            range_mm, mhz = (par.numbers(f"Apl3.Mod(1).DsF.{name}") for name in ("rr", "data"))
            frequency_hz: Any = 1e6 * np.interp(depth_mm, range_mm, mhz)
        else:
            frequency_hz = 1e6 * par.number("trackParams.fc") * (2 if harmonic else 1)
        stated = {
            "depth_mm": depth_mm,
            "sound_speed_m_s": speed_m_s,
            "demodulation_frequency_hz": frequency_hz,
        }
        beams, pushes = max(1, int(par.number("nBeams"))), int(par.number("numBeamGroups", 0))
        return SwifSequence(*_frames(par), beams, pushes, harmonic, stated)


def _frames(par: Variables) -> tuple[Floats, Integers]:
    """Each interval in `priusec` follows its own frame. Time 0 is the first track."""
    tracks, interval_us = par.numbers("ntrack"), par.numbers("priusec")
    pushes = par.number("npush") * par.numbers("pushFocalDepth").size
    counts = np.array([par.number("nref"), pushes, *tracks], int)
    validation.check_size((1, counts.sum(), 1, 1))
    if len(interval_us) < len(counts):
        raise ArfiError(
            f"priusec has {len(interval_us)} value(s), but needs {len(counts)}: one for the "
            "references, one for the pushes and one for each value of ntrack."
        )
    elapsed_us = np.cumsum([0, *np.repeat(interval_us[: len(counts)], counts)])
    kinds = np.repeat([REFERENCE, PUSH] + [TRACK] * len(tracks), counts)
    return (elapsed_us[:-1] - elapsed_us[counts[:2].sum()]) / 1e3, kinds


def _check_supported(par: Variables) -> None:
    if par.has("probeType") and str(par.values("probeType").ravel()[0]).lower() != "linear":
        raise ArfiError("probeType is not linear, and only linear arrays are supported.")
    if par.number("numAcq", 1) > 1:
        raise ArfiError("numAcq is above 1. Repeated acquisitions in one file are not supported.")
    if par.number("separateFocalZoneAcqs", 0) and par.numbers("pushFocalDepth").size > 1:
        raise ArfiError("separateFocalZoneAcqs is set. Only one ensemble per push is supported.")
