"""Reading ARFI data in the files that people have.

A `Source` is the files and the description of one case. Its reader turns the files into a
`Recording`. `assemble` completes that from the description, checks it, and converts it to our
conventions. Importing this package needs only the standard library.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import ArfiError
from .sidecar.description import parse_options

if TYPE_CHECKING:
    from ..core.acquisition import Sweep

__all__ = ["can_read", "case_files", "parse_options", "read", "suffixes"]


def read(path: str | Path, sidecar: str | Path | None = None, **options: Any) -> "Sweep":
    """Open a case. Its axes are checked now, and its samples are read when they are needed.

    Parameters
    ----------
    path
        A data file, a folder with one file for each plane, or a TOML file that names either.
    sidecar
        A TOML file with what the data does not state. It overrides the case's own TOML file,
        which is `case.toml` beside `case.mat`, or `arfi.toml` in a folder.
    **options
        Keys of such a file, as in ``probe_radius_mm=10``. They override both files.

    Returns
    -------
    Acquisition or Precomputed
        The second for files that hold displacement or B-mode. ``with`` closes the files.

    Raises
    ------
    ArfiError
        If the files are damaged or incomplete, or if a key does not apply to them.

    Examples
    --------
    >>> import tempfile, numpy as np
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     np.save(f"{folder}/iq.npy", np.ones((3, 8, 64), np.complex64))
    ...     with read(
    ...         f"{folder}/iq.npy",
    ...         axes=["frame", "line", "sample"],
    ...         time_ms=[-0.2, 0.3, 0.5],
    ...         lateral_mm={"start": 0, "step": 0.2},
    ...         depth_mm={"start": 0, "step": 0.154},
    ...         demodulation_frequency_hz=5e6,
    ...         sound_speed_m_s=1540,
    ...     ) as case:
    ...         case.read_iq(0, [0, 2]).shape
    (2, 8, 64)
    """
    from .sources import source_of

    return source_of(Path(path), sidecar, **options).read()


def case_files(path: str | Path, sidecar: str | Path | None = None, **options: Any) -> list[Path]:
    """Every existing file that `read` would use."""
    from .sources import source_of

    return source_of(Path(path), sidecar, **options).files


def suffixes() -> tuple[str, ...]:
    """The suffixes of the files that `read` opens."""
    from .registry import DATA_SUFFIXES

    return (*DATA_SUFFIXES, ".toml")


def can_read(path: str | Path) -> bool:
    """Whether this looks like a case. It reads no samples, and needs only what Slicer bundles."""
    from .discovery import is_case

    try:
        return is_case(Path(path))
    except (ArfiError, OSError):
        return False
