"""The native HDF5 file."""

import json
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

from ..acquisition import Acquisition, BMode
from ..arrays import Complexes
from ..atomic import atomic_file
from ..fan import Fan
from ..progress import Progress, part_of, silent
from . import hdf5

FORMAT = "arfi-acquisition"
VERSION = 1
AXES = ("angle_deg", "lateral_mm", "depth_mm")


def read(path: Path) -> Acquisition:
    file = hdf5.open_file(path)
    iq = hdf5.dataset(file, "arfi/iq")

    def fan(group: str) -> Fan:
        angle, lateral, depth = (hdf5.values(file, f"{group}/{a}").ravel() for a in AXES)
        known = bool(file.attrs.get("orientation_known", True))
        return Fan(angle, lateral, depth, float(file.attrs["probe_radius_mm"]), known)

    def read_iq(plane: int, frames: Sequence[int]) -> Complexes:
        return (
            np.stack([iq[plane, f] for f in frames]).astype(np.float32).view(np.complex64)[..., 0]
        )

    time_ms = hdf5.values(file, "arfi/time_ms").ravel()
    frequency = hdf5.values(file, "arfi/demodulation_frequency_hz")
    envelope = file.get("bmode/envelope")
    return Acquisition(
        fan("arfi"),
        time_ms,
        file["arfi/usable"][()].astype(bool) if "arfi/usable" in file else time_ms == time_ms,
        float(frequency) if frequency.ndim == 0 else frequency,
        float(file.attrs["sound_speed_m_s"]),
        read_iq,
        None if envelope is None else BMode(fan("bmode"), lambda p: envelope[p].astype("f4")),
        int(file.attrs.get("lines_per_push", 0)) or None,
        path,
    )


def write(acquisition: Acquisition, path: str | Path, progress: Progress = silent) -> None:
    """Write a plane at a time. `path` is replaced only once the whole file is there."""
    with atomic_file(Path(path)) as draft, h5py.File(draft, "w") as file:
        file.attrs.update(
            format=FORMAT,
            version=VERSION,
            sound_speed_m_s=acquisition.sound_speed_m_s,
            probe_radius_mm=acquisition.fan.probe_radius_mm,
            orientation_known=acquisition.fan.orientation_known,
            notes=json.dumps(dict(acquisition.notes)),
        )
        if acquisition.lines_per_push:
            file.attrs["lines_per_push"] = acquisition.lines_per_push
        _write_arfi(file.create_group("arfi"), acquisition, part_of(progress, 0, 0.98))
        if acquisition.bmode:
            _write_bmode(file.create_group("bmode"), acquisition.bmode)
        progress(1, "Writing")


def _write_arfi(group: h5py.Group, acquisition: Acquisition, progress: Progress) -> None:
    group.update({axis: getattr(acquisition.fan, axis) for axis in AXES})
    group["time_ms"] = acquisition.time_ms
    group["usable"] = acquisition.usable
    group["demodulation_frequency_hz"] = acquisition.demodulation_frequency_hz
    planes, lines, samples = acquisition.fan.shape
    frames = range(len(acquisition.time_ms))
    iq = group.create_dataset("iq", (planes, len(frames), lines, samples, 2), np.float32)
    for plane in range(planes):
        progress(plane / planes, "Writing")
        block = np.ascontiguousarray(acquisition.read_iq(plane, frames), np.complex64)
        iq[plane] = block[..., None].view(np.float32)


def _write_bmode(group: h5py.Group, bmode: BMode) -> None:
    group.update({axis: getattr(bmode.fan, axis) for axis in AXES})
    envelope = group.create_dataset("envelope", bmode.fan.shape, np.float32)
    for plane in range(len(envelope)):
        envelope[plane] = bmode.read_envelope(plane)
