"""Writing the native file."""

import math
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ....core.acquisition import Acquisition, BMode
from ....core.files.atomic import atomic_file
from ....core.progress import Progress, silent
from ....executors.threads import in_order
from ...paths import located

if TYPE_CHECKING:
    import h5py

FORMAT = "arfi-acquisition"
VERSION = 2  # It adds off-axis beams. A file without them is written as version 1.
AXES = ("angle_deg", "lateral_mm", "depth_mm")
_WRITE_BLOCK_SAMPLES = 2**22


def write(acquisition: Acquisition, path: str | Path, progress: Progress = silent) -> None:
    """Write a few frames at a time. `path` is replaced only once the whole file is there.

    I/Q is stored as int16 where that loses nothing, and otherwise as float32.
    """
    import h5py

    path = Path(path)
    # After iq.mat becomes iq.h5, iq.toml must not conjugate or mirror the data a second time.
    sidecar_applied = "format" in acquisition.notes and located(path.with_suffix(".toml")).exists()
    with atomic_file(path) as draft:
        for dtype in (np.int16, np.float32):
            # Through a Python file, a full disk is a plain OSError and HDF5 can still close.
            with draft.open("w+b") as stream, h5py.File(stream, "w") as file:
                _write_header(file, acquisition)
                if sidecar_applied:
                    file.attrs["sidecar_applied"] = True
                if _write_iq(file, acquisition, dtype, progress):
                    if acquisition.bmode:
                        _write_bmode(file.create_group("bmode"), acquisition.bmode)
                    break
        progress(1, "Writing")


def _write_header(file: "h5py.File", acquisition: Acquisition) -> None:
    file.attrs.update(
        format=FORMAT,
        version=VERSION if acquisition.off_axis else 1,
        sound_speed_m_s=acquisition.sound_speed_m_s,
        probe_radius_mm=acquisition.fan.probe_radius_mm,
        orientation_known=acquisition.fan.orientation_known,
    )
    file.create_group("notes", track_order=True).attrs.update(acquisition.notes)
    if acquisition.origin:  # So that a cohort counts the two as one case.
        file.attrs["converted_from"] = acquisition.origin.fingerprint
    if acquisition.lines_per_push:
        file.attrs["lines_per_push"] = acquisition.lines_per_push
    file.create_group("arfi").update(
        {axis: getattr(acquisition.fan, axis) for axis in AXES},
        time_ms=acquisition.time_ms,
        usable=acquisition.usable,
        demodulation_frequency_hz=acquisition.demodulation_frequency_hz,
    )
    if acquisition.push_lateral_mm is not None:
        file["arfi/push_lateral_mm"] = acquisition.push_lateral_mm
    if beams := acquisition.off_axis:
        file["off_axis/push_lateral_mm"] = beams.push_lateral_mm
        file["off_axis/beam_offset_mm"] = beams.offset_mm


def _write_iq(file: "h5py.File", acquisition: Acquisition, dtype: Any, progress: Progress) -> bool:
    """False as soon as a value does not fit `dtype`."""
    planes, lines, samples = acquisition.fan.shape
    frames = range(len(acquisition.time_ms))
    parts = [("arfi/iq", (lines,), acquisition.read_iq)]
    if beams := acquisition.off_axis:
        parts.append(("off_axis/iq", beams.offset_mm.shape, beams.read))
    datasets = [
        (file.create_dataset(name, (planes, len(frames), *shape, samples, 2), dtype), read)
        for name, shape, read in parts
    ]

    def write_plane(plane: int) -> bool:
        for iq, read in datasets:
            step = max(1, _WRITE_BLOCK_SAMPLES // math.prod(iq.shape[2:-1]))
            for start in frames[::step]:
                block = read(plane, frames[start : start + step])
                pairs = np.ascontiguousarray(block, np.complex64)[..., None].view(np.float32)
                with np.errstate(invalid="ignore"):
                    stored = pairs.astype(dtype, copy=False)
                if stored is not pairs and not np.array_equal(stored, pairs):
                    return False
                iq[plane, start : start + step] = stored
        return True

    progress(0, "Writing")
    with closing(in_order(write_plane, range(planes))) as written:
        for done, fits in enumerate(written, 1):
            if not fits:
                return False
            progress(done / (planes + 1), "Writing")
    return True


def _write_bmode(group: "h5py.Group", bmode: BMode) -> None:
    group.update({axis: getattr(bmode.fan, axis) for axis in AXES})
    envelope = group.create_dataset("envelope", bmode.fan.shape, np.float32)
    for plane, values in enumerate(in_order(bmode.read_envelope, range(len(envelope)))):
        envelope[plane] = values
