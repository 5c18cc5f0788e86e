"""Reading the native file."""

import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ....core.errors import ArfiError
from ....core.text import caseless
from ... import validation
from ...containers import hdf5
from ...containers.stored import ORDER, Planes, Stored, shape_text
from ...containers.variables import Variables
from ...recording import Reader, Recording
from ...sidecar.description import Description
from ...sidecar.keys import ORIENTATION_KEYS
from .writer import AXES, FORMAT, VERSION

if TYPE_CHECKING:
    import h5py

_CONSTANTS = ("sound_speed_m_s", "probe_radius_mm", "lines_per_push")
_APPLIED_BEFORE_WRITING = ("format", "conjugate", "carrier_kept")
_APPLIED_FOR_GOOD = (
    ORIENTATION_KEYS,
    ("angle_unit", "counts_per_turn"),
    *(
        (key,)
        for key in ("on_axis_beams", "push_duration_ms", "bmode_angle_offset_deg", "bmode_scale")
    ),
)


def attribute(path: Path, name: str, group: str = "/") -> str | None:
    """None also for a file of another format, or one that cannot be opened."""
    with suppress(ArfiError, ImportError, OSError):
        if path.is_file() and hdf5.is_hdf5(path):
            with hdf5.open_file(path) as file:
                return hdf5.text_attribute(hdf5.find(file, group), name)
    return None


def is_converted(path: Path) -> bool:
    """Whether this file was written from a case that was read from other files."""
    return attribute(path, "format", "notes") is not None


def _read(path: Path, variables: Variables, description: Description) -> Recording:
    file = variables.file
    _check_version(file)
    planes = _planes(variables.array("arfi/iq"))
    validation.check_size(planes.shape)
    stated = _fields(variables, "arfi", *AXES, "time_ms", "demodulation_frequency_hz")
    stated |= {k: v for k in _CONSTANTS if (v := hdf5.attribute(file, k)) is not None}
    is_moved = description.options.keys() & {"lines_per_push", "lateral_mm", "on_axis_beams"}
    if variables.has("arfi/push_lateral_mm") and not is_moved:
        stated |= _fields(variables, "arfi", "push_lateral_mm")
    has_off_axis = (
        hdf5.find(file, "off_axis") is not None and "lateral_mm" not in description.options
    )
    notes = _notes(file)
    _check_not_applied_twice(notes, description)
    if notes.keys() & {"angle_unit", "counts_per_turn"}:
        stated["angle_unit"] = "deg"
    usable = None
    if variables.has("arfi/usable"):
        flags = variables.values("arfi/usable")
        usable = validation.vector("arfi/usable", flags, planes.shape[1], "frames") != 0
    known = caseless(hdf5.text_attribute(file, "orientation_known") or "true")
    return Recording(
        "native HDF5",
        "echoes",
        planes.shape,
        planes.read,
        stated,
        needs=("angle_deg", "probe_radius_mm"),
        usable=usable,
        unsigned=planes.is_unsigned,
        orientation_known=known in ("true", "1", "1.0"),
        bmode=_read_bmode(variables) if hdf5.find(file, "bmode") else None,
        off_axis=_read_off_axis(variables, planes) if has_off_axis else None,
        notes=notes,
    )


def _read_off_axis(variables: Variables, image: Planes) -> Recording:
    iq = variables.array("off_axis/iq")
    axes = ("plane", "frame", "push", "beam", "sample", "iq")[: len(iq.shape)]
    others = (*iq.shape[:2], *iq.shape[4:])
    expected = (*image.shape[:2], image.shape[3])
    if others not in (expected, (*expected, 2)) or not (planes := Planes([iq], axes)).is_complex:
        raise ArfiError(
            f"off_axis/iq is {shape_text(iq.shape)}, but must be plane x frame x push x beam x "
            "sample x 2, with the planes, frames and samples of arfi/iq."
        )
    validation.check_size(planes.shape)
    stated = _fields(variables, "off_axis", "push_lateral_mm", "beam_offset_mm")
    return Recording(
        "native HDF5", "echoes", planes.shape, planes.read, stated, beams_per_push=iq.shape[3]
    )


def _planes(iq: Stored) -> Planes:
    if len(iq.shape) == 5 and iq.shape[4] == 2:
        return Planes([iq], (*ORDER, "iq"))
    if len(iq.shape) == 4 and (planes := Planes([iq], ORDER)).is_complex:
        return planes
    is_reversed = len(iq.shape) == 5 and iq.shape[0] == 2
    raise ArfiError(
        f"arfi/iq is {shape_text(iq.shape)}, but must be plane x frame x line x sample x 2."
        + " MATLAB reverses the axes: write permute(iq, [5 4 3 2 1])." * is_reversed
    )


def _notes(file: "h5py.File | None") -> dict[str, str]:
    group = file and hdf5.find(file, "notes")
    return {
        f"original_{key}" if key in _APPLIED_BEFORE_WRITING else key: text
        for key in (group.attrs if group else ())
        if (text := hdf5.text_attribute(group, key))
    }


def _check_not_applied_twice(notes: dict[str, str], description: Description) -> None:
    """A rig's TOML file, given again for a converted case, would swap left and right back."""
    notes = {key: text for key, text in notes.items() if (key, text) != ("bmode_scale", "linear")}
    for related in _APPLIED_FOR_GOOD:
        given = [key for key in related if key in description.options]
        if given and (applied := [f"{key} = {notes[key]}" for key in related if key in notes]):
            raise ArfiError(
                f"it was converted with {', '.join(applied)}, which its contents "
                f"already reflect. Leave out {', '.join(given)}, or convert the original again."
            )


def _check_version(file: "h5py.File | None") -> None:
    if caseless(hdf5.text_attribute(file, "format") or "") != FORMAT:
        raise ArfiError(f'the attribute format is missing, or is not "{FORMAT}".')
    version = hdf5.text_attribute(file, "version")
    if version is None or not re.fullmatch(r"\d+(\.\d*)?", version):
        raise ArfiError("the attribute version is missing, or is no number. Set it to 1.")
    if float(version) > VERSION:
        raise ArfiError(
            f"it has format version {version}, newer than the {VERSION} that this release reads. "
            "Update ARFIDisplacement."
        )


def _fields(variables: Variables, group: str, *names: str) -> dict[str, Any]:
    return {name: variables.values(f"{group}/{name}") for name in names}


def _read_bmode(variables: Variables) -> Recording:
    envelope = variables.array("bmode/envelope")
    if len(envelope.shape) != 3:
        raise ArfiError(
            f"bmode/envelope is {shape_text(envelope.shape)}, but must be plane x line x sample."
        )
    planes = Planes([envelope], ("plane", "line", "sample"))
    stated = _fields(variables, "bmode", *AXES) | {"bmode_scale": "linear"}
    return Recording("native HDF5", "bmode", planes.shape, planes.read, stated)


READER = Reader(
    _read, (".h5", ".hdf5", ".hdf"), recognises=lambda names: bool(names & {FORMAT, "arfi"})
)
