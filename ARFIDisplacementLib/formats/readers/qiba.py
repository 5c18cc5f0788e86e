"""One plane from the RSNA QIBA sequences for Verasonics scanners."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...core.errors import ArfiError
from .. import validation
from ..containers.stored import Planes, RawFile, shape_text
from ..containers.variables import Variables
from ..paths import check_present, naming, renamed
from ..recording import Reader, Recording
from ..sidecar.description import Description

_NAMES = ("*_IQreal.bin", "*_IQimag.bin", "*_parameters.mat")
_CLOCK_MHZ = 180


def _companions(path: Path) -> list[Path]:
    """The imaginary part and the parameter file."""
    return [file for name in _NAMES[1:] if (file := renamed(path, _NAMES[0], name))]


def _read(path: Path, par: Variables, description: Description) -> Recording:
    imaginary_path, parameters_path = _companions(path)
    check_present(imaginary_path)
    with naming(parameters_path):
        shape, stated = _parameters(par, description.options)
    parts = [RawFile(part, np.dtype("<i4"), shape) for part in (path, imaginary_path)]
    if any(part.path.stat().st_size % (4 * math.prod(shape)) for part in parts):
        raise ArfiError(
            f"its size does not agree with ne and PData(2).Size ({shape_text(shape)}) "
            f"in {parameters_path.name}."
        )
    planes = Planes(parts, ("frame", "line", "sample"))
    notes = {}
    if (ensembles := path.stat().st_size // (4 * math.prod(shape))) > 1:
        notes["ensemble"] = f"the first of {ensembles}"
    return Recording("Verasonics QIBA", "echoes", planes.shape, planes.read, stated, notes=notes)


def _parameters(par: Variables, options: dict[str, Any]) -> tuple[tuple[int, ...], dict[str, Any]]:
    samples, lines = map(int, par.numbers("PData(2).Size")[:2])
    frames = int(par.number("ne"))
    validation.check_size((1, frames, lines, samples))
    speed_m_s = options.get("sound_speed_m_s") or par.number("Resource.Parameters.speedOfSound")
    wavelength_mm = speed_m_s / (1e3 * par.number("Trans.frequency"))
    origin, step = par.numbers("PData(2).Origin"), par.numbers("PData(2).PDelta")
    time_ms = validation.vector("T", par.values("T"), frames, "frames")
    stated = {
        "lateral_mm": (origin[0] + step[0] * np.arange(lines)) * wavelength_mm,
        "depth_mm": (origin[2] + step[2] * np.arange(samples)) * wavelength_mm,
        "time_ms": time_ms,
        "demodulation_frequency_hz": 1e6 * _frequency_mhz(par, "TW(1)"),
        "sound_speed_m_s": speed_m_s,
        "lines_per_push": lines,
    }
    push = {} if "time_ms" in options else stated_push(par, time_ms)
    return (frames, lines, samples), stated | push | push_position(options)


def push_position(options: dict[str, Any]) -> dict[str, float]:
    """QIBA's sequences push in the middle of the array, which is 0 on their own lateral axis."""
    is_moved = options.keys() & {"lateral_mm", "lines_per_push", "on_axis_beams", "axes"}
    return {} if is_moved else {"push_lateral_mm": 0.0}


def _frequency_mhz(par: Variables, waveform: str) -> float:
    """Older systems give clock cycles per half period, which are far from the probe's MHz."""
    value = float(par.numbers(f"{waveform}.Parameters")[0])
    readings = (value, _CLOCK_MHZ / (2 * value)) if value > 10 else (value,)
    return min(readings, key=lambda mhz: abs(mhz - par.number("Trans.frequency")))


def stated_push(par: Variables, time_ms: Floats) -> dict[str, float]:
    """`T` counts from the start of the push, which is over by the first track."""
    references = int(par.number("nrefs"))
    if np.sum(time_ms < 0) != references or references >= len(time_ms):
        raise ArfiError(
            f"nrefs is {references}, but {np.sum(time_ms < 0)} of the {len(time_ms)} times in T "
            "are negative. T must be in ms from the push, with the references before it."
        )
    if not par.has("TW(2).Parameters"):
        return {}
    half_cycles = par.numbers("TW(2).Parameters")[2]
    duration_ms = min(half_cycles / (2e3 * _frequency_mhz(par, "TW(2)")), time_ms[references])
    return {"push_duration_ms": round(float(duration_ms), 6)}


READER = Reader(_read, (".bin",), raw_names=_NAMES, companions=_companions, one_file_per_plane=True)
