"""Beamformed data in USTB's ultrasound file format (UFF)."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import ArfiError
from ..containers import hdf5
from ..containers.matlab import matching
from ..containers.stored import Lines, Planes, shape_text
from ..containers.variables import Variables
from ..recording import Reader, Recording
from ..sidecar.description import Description

if TYPE_CHECKING:
    import h5py

BEAMFORMED = "uff.beamformed_data"


def _read(path: Path, variables: Variables, description: Description) -> Recording:
    groups = _groups_by_class(variables.file)
    name = _chosen(groups, description)
    if not variables.has(f"{name}/scan/z_axis"):
        raise ArfiError(f"{name}/scan has no z_axis. Beamform onto a uff.linear_scan.")
    lateral_m, depth_m = (variables.numbers(f"{name}/scan/{a}_axis") for a in "xz")
    is_rf = variables.has(f"{name}/data")
    fields = ["data"] if is_rf else ["data/real", "data/imag"]
    parts = [variables.array(f"{name}/{field}") for field in fields]
    if parts[0].shape != parts[-1].shape:
        raise ArfiError(f"the real and imaginary parts of {name}/data differ in shape.")
    pixels = Planes(parts, _axes(parts[0].shape, len(lateral_m), len(depth_m)))

    def read_frames(plane: int, frames: Sequence[int], lines: Lines) -> NDArray[Any]:
        block = pixels.read(plane, frames).reshape(len(frames), len(lateral_m), len(depth_m))
        return block[:, lines]

    stated: dict[str, Any] = {"lateral_mm": 1e3 * lateral_m, "depth_mm": 1e3 * depth_m}
    stated |= {"rf": True} if is_rf else {}
    stated |= _acoustics(variables, [name, *groups.get("uff.channel_data", [])[:1]])
    shape = (1, pixels.shape[1], len(lateral_m), len(depth_m))
    return Recording("USTB UFF", "echoes", shape, read_frames, stated)


def _groups_by_class(file: "h5py.File | None") -> dict[str | None, list[str]]:
    groups: dict[str | None, list[str]] = {}

    def collect(name: str, member: Any) -> None:
        if hdf5.is_group(member) and "data" in member:
            groups.setdefault(hdf5.text_attribute(member, "class"), []).append(name)

    if file:
        file.visititems(collect)
    return groups


def _chosen(groups: dict[str | None, list[str]], description: Description) -> str:
    names = groups.get(BEAMFORMED, [])
    if not names:
        raise ArfiError(f"it holds no {BEAMFORMED}. Beamform channel data with USTB first.")
    if "variable" in description.options:
        name = str(description.options["variable"]).strip("/")
        if matching(name, names) is None:
            raise ArfiError(f"variable is {name!r}, but its images are {', '.join(names)}.")
        return name
    if len(names) > 1:
        raise description.missing(["variable"], f"it holds {', '.join(names)}, and ")
    return names[0]


def _axes(shape: tuple[int, ...], lines: int, samples: int) -> list[str]:
    """(pixel, channel, wave, frame) as pyuff-ustb writes it, or the reverse as MATLAB does."""
    if len(shape) > 1 and lines * samples not in (shape[0], shape[-1]):
        raise ArfiError(
            f"data is {shape_text(shape)}, but the scan has {lines} x {samples} pixels."
        )
    step = 1 if shape[0] == lines * samples else -1
    if len(shape) != 4 or np.prod(shape[1:3]) != 1:
        raise ArfiError(
            f"data is {shape_text(shape[::step])} (pixel x channel x wave x frame), but must "
            "have one channel, one wave and several frames. Compound it with USTB first."
        )
    return ["sample", "", "", "frame"][::step]


def _acoustics(variables: Variables, groups: list[str]) -> dict[str, Any]:
    """USTB takes the carrier out only where it beamformed demodulated channel data."""

    def first(field: str) -> float:
        return next(filter(None, (variables.number(f"{g}/{field}", 0) for g in groups)), 0)

    modulation_hz = first("modulation_frequency")
    stated = {
        "demodulation_frequency_hz": modulation_hz or first("pulse/center_frequency"),
        "sound_speed_m_s": first("sound_speed") or first("sequence/sound_speed"),
        "carrier_kept": not modulation_hz,
    }
    return {key: value for key, value in stated.items() if value}


READER = Reader(
    _read,
    (".uff",),
    recognises=lambda names: BEAMFORMED in names,
    layout_keys=("variable",),
    one_file_per_plane=True,
)
