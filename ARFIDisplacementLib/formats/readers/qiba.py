"""One plane from the RSNA QIBA sequences for Verasonics scanners."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.errors import ArfiError
from .. import validation
from ..containers.stored import Planes, RawFile, shape_text
from ..containers.variables import Variables, open_variables
from ..paths import check_present, located, naming
from ..recording import Recording
from ..sidecar.description import Description

_NAME = re.compile(r"(.*)_IQreal\.bin", re.IGNORECASE)
_CLOCK_MHZ = 180


def recognises(path: Path, contents: frozenset[str]) -> bool:
    return bool(_NAME.fullmatch(path.name))


def companions(path: Path) -> list[Path]:
    """The imaginary part and the parameter file."""
    patterns = (r"\1_IQimag.bin", r"\1_parameters.mat")
    return [located(path.with_name(_NAME.sub(pattern, path.name))) for pattern in patterns]


def read(path: Path, description: Description) -> Recording:
    imaginary_path, parameters_path = companions(path)
    check_present(imaginary_path)
    check_present(parameters_path)
    with naming(parameters_path):
        shape, stated, push_ms = _parameters(open_variables(parameters_path))
    parts = [RawFile(part, np.dtype("<i4"), shape) for part in (path, imaginary_path)]
    if any(part.path.stat().st_size % (4 * math.prod(shape)) for part in parts):
        raise ArfiError(
            f"its size does not agree with ne and PData(2).Size ({shape_text(shape)}) "
            f"in {parameters_path.name}."
        )
    planes = Planes(parts, ("frame", "line", "sample"))
    notes = {}
    if push_ms:
        notes["time_zero"] = f"{push_ms:.3g} ms after T = 0, at the end of the push"
    if (ensembles := path.stat().st_size // (4 * math.prod(shape))) > 1:
        notes["ensemble"] = f"the first of {ensembles}"
    return Recording("Verasonics QIBA", "echoes", planes.shape, planes.read, stated, notes=notes)


def _parameters(par: Variables) -> tuple[tuple[int, int, int], dict[str, Any], float]:
    samples, lines = map(int, par.numbers("PData(2).Size")[:2])
    frames = int(par.number("ne"))
    validation.check_size((1, frames, lines, samples))
    speed_m_s = par.number("Resource.Parameters.speedOfSound")
    wavelength_mm = speed_m_s / (1e3 * par.number("Trans.frequency"))
    origin, step = par.numbers("PData(2).Origin"), par.numbers("PData(2).PDelta")
    time_ms = validation.vector("T", par.values("T"), frames, "frames")
    push_ms = _push_duration_ms(par, time_ms)
    stated = {
        "lateral_mm": (origin[0] + step[0] * np.arange(lines)) * wavelength_mm,
        "depth_mm": (origin[2] + step[2] * np.arange(samples)) * wavelength_mm,
        "time_ms": time_ms - push_ms,
        "demodulation_frequency_hz": 1e6 * _frequency_mhz(par, "TW(1)"),
        "sound_speed_m_s": speed_m_s,
        "lines_per_push": lines,
    }
    return (frames, lines, samples), stated, push_ms


def _frequency_mhz(par: Variables, waveform: str) -> float:
    """Older systems give clock cycles per half period, which are far from the probe's MHz."""
    value = float(par.numbers(f"{waveform}.Parameters")[0])
    readings = (value, _CLOCK_MHZ / (2 * value)) if value > 10 else (value,)
    return min(readings, key=lambda mhz: abs(mhz - par.number("Trans.frequency")))


def _push_duration_ms(par: Variables, time_ms: Floats) -> float:
    """`T` counts from the start of the push, which is over by the first track."""
    references = int(par.number("nrefs"))
    if np.sum(time_ms < 0) != references or references >= len(time_ms):
        raise ArfiError(
            f"nrefs is {references}, but {np.sum(time_ms < 0)} of the {len(time_ms)} times in T "
            "are negative. T must be in ms from the push, with the references before it."
        )
    if not par.has("TW(2).Parameters"):
        return 0.0
    half_cycles = par.numbers("TW(2).Parameters")[2]
    return float(min(half_cycles / (2e3 * _frequency_mhz(par, "TW(2)")), time_ms[references]))
