"""How a result was made, as labelled text that holds no local path unless asked."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..estimators import method_title
from ..formats.sidecar.keys import ORIENTATION_KEYS
from ..formats.summary import geometry
from ..result import Result

_ABSOLUTE_FOLDER = re.compile(r"""(?<![^\s'"(=])(?:[A-Za-z]:)?[\\/]+(?:[^\s\\/'"]+[\\/]+)+""")
# How a file was read. A native file's other notes are free text, which may name a patient.
_SAFE_NOTES = {
    *ORIENTATION_KEYS,
    *("format", "simulated", "rf", "conjugate", "carrier_kept", "harmonic", "on_axis_beams"),
    *(
        "angle_unit",
        "time_unit",
        "time_zero",
        "counts_per_turn",
        "push_duration_ms",
        "early_push",
        "ensemble",
    ),
    *("bmode_scale", "bmode_angle_offset_deg"),
}


def facts_of(result: Result, include_paths: bool) -> dict[str, Mapping[str, str]]:
    """Tables by heading."""
    fan, provenance = result.fan, result.provenance
    acquisition = geometry(fan) | {"Orientation": "known" if fan.orientation_known else "unknown"}
    if include_paths and provenance.source:
        acquisition["Source"] = provenance.source
    read_notes = {
        key: text
        for key, text in provenance.read_notes.items()
        if include_paths or key.removeprefix("original_") in _SAFE_NOTES
    }
    processing = {"Processed": provenance.created, **provenance.processing}
    hashes = {
        f"{method_title(method)} model, SHA-256": digest
        for method, digest in provenance.model_sha256.items()
    }
    return {
        "Acquisition": {**acquisition, **read_notes},
        "Processing": processing,
        "Settings": settings_as_text(result, include_paths=include_paths),
        "Versions": {**provenance.versions, **hashes},
    }


def settings_as_text(
    result: Result, method: str = "", *, include_paths: bool = False
) -> dict[str, str]:
    values = result.applied_settings(method, include_paths=include_paths) | {
        "time_ms": f"{result.time_ms:.2f}"
    }
    return {name: "not set" if value is None else _text(value) for name, value in values.items()}


def _text(value: object) -> str:
    """The same for 1 and 1.0, since cases are pooled by it."""
    return str(value).removesuffix(".0")


def without_folders(message: str, paths: Iterable[Path]) -> str:
    """A message whose files keep only their names. `paths` are those known to be in it."""
    folders = {str(folder) for path in paths for folder in path.parents if folder.name}
    for folder in sorted(folders, key=len, reverse=True):
        message = message.replace(folder + os.sep, "")
    return _ABSOLUTE_FOLDER.sub("", message)
