"""Reading ARFI data in the files that people have.

A reader turns one format into a `Recording`. `assemble` completes that from the user's
description, checks it, and brings it into our conventions. Importing this package needs only
the standard library.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import ArfiError
from .sidecar.description import parse_options, read_text
from .sidecar.keys import checked

if TYPE_CHECKING:
    from ..core.acquisition import Sweep

__all__ = [
    "SUFFIXES",
    "can_read",
    "case_files",
    "find_cases",
    "parse_options",
    "portable_options",
    "read",
]

DATA_SUFFIXES = (".mat", ".npy", ".npz", ".uff", ".bin", ".h5", ".hdf5", ".hdf")
SUFFIXES = (*DATA_SUFFIXES, ".toml")
FOLDER_SIDECAR = "arfi.toml"
_SWEEP_MARKS = ("swif_adata_", FOLDER_SIDECAR)
_NAME_MARKS = (*_SWEEP_MARKS, "_iqreal.", "_iqimag.", ".uff")
_CONTENT_MARKS = (b"arfi-acquisition", b"\0arfi\0", b"eleAngle", b"arfidata")


def read(path: str | Path, sidecar: str | Path | None = None, **options: Any) -> "Sweep":
    """Open a data file, a folder with one file per plane, or a TOML file that names either.

    The axes are checked now; samples are read when they are needed. What the data does not
    state comes from its own TOML file (`case.toml` beside `case.mat`, or `arfi.toml` in a
    folder), then from the TOML file `sidecar`, then from `options`, each overriding the last.
    Gives an `Acquisition`, or a `Precomputed` for files that hold displacement or B-mode.

        read("case.h5")
        read("res_sweep", angle_deg="angles.csv", probe_radius_mm=10)
    """
    from .sources import source_of

    return source_of(Path(path), sidecar, options).read()


def case_files(path: str | Path, sidecar: str | Path | None = None, **options: Any) -> list[Path]:
    """Every existing file that `read` would use, to tell whether a case has changed."""
    from .sources import source_of

    return [file for file in source_of(Path(path), sidecar, options).files if file.is_file()]


def portable_options(
    path: str | Path, sidecar: str | Path | None = None, **options: Any
) -> dict[str, Any]:
    """The same keywords of `read`, for a process with another working folder."""
    from .sources import source_of

    settings = source_of(Path(path).absolute(), sidecar, options).description.settings
    sidecar = sidecar and Path(sidecar).absolute()
    return {key: settings[key] for key in checked(options)} | {"sidecar": sidecar}


def find_cases(folder: str | Path, sidecar: str | Path | None = None, **options: Any) -> list[Path]:
    """The paths to `read` in and below a folder, damaged cases included.

    A plain array is a case if its own TOML file describes it, or else `sidecar` or `options` do.
    """
    from . import discovery

    return discovery.find_cases(Path(folder), sidecar, options)


def can_read(path: str | Path) -> bool:
    """Whether this looks like a case. Reads no samples, and works without the dependencies."""
    try:
        try:
            from .discovery import is_case
        except ImportError:
            return _looks_like_case(Path(path))
        return is_case(Path(path))
    except (ArfiError, OSError):
        return False


def _looks_like_case(path: Path) -> bool:
    """By names and first bytes, for a drop on Slicer before anything is installed."""
    if path.is_dir():
        return any(mark in file.name.casefold() for file in path.iterdir() for mark in _SWEEP_MARKS)
    name = path.name.casefold()
    if any(mark in name for mark in _NAME_MARKS):
        return path.exists()
    if path.suffix.casefold() not in SUFFIXES:
        return False
    if (sidecar := path.with_suffix(".toml")).is_file():
        return bool(parse_options(read_text(sidecar)).keys() & {"data", "axes"}) or path != sidecar
    with path.open("rb") as file:
        start = file.read(2**16)
    is_duke_result = name.startswith("res") and start.startswith(b"MATLAB")
    return is_duke_result or any(mark in start for mark in _CONTENT_MARKS)
