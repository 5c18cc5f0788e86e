"""Which reader a file belongs to. A new format is one module and one entry in READERS."""

from pathlib import Path
from types import ModuleType

import h5py

from ..core.errors import ArfiError
from .containers import hdf5
from .containers.variables import open_variables
from .paths import check_present, folded, naming
from .readers import duke_bmode, duke_result, native, qiba, swif, uff

READERS = (swif, qiba, native, uff, duke_result, duke_bmode)
"""Each has `recognises(path, contents)`, `read(path, description)` and perhaps `companions`."""

ONE_FILE_PER_PLANE = (swif, qiba, duke_result, uff)


def reader_of(path: Path) -> ModuleType | None:
    """None for a container that no reader knows, which may still hold a plain array."""
    check_present(path)
    with naming(path):
        contents = frozenset() if path.suffix.casefold() == ".bin" else _contents(path)
    return next((reader for reader in READERS if reader.recognises(path, contents)), None)


def companions(path: Path) -> list[Path]:
    """The other files that a raw `.bin` file needs."""
    readers = (reader for reader in (swif, qiba) if reader.recognises(path, frozenset()))
    return [file for reader in readers for file in reader.companions(path)]


def _contents(path: Path) -> frozenset[str]:
    """The names in a file, with the `format` of an HDF5 file and the `class` of its groups."""
    variables = open_variables(path)
    names: list[str | None] = [*variables.container.names]
    if (file := variables.file) and not variables.from_matlab:
        declared = hdf5.text_attribute(file, "format") or ""
        if declared.startswith("arfi-") and not native.recognises(path, frozenset([declared])):
            raise NotACaseError(f"it is an {declared} file, not an acquisition.")
        groups = [member for member in file.values() if isinstance(member, h5py.Group)]
        names += [declared, *(hdf5.text_attribute(group, "class") for group in groups)]
    else:
        names = [name for name in names if folded(name or "") != "arfi"]
    return frozenset(folded(name) for name in names if name)


class NotACaseError(ArfiError):
    """A sound file of ours that holds something else, such as a result."""
