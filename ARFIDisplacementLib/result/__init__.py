"""Displacement in the fan's own coordinates, its stored file, and the folder that holds it."""

from .folder import replacing_run, write_files, write_folder
from .names import MATCHED_LOUPAS, RESULT_FILE, unit_of
from .records import PlaneQuality, Provenance
from .result import Result

__all__ = [
    "MATCHED_LOUPAS",
    "RESULT_FILE",
    "PlaneQuality",
    "Provenance",
    "Result",
    "replacing_run",
    "unit_of",
    "write_files",
    "write_folder",
]
