"""Displacement in the fan's own coordinates, its stored file, and the folder that holds it."""

from .folder import replacing_run, write_files, write_folder
from .records import PlaneQuality, Provenance
from .result import Result, difference
from .stored import RESULT_FILE
from .waves import ShearWaves, Wave

__all__ = [
    "RESULT_FILE",
    "PlaneQuality",
    "Provenance",
    "Result",
    "ShearWaves",
    "Wave",
    "difference",
    "replacing_run",
    "write_files",
    "write_folder",
]
